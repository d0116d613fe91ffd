// Trial division: most numbers leave at once, and a prime stays for hundreds of turns.
kernel void primes(global uchar* is_prime, uint first, int n) {
  int i = get_global_id(0);
  if (i >= n) return;
  uint number = first + i;
  bool prime = number % 2 != 0;
  for (uint divisor = 3; prime && divisor * divisor <= number; divisor += 2) {
    if (number % divisor == 0) prime = false;
  }
  is_prime[i] = prime;
}
