// The inclusive prefix sums of each work-group's elements.
kernel void scan(global int* out, global const int* in, local int* scratch, int n) {
  int i = get_global_id(0), lane = get_local_id(0), size = get_local_size(0);
  scratch[lane] = i < n ? in[i] : 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int offset = 1; offset < size; offset *= 2) {
    int earlier = lane >= offset ? scratch[lane - offset] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    scratch[lane] += earlier;
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (i < n) out[i] = scratch[lane];
}
