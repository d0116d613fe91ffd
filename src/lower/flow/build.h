#pragma once

#include "lower/spirv/slice.h"

struct nir_shader;

namespace trefoil::lower::flow {

// Mesa has read each function of the slice as straight code. This gives it its ifs and loops.
void build_control_flow(nir_shader* shader, const Slice& slice);

}  // namespace trefoil::lower::flow
