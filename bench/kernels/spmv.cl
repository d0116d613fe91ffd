kernel void spmv(global float* y, global const int* row_start, global const int* columns,
                 global const float* values, global const float* x, int rows) {
  int row = get_global_id(0);
  if (row >= rows) return;
  float sum = 0.0f;
  for (int k = row_start[row]; k < row_start[row + 1]; k++) sum += values[k] * x[columns[k]];
  y[row] = sum;
}
