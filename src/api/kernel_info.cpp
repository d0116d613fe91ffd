// Queries about kernels.

#include <algorithm>

#include "api/guard.h"
#include "api/info.h"
#include "runtime/program/device_code.h"
#include "runtime/program/kernel.h"
#include "trefoil/cl_tokens.h"

using namespace trefoil;

namespace {

using compiler::ArgumentKind;

Answered query(const Kernel& kernel, cl_kernel_info name, InfoWriter out) {
  switch (name) {
    case CL_KERNEL_FUNCTION_NAME: return out.string(kernel.info().name);
    case CL_KERNEL_NUM_ARGS: return out.value<cl_uint>(kernel.info().arguments.size());
    case CL_KERNEL_REFERENCE_COUNT: return out.value<cl_uint>(kernel.reference_count());
    case CL_KERNEL_CONTEXT: return out.value<cl_context>(kernel.context().handle());
    case CL_KERNEL_PROGRAM: return out.value<cl_program>(kernel.program().handle());
    case CL_KERNEL_ATTRIBUTES: return out.string(kernel.info().attributes);
    default: unknown_query(name);
  }
}

cl_kernel_arg_address_qualifier address_qualifier(ArgumentKind kind) {
  switch (kind) {
    case ArgumentKind::image:
    case ArgumentKind::pipe:
    case ArgumentKind::global_pointer: return CL_KERNEL_ARG_ADDRESS_GLOBAL;
    case ArgumentKind::constant_pointer: return CL_KERNEL_ARG_ADDRESS_CONSTANT;
    case ArgumentKind::local_pointer: return CL_KERNEL_ARG_ADDRESS_LOCAL;
    default: return CL_KERNEL_ARG_ADDRESS_PRIVATE;
  }
}

cl_kernel_arg_access_qualifier access_qualifier(spirv::AccessQualifier access) {
  switch (access) {
    case spirv::AccessQualifier::read_only: return CL_KERNEL_ARG_ACCESS_READ_ONLY;
    case spirv::AccessQualifier::write_only: return CL_KERNEL_ARG_ACCESS_WRITE_ONLY;
    case spirv::AccessQualifier::read_write: return CL_KERNEL_ARG_ACCESS_READ_WRITE;
    default: return CL_KERNEL_ARG_ACCESS_NONE;
  }
}

cl_kernel_arg_type_qualifier type_qualifier(const compiler::ArgumentInfo& argument) {
  if (argument.kind == ArgumentKind::pipe) return CL_KERNEL_ARG_TYPE_PIPE;
  const compiler::ArgumentDeclaration& declaration = argument.declaration;
  return (declaration.is_const ? CL_KERNEL_ARG_TYPE_CONST : 0) |
         (declaration.is_restrict ? CL_KERNEL_ARG_TYPE_RESTRICT : 0) |
         (declaration.is_volatile ? CL_KERNEL_ARG_TYPE_VOLATILE : 0);
}

Answered query(const compiler::ArgumentInfo& argument, cl_kernel_arg_info name, InfoWriter out) {
  switch (name) {
    case CL_KERNEL_ARG_ADDRESS_QUALIFIER:
      return out.value<cl_kernel_arg_address_qualifier>(address_qualifier(argument.kind));
    case CL_KERNEL_ARG_ACCESS_QUALIFIER:
      return out.value<cl_kernel_arg_access_qualifier>(access_qualifier(argument.access));
    case CL_KERNEL_ARG_TYPE_NAME: return out.string(argument.declaration.type_name);
    case CL_KERNEL_ARG_TYPE_QUALIFIER:
      return out.value<cl_kernel_arg_type_qualifier>(type_qualifier(argument));
    case CL_KERNEL_ARG_NAME: return out.string(argument.declaration.name);
    default: unknown_query(name);
  }
}

const Device& device_for(const Kernel& kernel, cl_device_id handle) {
  const auto devices = kernel.program().devices();
  if (!handle) {
    require(devices.size() == 1, CL_INVALID_DEVICE, "the kernel has several devices; name one");
    return *devices.front();
  }
  const Device& device = from_handle<Device>(handle);
  const Device* owner = &device;
  while (owner && !kernel.program().has(*owner)) owner = owner->parent();
  require(owner, CL_INVALID_DEVICE, "the device is none of the kernel's");
  return device;
}

size_t largest_group(KernelCode& code, const Device& device) {
  const auto& required = code.info().required_group_size;
  const size_t limit =
      std::min<size_t>(code.general_state().limits().max_threads, device.limits().max_group_size);
  return required[0] == 0 ? limit : std::min(limit, required[0] * required[1] * required[2]);
}

cl_ulong local_memory_size(const Kernel& kernel, KernelCode& code) {
  // What the source declares counts even where it was optimised away.
  const uint64_t own =
      std::max<uint64_t>(code.lowered().local_memory_size, code.info().local_memory_size);
  return kernel.lay_out_local_memory(own, [](size_t, uint64_t) {});
}

Answered query_group(const Kernel& kernel, const Device& device, cl_kernel_work_group_info name,
                     InfoWriter out) {
  KernelCode& code = *kernel.code(device);
  switch (name) {
    case CL_KERNEL_WORK_GROUP_SIZE: return out.value<size_t>(largest_group(code, device));
    case CL_KERNEL_COMPILE_WORK_GROUP_SIZE:
      return out.array<size_t>(code.info().required_group_size);
    case CL_KERNEL_LOCAL_MEM_SIZE: return out.value<cl_ulong>(local_memory_size(kernel, code));
    case CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE:
      return out.value<size_t>(code.general_state().limits().preferred_simd_size);
    // A GPU's driver counts spills as private memory, and does not tell the two apart.
    case CL_KERNEL_SPILL_MEM_SIZE_INTEL:
    case CL_KERNEL_PRIVATE_MEM_SIZE:
      return out.value<cl_ulong>(code.general_state().limits().private_bytes);
    case CL_KERNEL_GLOBAL_WORK_SIZE:
      fail(CL_INVALID_VALUE, "only a built-in kernel has a global work size");
    default: unknown_query(name);
  }
}

// The sub-groups of a work-group of a given size.
class SubGroups {
 public:
  SubGroups(KernelCode& code, const Device& device) : code_(code), device_(device) {}

  size_t size(std::span<const size_t> group) const {
    std::array<uint32_t, 3> block{1, 1, 1};
    if (items(group) == 0 || items(group) > largest_group(code_, device_)) {
      return code_.general_state().limits().preferred_simd_size;
    }
    std::ranges::copy(group, block.begin());
    return code_.state(true, block).subgroup_size(block);
  }

  size_t count(std::span<const size_t> group) const {
    const size_t each = size(group);
    return (items(group) + each - 1) / each;
  }

  size_t most() const {
    const uint32_t sizes = code_.general_state().limits().simd_sizes;
    const size_t smallest = std::max(sizes & -sizes, 1U);
    return std::min<size_t>((largest_group(code_, device_) + smallest - 1) / smallest,
                            device_.limits().max_sub_groups);
  }

  // Zeros if no group has that many whole sub-groups.
  std::vector<size_t> group_for(size_t wanted, size_t dimensions) const {
    std::vector<size_t> group(dimensions, 1);
    const size_t limit = largest_group(code_, device_);
    for (uint32_t sizes = code_.general_state().limits().simd_sizes; sizes; sizes &= sizes - 1) {
      const size_t each = sizes & -sizes;
      group[0] = wanted * each;
      if (wanted != 0 && wanted <= limit / each && size(group) == each) return group;
    }
    return std::vector<size_t>(dimensions);
  }

 private:
  static size_t items(std::span<const size_t> group) {
    size_t product = 1;
    for (const size_t side : group) product *= std::min<size_t>(side, 1 << 20);
    return product;
  }

  KernelCode& code_;
  const Device& device_;
};

size_t dimensions_in(size_t bytes) {
  require(bytes % sizeof(size_t) == 0 && bytes != 0 && bytes <= 3 * sizeof(size_t),
          CL_INVALID_VALUE, "a group size is one to three values of size_t");
  return bytes / sizeof(size_t);
}

Answered query_sub_groups(KernelCode& code, const Device& device, cl_kernel_sub_group_info name,
                          size_t input_size, const void* input, InfoWriter out) {
  const SubGroups sub_groups(code, device);
  const auto given = [&] {
    require(input, CL_INVALID_VALUE, "the query needs an input value");
    return std::span(static_cast<const size_t*>(input), dimensions_in(input_size));
  };
  switch (name) {
    case CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE:
      return out.value<size_t>(sub_groups.size(given()));
    case CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE: return out.value<size_t>(sub_groups.count(given()));
    case CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT:
      require(given().size() == 1, CL_INVALID_VALUE, "the input must be one size_t");
      return out.array<size_t>(
          sub_groups.group_for(given()[0], out.destination() ? dimensions_in(out.capacity()) : 3));
    case CL_KERNEL_MAX_NUM_SUB_GROUPS: return out.value<size_t>(sub_groups.most());
    case CL_KERNEL_COMPILE_NUM_SUB_GROUPS:
      return out.value<size_t>(code.info().required_sub_group_count);
    case CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL:
      return out.value<size_t>(code.info().required_sub_group_size);
    default: unknown_query(name);
  }
}

}  // namespace

cl_int CL_API_CALL clGetKernelInfo(cl_kernel handle, cl_kernel_info name, size_t size, void* value,
                                   size_t* size_out) {
  return guard([&] { query(from_handle<Kernel>(handle), name, {size, value, size_out}); });
}

cl_int CL_API_CALL clGetKernelArgInfo(cl_kernel handle, cl_uint index, cl_kernel_arg_info name,
                                      size_t size, void* value, size_t* size_out) {
  return guard([&] {
    const Kernel& kernel = from_handle<Kernel>(handle);
    const compiler::ArgumentInfo& argument = kernel.argument(index);
    require(kernel.info().has_argument_info, CL_KERNEL_ARG_INFO_NOT_AVAILABLE,
            "the program was not built from source with -cl-kernel-arg-info");
    query(argument, name, {size, value, size_out});
  });
}

cl_int CL_API_CALL clGetKernelWorkGroupInfo(cl_kernel handle, cl_device_id device,
                                            cl_kernel_work_group_info name, size_t size,
                                            void* value, size_t* size_out) {
  return guard([&] {
    const Kernel& kernel = from_handle<Kernel>(handle);
    query_group(kernel, device_for(kernel, device), name, {size, value, size_out});
  });
}

cl_int CL_API_CALL clGetKernelSubGroupInfo(cl_kernel handle, cl_device_id device_handle,
                                           cl_kernel_sub_group_info name, size_t input_size,
                                           const void* input, size_t size, void* value,
                                           size_t* size_out) {
  return guard([&] {
    const Kernel& kernel = from_handle<Kernel>(handle);
    const Device& device = device_for(kernel, device_handle);
    require(device.features().sub_groups, CL_INVALID_OPERATION, "the device has no sub-groups");
    query_sub_groups(*kernel.code(device), device, name, input_size, input,
                     {size, value, size_out});
  });
}

cl_int CL_API_CALL clGetKernelSubGroupInfoKHR(cl_kernel handle, cl_device_id device,
                                              cl_kernel_sub_group_info name, size_t input_size,
                                              const void* input, size_t size, void* value,
                                              size_t* size_out) {
  return clGetKernelSubGroupInfo(handle, device, name, input_size, input, size, value, size_out);
}
