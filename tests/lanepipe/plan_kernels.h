#pragma once

#include <cstddef>
#include <vector>

namespace trefoil::test {

// The body of `kernel void k(global uint* out, global const uint* in, int n)`, where `in` has
// 65,536 random words, n is 37 and `i` numbers the work-items.
struct PlanKernel {
  const char* name;
  std::vector<size_t> global;
  std::vector<size_t> local;
  const char* body;
  const char* expected_plan = "";  // Words that the description of some plan must have.
  bool is_exact = true;            // Every driver gives the same.
};

const std::vector<PlanKernel>& plan_kernels();

}  // namespace trefoil::test
