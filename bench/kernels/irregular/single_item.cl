// One work-item finds the stretch with the greatest sum, as the last step of a pipeline might.
kernel void single_item(global int* result, global const int* values, int n) {
  if (get_global_id(0) != 0) return;
  int sum = 0, start = 0, best = 0, best_start = 0, best_end = 0;
  for (int i = 0; i < n; i++) {
    if (sum <= 0) {
      sum = 0;
      start = i;
    }
    sum += values[i];
    if (sum > best) {
      best = sum;
      best_start = start;
      best_end = i + 1;
    }
  }
  result[0] = best;
  result[1] = best_start;
  result[2] = best_end;
}
