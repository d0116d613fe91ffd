#pragma once

#include "random/code.h"
#include "random/topics.h"

namespace trefoil::random {

// The kernel's scalar arguments.
struct Scalars {
  int32_t width;
  int32_t small;
  uint32_t almost_wrapped;  // Just under 2^32.
};

// A program with one kernel, `k`, and all that its launch needs. The arguments are the output, the
// input, the scalars, then the output again if there are `aliases`, then `record` if it has bytes.
struct Kernel {
  Topics topics;
  std::string source, options;
  Geometry geometry;
  Scalars scalars;
  Bytes record;
  Bytes output;  // As it starts.

  std::vector<Object> objects;
  size_t scratch_size = 0;
  int loop_counter_count = 0;
  Statement body;

  // For each numbered part, the number of the first part that is not within it.
  std::vector<int> part_ends;

  Machine run_on_host() const;
  // The source, under a comment on its launch.
  std::string describe() const;
};

}  // namespace trefoil::random
