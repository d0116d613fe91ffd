#define BLOCK 16

// Several time steps in local memory. The part of the tile that is valid shrinks with each.
kernel void chip_heat(global float* out, global const float* in, global const float* power,
                      int steps, float rate, int n) {
  local float now[BLOCK][BLOCK], next[BLOCK][BLOCK];
  int tx = get_local_id(0), ty = get_local_id(1), inner = BLOCK - 2 * steps;
  int x = get_group_id(0) * inner - steps + tx, y = get_group_id(1) * inner - steps + ty;
  bool on_chip = x >= 0 && x < n && y >= 0 && y < n;
  float source = 0.0f;
  if (on_chip) {
    now[ty][tx] = in[y * n + x];
    source = power[y * n + x];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  int west = x > 0 ? tx - 1 : tx, east = x < n - 1 ? tx + 1 : tx;
  int north = y > 0 ? ty - 1 : ty, south = y < n - 1 ? ty + 1 : ty;
  bool valid = false;
  for (int i = 1; i <= steps; i++) {
    valid = on_chip && tx >= i && tx < BLOCK - i && ty >= i && ty < BLOCK - i;
    if (valid) {
      float around = now[ty][west] + now[ty][east] + now[north][tx] + now[south][tx];
      next[ty][tx] = now[ty][tx] + rate * (source + around - 4.0f * now[ty][tx]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i == steps) break;
    if (valid) now[ty][tx] = next[ty][tx];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (valid) out[y * n + x] = next[ty][tx];
}
