#include "peak_loops.h"

#include <numeric>

namespace trefoil::bench {
namespace {

// Enough to hide the latency of two pipes, and few enough for 16 registers.
constexpr int chains = 12;

// `Vector` must be one register, or the chains would spill.
template <typename Vector>
[[gnu::always_inline]] inline double multiply_add(size_t blocks, float factor, float addend) {
  constexpr size_t lanes = sizeof(Vector) / sizeof(float);
  // A float counts only to 2^24, so a long run starts again from time to time.
  constexpr size_t longest = 1 << 20;
  double growth = 0;
  for (size_t left = blocks * multiply_adds_in_block / (chains * lanes); left > 0;) {
    const size_t turns = left < longest ? left : longest;
    Vector x[chains];
    // Chains that started alike would be merged.
    for (int i = 0; i < chains; i++) x[i] = Vector{} + static_cast<float>(i);
    for (size_t turn = 0; turn < turns; turn++) {
#pragma GCC unroll chains
      for (Vector& each : x) each = each * factor + addend;
    }
    for (int i = 0; i < chains; i++) {
      for (size_t lane = 0; lane < lanes; lane++) growth += x[i][lane] - i;
    }
    left -= turns;
  }
  return growth;
}

using Float4 = float __attribute__((vector_size(16)));

#ifdef __x86_64__
using Float8 = float __attribute__((vector_size(32)));
using Float16 = float __attribute__((vector_size(64)));

[[gnu::target("avx512f")]] double multiply_add_avx512(size_t blocks, float factor, float addend) {
  return multiply_add<Float16>(blocks, factor, addend);
}

[[gnu::target("avx2,fma")]] double multiply_add_avx2(size_t blocks, float factor, float addend) {
  return multiply_add<Float8>(blocks, factor, addend);
}

[[gnu::target("avx512f")]] uint32_t sum_avx512(std::span<const uint32_t> words) {
  return std::accumulate(words.begin(), words.end(), 0u);
}

[[gnu::target("avx2")]] uint32_t sum_avx2(std::span<const uint32_t> words) {
  return std::accumulate(words.begin(), words.end(), 0u);
}
#endif

}  // namespace

double multiply_add_blocks(size_t blocks, float factor, float addend) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f")) return multiply_add_avx512(blocks, factor, addend);
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    return multiply_add_avx2(blocks, factor, addend);
  }
#endif
  return multiply_add<Float4>(blocks, factor, addend);
}

uint32_t sum_words(std::span<const uint32_t> words) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f")) return sum_avx512(words);
  if (__builtin_cpu_supports("avx2")) return sum_avx2(words);
#endif
  return std::accumulate(words.begin(), words.end(), 0u);
}

}  // namespace trefoil::bench
