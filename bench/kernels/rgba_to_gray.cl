kernel void rgba_to_gray(global uchar* gray, global const uchar4* pixels, int width, int height) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x >= width || y >= height) return;
  uchar4 p = pixels[y * width + x];
  gray[y * width + x] = (77 * p.x + 150 * p.y + 29 * p.z + 128) >> 8;
}
