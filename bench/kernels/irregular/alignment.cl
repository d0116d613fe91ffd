#define BLOCK 16

// Needleman-Wunsch. A launch fills one diagonal of blocks, and a group sweeps its block likewise.
kernel void alignment(global int* scores, global const uchar* first, global const uchar* second,
                      constant int* similarity, int pitch, int penalty, int diagonal,
                      int first_block) {
  local int tile[BLOCK + 1][BLOCK + 1], match[BLOCK][BLOCK];
  int x = get_local_id(0), block = first_block + get_group_id(0);
  int left = block * BLOCK, top = (diagonal - block) * BLOCK;
  global int* corner = scores + top * pitch + left;
  for (int y = 0; y < BLOCK; y++) match[y][x] = similarity[first[top + y] * 20 + second[left + x]];
  if (x == 0) tile[0][0] = corner[0];
  tile[0][x + 1] = corner[x + 1];
  tile[x + 1][0] = corner[(x + 1) * pitch];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int wave = 0; wave < 2 * BLOCK - 1; wave++) {
    int y = wave - x;
    if (y >= 0 && y < BLOCK) {
      tile[y + 1][x + 1] =
          max(tile[y][x] + match[y][x], max(tile[y][x + 1], tile[y + 1][x]) - penalty);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  for (int y = 1; y <= BLOCK; y++) corner[y * pitch + x + 1] = tile[y][x + 1];
}
