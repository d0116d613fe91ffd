#pragma once

#include "device/vulkan/writing.h"

namespace trefoil::device::vulkan {

// The operation of an atomic intrinsic, whose first source `pointer` stands for.
void write_atomic(Writing& writing, nir_intrinsic_instr* atomic, Id pointer, Id scope);

}  // namespace trefoil::device::vulkan
