// The SHA-1 digest of each work-item's number, taken as a four-byte message.
kernel void sha1(global uint* digests, int n) {
  int id = get_global_id(0);
  if (id >= n) return;
  uint w[16] = {id, 0x80000000u, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 32};
  uint a = 0x67452301u, b = 0xefcdab89u, c = 0x98badcfeu, d = 0x10325476u, e = 0xc3d2e1f0u;
#pragma unroll
  for (int i = 0; i < 80; i++) {
    if (i >= 16) {
      w[i & 15] = rotate(w[(i - 3) & 15] ^ w[(i - 8) & 15] ^ w[(i - 14) & 15] ^ w[i & 15], 1u);
    }
    uint f = i < 20   ? bitselect(d, c, b) + 0x5a827999u
             : i < 40 ? (b ^ c ^ d) + 0x6ed9eba1u
             : i < 60 ? ((b & c) | (b & d) | (c & d)) + 0x8f1bbcdcu
                      : (b ^ c ^ d) + 0xca62c1d6u;
    uint next = rotate(a, 5u) + f + e + w[i & 15];
    e = d;
    d = c;
    c = rotate(b, 30u);
    b = a;
    a = next;
  }
  global uint* digest = digests + 5 * id;
  digest[0] = a + 0x67452301u;
  digest[1] = b + 0xefcdab89u;
  digest[2] = c + 0x98badcfeu;
  digest[3] = d + 0x10325476u;
  digest[4] = e + 0xc3d2e1f0u;
}
