#define WIDTH 256

// The cheapest path down a grid, several rows in each launch. Groups overlap by that many columns.
kernel void pathfinder(global int* out, global const int* in, global const int* walls,
                       int first_row, int rows, int columns) {
  local int costs[2][WIDTH];
  int item = get_local_id(0), x = get_group_id(0) * (WIDTH - 2 * rows) - rows + item;
  bool inside = x >= 0 && x < columns;
  costs[0][item] = inside ? in[x] : INT_MAX;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int row = 0; row < rows; row++) {
    local const int* above = costs[row & 1];
    int least = min(above[item], min(above[max(item - 1, 0)], above[min(item + 1, WIDTH - 1)]));
    costs[~row & 1][item] = inside ? least + walls[(first_row + row) * columns + x] : INT_MAX;
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (inside && item >= rows && item < WIDTH - rows) out[x] = costs[rows & 1][item];
}
