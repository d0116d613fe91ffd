// Without contraction every device takes the same number of steps as the host.
#pragma OPENCL FP_CONTRACT OFF

kernel void mandelbrot(global int* steps, int width, int height, float pitch, int limit) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x >= width || y >= height) return;
  float cr = -2.0f + x * pitch, ci = -1.25f + y * pitch;
  float zr = 0.0f, zi = 0.0f;
  int step = 0;
  while (step < limit && zr * zr + zi * zi <= 4.0f) {
    float next = zr * zr - zi * zi + cr;
    zi = 2.0f * zr * zi + ci;
    zr = next;
    step++;
  }
  steps[y * width + x] = step;
}
