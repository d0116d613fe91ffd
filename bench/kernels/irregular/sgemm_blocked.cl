#define TILE 64  // Of C, in each direction, for a group of 8 by 8.
#define DEPTH 16
#define EACH 8  // Of C, in each direction, for a work-item.
#define ITEMS (TILE / EACH)

// The sizes are whole tiles, as after a library's padding.
kernel __attribute__((reqd_work_group_size(ITEMS, ITEMS, 1))) void sgemm_blocked(
    global float* restrict c, global const float* restrict a, global const float* restrict b,
    int depth, int lda, int ldb, int ldc, float alpha) {
  local float a_tile[DEPTH][TILE], b_tile[DEPTH][TILE];
  const int x = get_local_id(0), y = get_local_id(1), item = y * ITEMS + x;
  const int left = get_group_id(0) * TILE, top = get_group_id(1) * TILE;
  float sums[EACH][EACH];
#pragma unroll
  for (int i = 0; i < EACH; i++) {
#pragma unroll
    for (int j = 0; j < EACH; j++) sums[i][j] = 0.0f;
  }
  for (int start = 0; start < depth; start += DEPTH) {
#pragma unroll
    for (int load = 0; load < TILE * DEPTH / (ITEMS * ITEMS); load++) {
      const int i = load * ITEMS * ITEMS + item;
      a_tile[i % DEPTH][i / DEPTH] = a[(top + i / DEPTH) * lda + start + i % DEPTH];
      b_tile[i / TILE][i % TILE] = b[(start + i / TILE) * ldb + left + i % TILE];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < DEPTH; k++) {
      float b_row[EACH];
#pragma unroll
      for (int j = 0; j < EACH; j++) b_row[j] = b_tile[k][x + j * ITEMS];
#pragma unroll
      for (int i = 0; i < EACH; i++) {
        const float factor = a_tile[k][y + i * ITEMS];
#pragma unroll
        for (int j = 0; j < EACH; j++) sums[i][j] += factor * b_row[j];
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
#pragma unroll
  for (int i = 0; i < EACH; i++) {
#pragma unroll
    for (int j = 0; j < EACH; j++) {
      c[(top + y + i * ITEMS) * ldc + left + x + j * ITEMS] = alpha * sums[i][j];
    }
  }
}
