#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <string_view>

namespace trefoil::compiler {

// All that the compiler knows of a device.
struct FeatureSet {
  // Extensions and OpenCL C 3.0 features by their macro names: "cl_khr_fp64", "__opencl_c_images".
  // Each becomes a macro, and decides which types, built-ins and SPIR-V capabilities are allowed.
  std::set<std::string, std::less<>> names;
  bool correctly_rounded_divide_sqrt = false;
  bool embedded_profile = false;
  uint64_t local_memory_size = 0;   // CL_DEVICE_LOCAL_MEM_SIZE
  uint64_t max_parameter_size = 0;  // CL_DEVICE_MAX_PARAMETER_SIZE
  uint32_t sub_group_sizes = 0;     // The sum of the possible sizes, each a power of two.

  bool has(std::string_view name) const { return names.contains(name); }
  // Of what 3.1 adds, only a compiler and sub-groups are not on every device.
  bool is_opencl_3_1() const { return !embedded_profile && has("cl_khr_subgroup_shuffle"); }
  bool operator==(const FeatureSet&) const = default;
};

}  // namespace trefoil::compiler
