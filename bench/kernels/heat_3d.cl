kernel void heat_3d(global float* out, global const float* in, int nx, int ny, int nz, float rate) {
  int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
  if (x >= nx || y >= ny || z >= nz) return;
  int c = (z * ny + y) * nx + x;
  int west = x == 0 ? c : c - 1, east = x == nx - 1 ? c : c + 1;
  int north = y == 0 ? c : c - nx, south = y == ny - 1 ? c : c + nx;
  int below = z == 0 ? c : c - nx * ny, above = z == nz - 1 ? c : c + nx * ny;
  float around = in[west] + in[east] + in[north] + in[south] + in[below] + in[above];
  out[c] = in[c] + rate * (around - 6.0f * in[c]);
}
