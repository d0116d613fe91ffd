kernel void reduction(global float* sums, global const float* in, local float* scratch, int n) {
  int i = get_global_id(0), lane = get_local_id(0);
  scratch[lane] = i < n ? in[i] : 0.0f;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int step = get_local_size(0) / 2; step > 0; step >>= 1) {
    if (lane < step) scratch[lane] += scratch[lane + step];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (lane == 0) sums[get_group_id(0)] = scratch[0];
}
