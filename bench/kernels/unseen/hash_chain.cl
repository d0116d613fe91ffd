constant uint K[64] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
};

#define S(x, a, b, c) (rotate(x, 32u - a) ^ rotate(x, 32u - b) ^ rotate(x, 32u - c))
#define s(x, a, b, c) (rotate(x, 32u - a) ^ rotate(x, 32u - b) ^ (x >> c))

constant uint8 initial = (uint8)(0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f,
                                 0x9b05688c, 0x1f83d9ab, 0x5be0cd19);

// Key stretching: hashes a digest again and again, and folds each into the key.
kernel void hash_chain(global uint* keys, global const uint* seeds, int iterations, int n) {
  int id = get_global_id(0);
  if (id >= n) return;
  uint digest[8], key[8];
  for (int i = 0; i < 8; i++) key[i] = digest[i] = seeds[i * n + id];
  for (int iteration = 0; iteration < iterations; iteration++) {
    uint w[16] = {digest[0], digest[1], digest[2], digest[3], digest[4], digest[5],
                  digest[6], digest[7], 1u << 31,  0,         0,         0,
                  0,         0,         0,         256};
    uint8 v = initial;
    for (int first = 0; first < 64; first += 16) {
#pragma unroll
      for (int i = 0; i < 16; i++) {
        if (first > 0) {
          w[i] += s(w[(i + 1) % 16], 7, 18, 3) + w[(i + 9) % 16] + s(w[(i + 14) % 16], 17, 19, 10);
        }
        uint t = v.s7 + S(v.s4, 6, 11, 25) + (v.s6 ^ (v.s4 & (v.s5 ^ v.s6))) + K[first + i] + w[i];
        uint u = S(v.s0, 2, 13, 22) + ((v.s0 & v.s1) | (v.s2 & (v.s0 | v.s1)));
        v = (uint8)(t + u, v.s012, v.s3 + t, v.s456);
      }
    }
    vstore8(v + initial, 0, digest);
    for (int i = 0; i < 8; i++) key[i] ^= digest[i];
  }
  for (int i = 0; i < 8; i++) keys[i * n + id] = key[i];
}
