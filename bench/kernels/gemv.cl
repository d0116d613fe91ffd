kernel void gemv(global float* y, global const float* a, global const float* x, int rows,
                 int columns) {
  int row = get_global_id(0);
  if (row >= rows) return;
  float sum = 0.0f;
  for (int k = 0; k < columns; k++) sum += a[row * columns + k] * x[k];
  y[row] = sum;
}
