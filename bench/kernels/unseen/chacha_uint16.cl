// Four quarter rounds at once, on the columns of the state.
uint16 columns(uint16 s) {
  uint4 a = s.s0123, b = s.s4567, c = s.s89ab, d = s.scdef;
  a += b, d = rotate(d ^ a, (uint4)16);
  c += d, b = rotate(b ^ c, (uint4)12);
  a += b, d = rotate(d ^ a, (uint4)8);
  c += d, b = rotate(b ^ c, (uint4)7);
  return (uint16)(a, b, c, d);
}

kernel void chacha_uint16(global uint* out, global const uint* in, constant uint* key, int rounds,
                          int n) {
  int block = get_global_id(0);
  if (block >= n) return;
  uint16 start = vload16(0, key);
  start.sc = block;
  uint16 s = start;
  for (int i = 0; i < rounds; i += 2) {
    s = columns(s).s01235674ab89fcde;
    s = columns(s).s01237456ab89defc;
  }
  vstore16(vload16(block, in) ^ (s + start), block, out);
}
