#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "spirv/qualifiers.h"

namespace trefoil::compiler {

enum class ArgumentKind : uint8_t {
  value,
  global_pointer,
  constant_pointer,
  local_pointer,
  image,
  sampler,
  pipe,
  queue
};

// What clGetKernelArgInfo says beyond the address space and the access qualifier.
struct ArgumentDeclaration {
  std::string name;
  std::string type_name;
  bool is_const = false;
  bool is_restrict = false;
  bool is_volatile = false;
};

// One for each parameter of the SPIR-V entry point, in order. A struct is a `value`, which SPIR-V
// passes as a Function pointer marked ByVal.
struct ArgumentInfo {
  ArgumentKind kind = ArgumentKind::value;
  uint64_t size = 0;       // What clSetKernelArg must be given; 8 for all but values.
  uint64_t alignment = 1;  // Of the value, or of what a pointer points to.
  spirv::AccessQualifier access = spirv::AccessQualifier::none;
  spirv::ImageShape image_shape = spirv::ImageShape::none;
  bool is_depth_image = false;
  ArgumentDeclaration declaration;
};

struct KernelInfo {
  std::string name;  // Also the name of its OpEntryPoint.
  std::vector<ArgumentInfo> arguments;
  bool has_argument_info = false;                 // Whether clGetKernelArgInfo may answer.
  std::string attributes;                         // CL_KERNEL_ATTRIBUTES
  std::array<uint64_t, 3> required_group_size{};  // Zeros when there is none.
  uint32_t required_sub_group_size = 0;
  uint32_t required_sub_group_count = 0;
  // Set before OpenCL C 2.0 and by -cl-uniform-work-group-size.
  bool uniform_work_groups = false;
  // The `local` variables of the kernel and of what it calls, with padding.
  uint64_t local_memory_size = 0;
  // It uses the queues or the events of the device. `blocks` has the numbers of all that it or its
  // descendants may enqueue or ask about.
  bool enqueues = false;
  std::vector<uint32_t> blocks;
  std::string refusal;  // Why it cannot run on the device that it was built for. Empty if it can.
};

}  // namespace trefoil::compiler
