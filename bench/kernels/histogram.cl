kernel void histogram(global uint* counts, global const uchar* data, int n) {
  local uint bins[256];
  int lane = get_local_id(0);
  for (int bin = lane; bin < 256; bin += get_local_size(0)) bins[bin] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = get_global_id(0); i < n; i += get_global_size(0)) atomic_inc(&bins[data[i]]);
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int bin = lane; bin < 256; bin += get_local_size(0)) atomic_add(&counts[bin], bins[bin]);
}
