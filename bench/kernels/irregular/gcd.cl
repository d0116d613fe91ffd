// Euclid's algorithm by subtraction, whose number of steps has a long tail.
kernel void gcd(global uint* divisors, global const uint2* pairs, int n) {
  int i = get_global_id(0);
  if (i >= n) return;
  uint a = pairs[i].x, b = pairs[i].y;
  while (a != b) {
    if (a > b) {
      a -= b;
    } else {
      b -= a;
    }
  }
  divisors[i] = a;
}
