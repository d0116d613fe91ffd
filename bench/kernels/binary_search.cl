kernel void binary_search(global int* places, global const uint* keys, global const uint* table,
                          int table_size, int n) {
  int i = get_global_id(0);
  if (i >= n) return;
  uint key = keys[i];
  int low = 0, high = table_size;
  while (low < high) {
    int middle = (low + high) / 2;
    if (table[middle] < key) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  places[i] = low;
}
