// Kernels whose work-items combine their results.

#include <algorithm>
#include <bit>
#include <cmath>

#include "workload.h"

namespace trefoil::bench {
namespace {

constexpr int group_size = 256;
constexpr LocalMemory one_word_each{group_size * sizeof(cl_int)};

Workload reduction(Scale scale, Random& random) {
  const int n = scale.count(2'000'000);
  const auto in = random.reals(n, 0.0f, 1.0f);
  std::vector<float> sums((n + group_size - 1) / group_size);
  for (int i = 0; i < n; i++) sums[i / group_size] += in[i];
  Workload work;
  work.launch({n}, {group_size}, {work.output(sums, 1e-5), work.input(in), one_word_each, n});
  return work;
}

Workload dot_product(Scale scale, Random& random) {
  const int n = scale.count(2'000'000), groups = scale.count(250);
  const auto a = random.reals(n, 0.0f, 1.0f), b = random.reals(n, 0.0f, 1.0f);
  std::vector<float> sums(groups);
  for (int i = 0; i < n; i++) sums[i / group_size % groups] += a[i] * b[i];
  Workload work;
  work.launch({groups * group_size}, {group_size},
              {work.output(sums, 5e-5), work.input(a), work.input(b), one_word_each, n});
  return work;
}

Workload scan(Scale scale, Random& random) {
  const int n = scale.count(1'000'000);
  const auto in = random.whole<int>(n, 1000);
  auto out = in;
  for (int i = 0; i < n; i++) out[i] += i % group_size ? out[i - 1] : 0;
  Workload work;
  work.launch({n}, {group_size}, {work.output(out), work.input(in), one_word_each, n});
  return work;
}

Workload bitonic_sort(Scale scale, Random& random) {
  const int n = static_cast<int>(std::bit_floor<unsigned>(scale.count(1 << 16)));
  const auto unsorted = random.whole<cl_uint>(n, 1ull << 32);
  auto sorted = unsorted;
  std::ranges::sort(sorted);
  Workload work;
  const MemoryIndex keys = work.updated(unsorted, sorted);
  for (int block = 2; block <= n; block *= 2) {
    for (int distance = block / 2; distance > 0; distance /= 2) {
      work.launch({n / 2}, {}, {keys, block, distance});
    }
  }
  return work;
}

Workload histogram(Scale scale, Random& random) {
  const int n = scale.count(4'000'000);
  const auto data = random.whole<cl_uchar>(n, 256);
  std::vector<cl_uint> counts(256);
  for (const cl_uchar value : data) counts[value]++;
  Workload work;
  work.launch({scale.count(128) * group_size}, {group_size},
              {work.output(counts), work.input(data), n});
  return work;
}

Workload softmax(Scale scale, Random& random) {
  const int rows = scale.count(1000), columns = 1000;
  const auto in = random.reals(rows * columns, -8.0f, 8.0f);
  std::vector<float> out(in.size());
  for (int start = 0; start < rows * columns; start += columns) {
    float sum = 0;
    for (int i = start; i < start + columns; i++) sum += out[i] = std::exp(in[i]);
    for (int i = start; i < start + columns; i++) out[i] /= sum;
  }
  Workload work;
  work.launch({rows * group_size}, {group_size},
              {work.output(out, 2e-7), work.input(in), one_word_each, columns});
  return work;
}

}  // namespace

std::vector<Recipe> cooperative_recipes() {
  return {
      {"reduction", reduction},       {"dot_product", dot_product}, {"scan", scan},
      {"bitonic_sort", bitonic_sort}, {"histogram", histogram},     {"softmax", softmax},
  };
}

}  // namespace trefoil::bench
