kernel void sobel(global uchar* out, global const uchar* in, int width, int height) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x < 1 || y < 1 || x >= width - 1 || y >= height - 1) return;
  global const uchar* up = in + (y - 1) * width + x;
  global const uchar* here = up + width;
  global const uchar* down = here + width;
  int gx = up[1] + 2 * here[1] + down[1] - up[-1] - 2 * here[-1] - down[-1];
  int gy = down[-1] + 2 * down[0] + down[1] - up[-1] - 2 * up[0] - up[1];
  out[y * width + x] = convert_uchar_sat(abs(gx) + abs(gy));
}
