// Each group reads one stretch of memory.
kernel void read_peak(global uint* sums, global const uint16* in, int reads) {
  int size = get_local_size(0), first = get_group_id(0) * size * reads + get_local_id(0);
  uint16 all = 0;
  for (int i = 0; i < reads; i++) all += in[first + i * size];
  uint4 four = all.s0123 + all.s4567 + all.s89ab + all.scdef;
  sums[get_global_id(0)] = four.x + four.y + four.z + four.w;
}
