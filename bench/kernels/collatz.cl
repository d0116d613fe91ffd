kernel void collatz(global int* lengths, int n) {
  int i = get_global_id(0);
  if (i >= n) return;
  int length = 0;
  for (ulong value = i + 1; value != 1; length++) {
    if (value % 2 == 0) {
      value /= 2;
    } else {
      value = 3 * value + 1;
    }
  }
  lengths[i] = length;
}
