#pragma once

// What llvmpipe can do with large private arrays. It checks nothing itself, and crashes.

#include <cstdint>

#include "gallium/caps.h"

struct nir_shader;

namespace trefoil::gallium {

// Makes llvmpipe take much private memory from the heap, and not from a thread's stack.
bool keep_private_memory_off_stack(nir_shader* shader);

// The most work-items in a group if each has that much private memory. Throws Failure if there is
// no room for any.
uint32_t largest_group_with(uint64_t private_bytes, const Caps& caps);

}  // namespace trefoil::gallium
