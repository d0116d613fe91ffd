#define SAMPLES 8

// The products of all pairs of features, summed over the samples. A work-item has 4 by 4 of them.
kernel void covariance(global float* restrict out, global const float* restrict data, int samples,
                       int data_pitch, int out_pitch) {
  local float across[SAMPLES * 64], down[SAMPLES * 64];
  int x = get_local_id(0), y = get_local_id(1);
  int left = get_group_id(0) * 64, top = get_group_id(1) * 64;
  float sum[16] = {0.0f};
  for (int first = 0; first < samples; first += SAMPLES) {
    for (int i = y * 16 + x; i < SAMPLES * 64; i += 256) {
      global const float* line = data + (first + i / 64) * data_pitch + i % 64;
      across[i] = line[left];
      down[i] = line[top];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (int s = 0; s < SAMPLES; s++) {
#pragma unroll
      for (int i = 0; i < 16; i++) {
        sum[i] = mad(down[s * 64 + 4 * y + i / 4], across[s * 64 + 4 * x + i % 4], sum[i]);
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
#pragma unroll
  for (int i = 0; i < 16; i++) {
    out[(top + 4 * y + i / 4) * out_pitch + left + 4 * x + i % 4] = sum[i] / samples;
  }
}
