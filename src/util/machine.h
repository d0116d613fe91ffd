#pragma once

#include <cstdint>

namespace trefoil {

// The processors that this process may keep busy, by its affinity and its cgroups' quota.
unsigned usable_processors();

// The bytes of memory that this process may use, by the machine and its cgroups' limit.
uint64_t usable_memory();

// The PCI vendor id of the processor's maker, or zero if that is not known.
uint32_t processor_vendor_id();

}  // namespace trefoil
