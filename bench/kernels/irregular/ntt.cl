// A stage of number-theoretic transforms, one for each row. A root comes with its quotient
// root * 2^64 / modulus, for Shoup's multiplication.
kernel void ntt(global ulong* out, global const ulong* in, global const ulong2* roots,
                ulong modulus, int span, int n) {
  int i = get_global_id(0), k = i & (span - 1);
  int low = get_global_id(1) * n + 2 * (i - k) + k;
  ulong2 root = roots[span + k];
  ulong a = in[low], b = in[low + span];
  b = b * root.x - mul_hi(b, root.y) * modulus;
  if (b >= modulus) b -= modulus;
  out[low] = a + b >= modulus ? a + b - modulus : a + b;
  out[low + span] = a >= b ? a - b : a + modulus - b;
}
