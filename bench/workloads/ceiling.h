#pragma once

#include "workload.h"

namespace trefoil::bench {

// A kernel that is bound by one limit of the device alone.
struct Ceiling {
  Workload workload;
  double amount;  // The floating-point operations, or the bytes, of one run.
};

Ceiling fma_peak(Scale scale);
// The data that it reads is the workload's first memory.
Ceiling read_peak(Scale scale);

}  // namespace trefoil::bench
