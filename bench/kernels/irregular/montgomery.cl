// a b / 2^64 modulo `modulus`, where modulus * inverse is 1 modulo 2^64.
ulong multiply(ulong a, ulong b, ulong modulus, ulong inverse) {
  ulong high = mul_hi(a, b), correction = mul_hi(a * b * inverse, modulus);
  return high < correction ? high - correction + modulus : high - correction;
}

// Modular exponentiation. `square` is 2^128 modulo `modulus`.
kernel void montgomery(global ulong* powers, global const ulong* bases,
                       global const ulong* exponents, ulong modulus, ulong inverse, ulong square,
                       int n) {
  int i = get_global_id(0);
  if (i >= n) return;
  ulong base = multiply(bases[i], square, modulus, inverse);
  ulong power = multiply(1, square, modulus, inverse);
  for (ulong exponent = exponents[i]; exponent != 0; exponent >>= 1) {
    if (exponent & 1) power = multiply(power, base, modulus, inverse);
    base = multiply(base, base, modulus, inverse);
  }
  powers[i] = multiply(power, 1, modulus, inverse);
}
