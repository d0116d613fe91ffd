#pragma once

// What Mesa's drivers can do with private memory. They check nothing themselves, and crash.

#include <cstdint>

#include "device/caps.h"

struct nir_shader;

namespace trefoil::gallium {

// A generic pointer of unknown origin has a branch for private memory even in a kernel that has
// none. This gives such a kernel some, so that a driver can compile the branch.
bool provide_private_memory(nir_shader* shader);

// Makes llvmpipe take much private memory from the heap, and not from a thread's stack.
bool keep_private_memory_off_stack(nir_shader* shader);

// The most work-items in a group if each has that much private memory. Throws Failure if there is
// no room for any.
uint32_t largest_group_with(uint64_t private_bytes, const Caps& caps);

}  // namespace trefoil::gallium
