kernel void gamma(global float* out, global const float* in, int n) {
  int i = get_global_id(0);
  if (i >= n) return;
  float v = in[i];
  out[i] = v <= 0.0031308f ? 12.92f * v : 1.055f * pow(v, 1.0f / 2.4f) - 0.055f;
}
