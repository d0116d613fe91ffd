// One pass of the sorting network. The host launches it for each block size and distance.
kernel void bitonic_sort(global uint* keys, int block, int distance) {
  int pair = get_global_id(0);
  int left = (pair / distance) * 2 * distance + pair % distance, right = left + distance;
  uint a = keys[left], b = keys[right];
  bool ascending = (left & block) == 0;
  keys[left] = ascending ? min(a, b) : max(a, b);
  keys[right] = ascending ? max(a, b) : min(a, b);
}
