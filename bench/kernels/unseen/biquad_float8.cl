#define STAGES 4

// Each work-item filters a track of eight interleaved channels, and clips it softly.
kernel void biquad_float8(global float* out, global const float* in, constant float4* stages,
                          int frames) {
  int first = get_global_id(0) * frames;
  float8 near[STAGES], far[STAGES];
  for (int s = 0; s < STAGES; s++) near[s] = far[s] = 0.0f;
  for (int frame = first; frame < first + frames; frame++) {
    float8 x = vload8(frame, in);
    for (int s = 0; s < STAGES; s++) {
      float8 y = x + near[s];
      near[s] = stages[s].x * x - stages[s].z * y + far[s];
      far[s] = stages[s].y * x - stages[s].w * y;
      x = y;
    }
    x = mix(x, x.s10325476, 0.125f);
    vstore8(select(x * (1.5f - 0.5f * x * x), sign(x), fabs(x) > 1.0f), frame, out);
  }
}
