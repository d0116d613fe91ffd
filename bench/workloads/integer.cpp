// Divergent loops and hashing, whose results are exact.

#include <algorithm>
#include <array>
#include <bit>

#include "workload.h"

namespace trefoil::bench {
namespace {

Workload mandelbrot(Scale scale, Random&) {
  const int n = scale.side(400), limit = 200;
  const float pitch = 2.5f / n;
  std::vector<int> steps(n * n);
  for (int i = 0; i < n * n; i++) {
    const int x = i % n, y = i / n;
    const float cr = -2.0f + x * pitch, ci = -1.25f + y * pitch;
    for (float zr = 0, zi = 0; steps[i] < limit && zr * zr + zi * zi <= 4; steps[i]++) {
      const float next = zr * zr - zi * zi + cr;
      zi = 2 * zr * zi + ci;
      zr = next;
    }
  }
  Workload work;
  work.launch({n, n}, {16, 16}, {work.output(steps), n, n, pitch, limit});
  return work;
}

Workload collatz(Scale scale, Random&) {
  const int n = scale.count(50'000);
  std::vector<int> lengths(n);
  for (int i = 1; i < n; i++) {
    uint64_t value = i + 1;
    for (; value > static_cast<uint64_t>(i); lengths[i]++) {
      value = value % 2 ? 3 * value + 1 : value / 2;
    }
    lengths[i] += lengths[value - 1];
  }
  Workload work;
  work.launch({n}, {64}, {work.output(lengths), n});
  return work;
}

Workload binary_search(Scale scale, Random& random) {
  const int n = scale.count(200'000), table_size = 50'000;
  auto table = random.whole<cl_uint>(table_size, 1ull << 32);
  std::ranges::sort(table);
  const auto keys = random.whole<cl_uint>(n, 1ull << 32);
  std::vector<int> places(n);
  for (int i = 0; i < n; i++) places[i] = std::ranges::lower_bound(table, keys[i]) - table.begin();
  Workload work;
  work.launch({n}, {128},
              {work.output(places), work.input(keys), work.input(table), table_size, n});
  return work;
}

Workload murmur_hash(Scale scale, Random& random) {
  const int n = scale.count(400'000), words = 8;
  const auto records = random.whole<cl_uint>(n * words, 1ull << 32);
  std::vector<cl_uint> hashes(n);
  for (int i = 0; i < n; i++) {
    cl_uint h = 0;
    for (const cl_uint word : std::span(records).subspan(i * words, words)) {
      h = std::rotl(h ^ std::rotl(word * 0xcc9e2d51, 15) * 0x1b873593, 13) * 5 + 0xe6546b64;
    }
    h ^= words * 4;
    for (const auto& [shift, factor] : {std::pair{16, 0x85ebca6bu}, {13, 0xc2b2ae35u}, {16, 1u}}) {
      h = (h ^ h >> shift) * factor;
    }
    hashes[i] = h;
  }
  Workload work;
  work.launch({n}, {256}, {work.output(hashes), work.input(records), words, n});
  return work;
}

std::array<cl_uint, 5> sha1_of_word(cl_uint word) {
  std::array<cl_uint, 80> w = {word, 0x80000000};
  w[15] = 32;
  for (int i = 16; i < 80; i++) w[i] = std::rotl(w[i - 3] ^ w[i - 8] ^ w[i - 14] ^ w[i - 16], 1);
  std::array<cl_uint, 5> digest = {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0};
  auto state = digest;
  for (int i = 0; i < 80; i++) {
    const auto [a, b, c, d, e] = state;
    const cl_uint mixed[] = {((b & c) | (~b & d)) + 0x5a827999, (b ^ c ^ d) + 0x6ed9eba1,
                             ((b & c) | (d & (b | c))) + 0x8f1bbcdc, (b ^ c ^ d) + 0xca62c1d6};
    state = {std::rotl(a, 5) + mixed[i / 20] + e + w[i], a, std::rotl(b, 30), c, d};
  }
  for (int i = 0; i < 5; i++) digest[i] += state[i];
  return digest;
}

Workload sha1(Scale scale, Random&) {
  const int n = scale.count(100'000);
  std::vector<cl_uint> digests(5 * n);
  for (int i = 0; i < n; i++) std::ranges::copy(sha1_of_word(i), &digests[5 * i]);
  Workload work;
  work.launch({n}, {64}, {work.output(digests), n});
  return work;
}

Workload monte_carlo(Scale scale, Random&) {
  const int n = scale.count(20'000), samples = 250;
  std::vector<int> hits(n);
  for (int i = 0; i < n; i++) {
    std::linear_congruential_engine<uint64_t, 6364136223846793005, 1442695040888963407, 0> next(i);
    for (int sample = 0; sample < samples; sample++) {
      const uint64_t x = next() >> 49, y = next() >> 49;
      hits[i] += x * x + y * y < 1 << 30;
    }
  }
  Workload work;
  work.launch({n}, {64}, {work.output(hits), samples, n});
  return work;
}

}  // namespace

std::vector<Recipe> integer_recipes() {
  return {
      {"mandelbrot", mandelbrot},   {"collatz", collatz}, {"binary_search", binary_search},
      {"murmur_hash", murmur_hash}, {"sha1", sha1},       {"monte_carlo", monte_carlo},
  };
}

}  // namespace trefoil::bench
