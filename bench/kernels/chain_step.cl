kernel void chain_step(global uint* next, global const uint* cells, uint step) {
  int i = get_global_id(0) + 1;
  next[i] = (cells[i - 1] ^ cells[i + 1]) + 3 * cells[i] + step;
}
