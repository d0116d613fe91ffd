kernel void dot_product(global float* sums, global const float* a, global const float* b,
                        local float* scratch, int n) {
  int lane = get_local_id(0);
  float sum = 0.0f;
  for (int i = get_global_id(0); i < n; i += get_global_size(0)) sum += a[i] * b[i];
  scratch[lane] = sum;
  for (int step = get_local_size(0) / 2; step > 0; step /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < step) scratch[lane] += scratch[lane + step];
  }
  if (lane == 0) sums[get_group_id(0)] = scratch[0];
}
