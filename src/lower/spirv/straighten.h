#pragma once

#include "lower/flow/graph.h"
#include "lower/spirv/slice.h"

namespace trefoil::lower {

// Copies the body that starts at `first_label` into the slice as one block, with a mark at the end
// of each block that it had, and returns the graph that joins those. Mesa's own way of nesting
// branches gets loops with several entries wrong, differs from run to run, and is not linear.
flow::Graph straighten(Slice& slice, Instruction function, Instruction first_label);

}  // namespace trefoil::lower
