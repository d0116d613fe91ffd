#define PRIME 0xffffffff00000001ul
#define WRAP 0xfffffffful  // 2^64 modulo the prime.

ulong add(ulong a, ulong b) {
  ulong sum = a + b;
  return sum < a || sum >= PRIME ? sum - PRIME : sum;
}

ulong multiply(ulong a, ulong b) {
  ulong low = a * b, high = mul_hi(a, b);
  ulong part = low - (high >> 32);
  if (low < high >> 32) part -= WRAP;
  return add(part >= PRIME ? part - PRIME : part, (high & WRAP) * WRAP);
}

// An algebraic hash of pairs, as in proof systems: a Feistel network of seventh powers.
kernel void field_hash(global ulong* parents, global const ulong* children,
                       constant ulong* constants, int rounds, int n) {
  int i = get_global_id(0);
  if (i >= n) return;
  ulong left = children[2 * i], right = children[2 * i + 1];
  for (int r = 0; r < rounds; r++) {
    ulong x = add(left, constants[r]), square = multiply(x, x);
    ulong mixed = add(right, multiply(multiply(square, x), multiply(square, square)));
    right = left;
    left = mixed;
  }
  parents[i] = left;
}
