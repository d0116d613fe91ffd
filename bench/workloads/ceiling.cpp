#include "ceiling.h"

#include <algorithm>

namespace trefoil::bench {

Ceiling fma_peak(Scale scale) {
  const int n = 64 * scale.count(64), turns = 1200, chains = 8 * 16;
  // A factor and an addend of 1 keep every number whole, and so exact.
  std::vector<float> sums(n);
  for (int i = 0; i < n; i++) {
    for (int chain = 0; chain < chains; chain++) sums[i] += chain + i % 16 + turns;
  }
  Workload work;
  work.launch({n}, {64}, {work.output(sums), 1.0f, 1.0f, turns});
  return {std::move(work), 2.0 * n * chains * turns};
}

Ceiling read_peak(Scale scale) {
  // 256 MiB is more than most caches hold, and no device needs more than 1 GiB.
  const int groups = std::min(scale.count(8192), 32768), group_size = 64, reads = 8;
  const int row = 16 * group_size;
  const auto in = Random().whole<cl_uint>(groups * reads * row, 1ull << 32);
  std::vector<cl_uint> sums(groups * group_size);
  for (size_t i = 0; i < in.size(); i++)
    sums[i / (reads * row) * group_size + i % row / 16] += in[i];
  Workload work;
  const MemoryIndex data = work.input(in);
  work.launch({groups * group_size}, {group_size}, {work.output(sums), data, reads});
  return {std::move(work), 1.0 * in.size() * sizeof(cl_uint)};
}

}  // namespace trefoil::bench
