#pragma once

#include <cstdint>
#include <string>

namespace trefoil {

// The processors that this process may keep busy, by its affinity and its cgroups' quota.
unsigned usable_processors();

// The bytes of memory that this process may use, by the machine and its cgroups' limit.
uint64_t usable_memory();

// The PCI vendor id of the processor's maker, or zero if that is not known.
uint32_t processor_vendor_id();

// These are empty or zero where Linux does not know. It has no name for an Arm processor.
std::string processor_name();
uint32_t processor_megahertz();
uint64_t largest_cache_bytes();

uint32_t cache_line_bytes();

}  // namespace trefoil
