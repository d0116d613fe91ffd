#define MIX(a, b, c, d) \
  (t[0][a & 255] ^ t[1][b >> 8 & 255] ^ t[2][c >> 16 & 255] ^ t[3][d >> 24])
// Each table has the plain S-box in two of its bytes.
#define LAST(a, b, c, d)                                                                 \
  ((t[2][a & 255] & 0xff) | (t[3][b >> 8 & 255] & 0xff00) | (t[0][c >> 16 & 255] & 0xff0000) | \
   (t[1][d >> 24] & 0xff000000))

// AES-128 of a block for each work-item, with T-tables in local memory.
kernel void aes(global uint4* out, global const uint4* in, global const uint* tables,
                constant uint4* keys, int n) {
  local uint t[4][256];
  for (int i = get_local_id(0); i < 1024; i += get_local_size(0)) t[i / 256][i % 256] = tables[i];
  barrier(CLK_LOCAL_MEM_FENCE);
  int id = get_global_id(0);
  if (id >= n) return;
  uint4 s = in[id] ^ keys[0];
  for (int turn = 1; turn < 10; turn++) {
    s = keys[turn] ^ (uint4)(MIX(s.x, s.y, s.z, s.w), MIX(s.y, s.z, s.w, s.x),
                             MIX(s.z, s.w, s.x, s.y), MIX(s.w, s.x, s.y, s.z));
  }
  out[id] = keys[10] ^ (uint4)(LAST(s.x, s.y, s.z, s.w), LAST(s.y, s.z, s.w, s.x),
                               LAST(s.z, s.w, s.x, s.y), LAST(s.w, s.x, s.y, s.z));
}
