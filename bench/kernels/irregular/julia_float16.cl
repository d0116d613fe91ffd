// The counts are exact only if every step is rounded as the host rounds it.
#pragma OPENCL FP_CONTRACT OFF

kernel void julia_float16(global int* counts, float cx, float cy, float spacing, int limit,
                          int width) {
  int column = get_global_id(0) * 16, row = get_global_id(1);
  const float16 lanes = (float16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
  float16 x = ((float)column + lanes) * spacing - 1.5f, y = row * spacing - 1.5f;
  int16 count = 0;
  for (int i = 0; i < limit; i++) {
    float16 xx = x * x, yy = y * y;
    int16 inside = xx + yy <= 4.0f;
    if (!any(inside)) break;
    y = select(y, 2.0f * x * y + cy, inside);
    x = select(x, xx - yy + cx, inside);
    count -= inside;
  }
  vstore16(count, 0, counts + row * width + column);
}
