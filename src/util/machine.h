#pragma once

#include <cstdint>

namespace trefoil {

// The processors that this process may keep busy, by its affinity and its cgroups' quota.
unsigned usable_processors();

// The bytes of memory that this process may use, by the machine and its cgroups' limit.
uint64_t usable_memory();

}  // namespace trefoil
