#define CHAINS 8

// Independent chains hide the latency of each multiply-add.
kernel void fma_peak(global float* sums, float factor, float addend, int turns) {
  const float16 lanes = (float16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
  int id = get_global_id(0);
  float16 x[CHAINS], all = 0.0f;
#pragma unroll
  for (int i = 0; i < CHAINS; i++) x[i] = lanes + (float)(16 * i + id % 16);
  for (int turn = 0; turn < turns; turn++) {
#pragma unroll
    for (int i = 0; i < CHAINS; i++) x[i] = mad(x[i], factor, addend);
  }
#pragma unroll
  for (int i = 0; i < CHAINS; i++) all += x[i];
  sums[id] = dot(all.s0123 + all.s4567 + all.s89ab + all.scdef, (float4)1.0f);
}
