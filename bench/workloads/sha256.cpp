#include "sha256.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

namespace trefoil::bench {
namespace {

// From their definition, so that a wrong digit in a kernel's table shows.
std::vector<cl_uint> round_constants() {
  std::vector<int> primes;
  std::vector<cl_uint> constants;
  for (int number = 2; primes.size() < 64; number++) {
    if (std::ranges::any_of(primes, [&](int prime) { return number % prime == 0; })) continue;
    primes.push_back(number);
    constants.push_back(static_cast<cl_ulong>(std::cbrt(number) * 0x1p32));
  }
  return constants;
}

}  // namespace

void Sha256::compress(const std::array<cl_uint, 16>& block) {
  using std::rotr;
  static const auto constants = round_constants();
  std::array<cl_uint, 64> w;
  std::ranges::copy(block, w.begin());
  for (int i = 16; i < 64; i++) {
    const cl_uint x = w[i - 15], y = w[i - 2];
    w[i] = w[i - 16] + (rotr(x, 7) ^ rotr(x, 18) ^ x >> 3) + w[i - 7] +
           (rotr(y, 17) ^ rotr(y, 19) ^ y >> 10);
  }
  auto words = state;
  for (int i = 0; i < 64; i++) {
    const auto [a, b, c, d, e, f, g, h] = words;
    const cl_uint first =
        h + (rotr(e, 6) ^ rotr(e, 11) ^ rotr(e, 25)) + ((e & f) ^ (~e & g)) + constants[i] + w[i];
    const cl_uint second = (rotr(a, 2) ^ rotr(a, 13) ^ rotr(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
    words = {first + second, a, b, c, d + first, e, f, g};
  }
  for (int i = 0; i < 8; i++) state[i] += words[i];
}

}  // namespace trefoil::bench
