kernel void linear_search(global int* places, global const int* keys, global const int* table,
                          int size, int n) {
  int i = get_global_id(0);
  if (i >= n) return;
  int key = keys[i];
  for (int place = 0; place < size; place++) {
    if (table[place] == key) {
      places[i] = place;
      return;
    }
  }
  places[i] = -1;
}
