// Arithmetic modulo a 64-bit number.

#include "workload.h"

namespace trefoil::bench {
namespace {

using Wide = unsigned __int128;

constexpr cl_ulong modulus = (cl_ulong{29} << 57) + 1;  // A prime, with the generator 3.

cl_ulong multiply(cl_ulong a, cl_ulong b) { return Wide{a} * b % modulus; }

cl_ulong power(cl_ulong base, cl_ulong exponent) {
  cl_ulong result = 1;
  for (; exponent != 0; exponent /= 2, base = multiply(base, base)) {
    if (exponent % 2) result = multiply(result, base);
  }
  return result;
}

std::vector<cl_ulong> residues(int count, Random& random) {
  auto values = random.wide(count);
  for (cl_ulong& value : values) value %= modulus;
  return values;
}

Workload montgomery(Scale scale, Random& random) {
  const int n = scale.count(30'000);
  const auto bases = residues(n, random), exponents = random.wide(n);
  std::vector<cl_ulong> powers(n);
  for (int i = 0; i < n; i++) powers[i] = power(bases[i], exponents[i]);
  // Each of Newton's steps doubles the number of right bits.
  cl_ulong inverse = 1;
  for (int bits = 1; bits < 64; bits *= 2) inverse *= 2 - modulus * inverse;
  Workload work;
  work.launch({n}, {128},
              {work.output(powers), work.input(bases), work.input(exponents), modulus, inverse,
               power(2, 128), n});
  return work;
}

Workload ntt(Scale scale, Random& random) {
  const int n = 4096, rows = scale.count(100);
  std::vector<cl_ulong> roots(2 * n);
  const auto in = residues(rows * n, random);
  auto out = in;
  for (int span = 1; span < n; span *= 2) {
    for (int k = 0; k < span; k++) {
      const cl_ulong root = power(3, (modulus - 1) / (2 * span) * k);
      roots[2 * (span + k)] = root;
      roots[2 * (span + k) + 1] = (Wide{root} << 64) / modulus;
    }
    for (int low = 0; low < rows * n; low++) {
      if (low & span) continue;
      const cl_ulong a = out[low], b = multiply(out[low + span], roots[2 * (span + low % span)]);
      out[low] = (a + b) % modulus;
      out[low + span] = (a + modulus - b) % modulus;
    }
  }
  Workload work;
  const MemoryIndex target = work.output(out), source = work.input(in), table = work.input(roots);
  for (int span = 1; span < n; span *= 2) {
    work.launch({n / 2, rows}, {256, 1},
                {target, span == 1 ? source : target, table, modulus, span, n});
  }
  return work;
}

}  // namespace

std::vector<Recipe> modular_recipes() { return {{"montgomery", montgomery}, {"ntt", ntt}}; }

}  // namespace trefoil::bench
