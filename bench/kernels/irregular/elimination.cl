// One step of Gaussian elimination. After the first, `out` and `in` are the same matrix.
kernel void elimination(global float* out, global const float* in, int pivot, int n) {
  int column = pivot + 1 + get_global_id(0), row = pivot + 1 + get_global_id(1);
  if (row >= n || column >= n) return;
  float factor = in[row * n + pivot] / in[pivot * n + pivot];
  out[row * n + column] = in[row * n + column] - factor * in[pivot * n + column];
}
