#pragma once

// The checks of a range, for launches that are enqueued and for those that are recorded.

#include <CL/cl.h>

#include "runtime/launch/range.h"

namespace trefoil {

// With no global size the range is empty. It has no group size yet.
Range read_range(cl_uint dimensions, const size_t* offset, const size_t* global);

// Gives a range that is not empty its group size, which is chosen here if `local` is null.
void settle_group_size(Range& range, const size_t* local, KernelCode& code, const Device& device);

}  // namespace trefoil
