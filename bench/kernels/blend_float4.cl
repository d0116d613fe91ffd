kernel void blend_float4(global float4* out, global const float4* top, global const float4* bottom,
                         int n) {
  int i = get_global_id(0);
  if (i < n) {
    float4 t = top[i], b = bottom[i];
    out[i] = (float4)(mix(b.xyz, t.xyz, t.w), t.w + b.w * (1.0f - t.w));
  }
}
