#define REACH 8

// For each block of 16 by 16 pixels, the shift with the least sum of absolute differences.
kernel void motion_int16(global int2* best, global const uchar* frame, global const uchar* previous,
                         int pitch) {
  int start = get_global_id(1) * 16 * pitch + get_global_id(0) * 16;
  int2 found = (int2)(INT_MAX, 0);
  for (int shift = 0; shift < REACH * REACH; shift++) {
    global const uchar* candidate = previous + start + shift / REACH * pitch + shift % REACH;
    int16 sums = 0;
    for (int y = 0; y < 16; y++) {
      int16 difference = convert_int16(vload16(0, frame + start + y * pitch)) -
                         convert_int16(vload16(0, candidate + y * pitch));
      sums += select(difference, -difference, difference < 0);
    }
    int8 eight = sums.lo + sums.hi;
    int4 four = eight.even + eight.odd;
    int cost = four.x + four.y + four.z + four.w;
    if (cost < found.x) found = (int2)(cost, shift);
  }
  best[get_global_id(1) * get_global_size(0) + get_global_id(0)] = found;
}
