kernel void median(global uchar* out, global const uchar* in, int width, int height) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x < 1 || y < 1 || x >= width - 1 || y >= height - 1) return;
  uchar window[9];
  for (int i = 0; i < 9; i++) window[i] = in[(y + i / 3 - 1) * width + x + i % 3 - 1];
  for (int i = 0; i < 5; i++) {
    for (int j = i + 1; j < 9; j++) {
      uchar low = min(window[i], window[j]);
      window[j] = max(window[i], window[j]);
      window[i] = low;
    }
  }
  out[y * width + x] = window[4];
}
