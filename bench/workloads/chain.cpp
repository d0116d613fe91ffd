#include <utility>

#include "workload.h"

namespace trefoil::bench {

Workload chain_of_launches() {
  constexpr int size = 256;
  constexpr cl_uint steps = 1000;
  const std::vector<cl_uint> initial = Random().whole<cl_uint>(size + 2, 1ull << 32);
  std::vector<cl_uint> cells = initial;
  std::vector<cl_uint> next = initial;
  for (cl_uint step = 0; step < steps; step++) {
    for (int i = 1; i <= size; i++) next[i] = (cells[i - 1] ^ cells[i + 1]) + 3 * cells[i] + step;
    std::swap(cells, next);
  }

  Workload work;
  MemoryIndex from = work.updated(initial, cells);
  MemoryIndex to = work.scratch(initial);
  for (cl_uint step = 0; step < steps; step++) {
    work.launch({size}, {64}, {to, from, step});
    std::swap(from, to);
  }
  return work;
}

}  // namespace trefoil::bench
