// Making kernels and setting their arguments.

#include "runtime/program/kernel.h"

#include <cstring>

#include "api/guard.h"
#include "api/info.h"
#include "api/kernel_arguments.h"
#include "runtime/enqueue/device_queue.h"
#include "runtime/memory/buffer.h"
#include "runtime/memory/image.h"
#include "runtime/memory/pipe.h"
#include "runtime/objects/sampler.h"
#include "trefoil/cl_tokens.h"

using namespace trefoil;

namespace {

using compiler::ArgumentInfo;
using compiler::ArgumentKind;

// Null stands for a null handle. The application's pointer may be unaligned.
template <typename Handle>
Handle read_handle(const void* value) {
  Handle handle = nullptr;
  // NOLINTNEXTLINE(bugprone-sizeof-expression)
  if (value) std::memcpy(&handle, value, sizeof handle);
  return handle;
}

template <typename T>
const T& member_of(const Kernel& kernel, typename T::Handle handle, cl_int code = T::invalid_code) {
  const T& object = from_handle<T>(handle, code);
  require(&object.context() == &kernel.context(), CL_INVALID_CONTEXT,
          "the argument belongs to another context than the kernel");
  return object;
}

cl_mem_object_type type_of(spirv::ImageShape shape) {
  switch (shape) {
    case spirv::ImageShape::image1d: return CL_MEM_OBJECT_IMAGE1D;
    case spirv::ImageShape::image1d_array: return CL_MEM_OBJECT_IMAGE1D_ARRAY;
    case spirv::ImageShape::image1d_buffer: return CL_MEM_OBJECT_IMAGE1D_BUFFER;
    case spirv::ImageShape::image2d: return CL_MEM_OBJECT_IMAGE2D;
    case spirv::ImageShape::image2d_array: return CL_MEM_OBJECT_IMAGE2D_ARRAY;
    default: return CL_MEM_OBJECT_IMAGE3D;
  }
}

const Image& image_for(const Kernel& kernel, const ArgumentInfo& argument, const void* value) {
  const auto& image = member_of<Image>(kernel, read_handle<cl_mem>(value));
  require(image.type() == type_of(argument.image_shape), CL_INVALID_MEM_OBJECT,
          "the image is not of the argument's type");
  require(!argument.is_depth_image || image.format().image_channel_order == CL_DEPTH,
          CL_INVALID_MEM_OBJECT, "the argument takes a depth image, and this one has colours");
  require(
      argument.access == spirv::AccessQualifier::write_only || !(image.flags() & CL_MEM_WRITE_ONLY),
      CL_INVALID_ARG_VALUE, "the kernel may read the image, which is CL_MEM_WRITE_ONLY");
  require(
      argument.access == spirv::AccessQualifier::read_only || !(image.flags() & CL_MEM_READ_ONLY),
      CL_INVALID_ARG_VALUE, "the kernel may write the image, which is CL_MEM_READ_ONLY");
  return image;
}

void require_shared_virtual_memory(const Kernel& kernel) {
  require(kernel.context().any_device_has(&Features::coarse_grained_svm), CL_INVALID_OPERATION,
          "no device of the context has shared virtual memory");
}

void require_unified_shared_memory(const Kernel& kernel) {
  require(kernel.context().any_device_has(&Features::unified_shared_memory), CL_INVALID_OPERATION,
          "no device of the context has unified shared memory");
}

void require_pointer(const Kernel& kernel, cl_uint index, cl_int code) {
  const ArgumentKind kind = kernel.argument(index).kind;
  require(kind == ArgumentKind::global_pointer || kind == ArgumentKind::constant_pointer, code,
          "argument ", index, " is no global or constant pointer");
}

template <typename Pointer>
std::vector<Pointer> pointers_in(const void* value, size_t size) {
  require(size % sizeof(Pointer) == 0 && (value || size == 0), CL_INVALID_VALUE,
          "the value must be an array of pointers");
  std::vector<Pointer> pointers(size / sizeof(Pointer));
  if (size != 0) std::memcpy(pointers.data(), value, size);
  return pointers;
}

bool flag_in(const void* value, size_t size) {
  require(value && size == sizeof(cl_bool), CL_INVALID_VALUE, "the value must be a cl_bool");
  return *static_cast<const cl_bool*>(value) != CL_FALSE;
}

}  // namespace

void trefoil::set_indirect_access(Kernel& kernel, cl_kernel_exec_info name, size_t size,
                                  const void* value) {
  IndirectAccess& indirect = kernel.indirect();
  const auto set_kind = [&](svm::Kind kind) {
    require_unified_shared_memory(kernel);
    indirect.usm_kinds.set_all_of(kind, flag_in(value, size));
  };
  switch (name) {
    case CL_KERNEL_EXEC_INFO_SVM_PTRS:
      require_shared_virtual_memory(kernel);
      indirect.svm_pointers = pointers_in<const void*>(value, size);
      return;
    case CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM:
      require(!flag_in(value, size) || kernel.context().any_device_has(&Features::svm),
              CL_INVALID_OPERATION, "no device of the context has fine-grained system SVM");
      indirect.anywhere = flag_in(value, size);
      return;
    case CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT:
      indirect.device_addresses = pointers_in<uint64_t>(value, size);
      return;
    case CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL:
      require_unified_shared_memory(kernel);
      indirect.usm_pointers = pointers_in<const void*>(value, size);
      return;
    case CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL: return set_kind(svm::Kind::host);
    case CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL: return set_kind(svm::Kind::device);
    case CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL: return set_kind(svm::Kind::shared);
    default: fail(CL_INVALID_VALUE, "unknown kind of execution information");
  }
}

void trefoil::set_argument(Kernel& kernel, cl_uint index, size_t size, const void* value) {
  const ArgumentInfo& argument = kernel.argument(index);
  const bool is_buffer = argument.kind == ArgumentKind::global_pointer ||
                         argument.kind == ArgumentKind::constant_pointer;
  const bool is_null_buffer = is_buffer && size == 0 && !value;
  require(argument.kind == ArgumentKind::local_pointer || size == argument.size || is_null_buffer,
          CL_INVALID_ARG_SIZE, "argument ", index, " of kernel '", kernel.info().name, "' takes ",
          argument.size, " bytes, not ", size);
  switch (argument.kind) {
    case ArgumentKind::value:
      require(value, CL_INVALID_ARG_VALUE, "the value is null");
      return kernel.set_value(index, value);
    case ArgumentKind::global_pointer:
    case ArgumentKind::constant_pointer: {
      auto* const buffer = read_handle<cl_mem>(value);
      return kernel.set_memory(index, buffer ? &member_of<Buffer>(kernel, buffer) : nullptr);
    }
    case ArgumentKind::local_pointer:
      require(!value, CL_INVALID_ARG_VALUE, "a local argument takes no value");
      return kernel.set_local_size(index, size);
    case ArgumentKind::image: return kernel.set_memory(index, &image_for(kernel, argument, value));
    case ArgumentKind::sampler:
      return kernel.set_sampler(index,
                                member_of<Sampler>(kernel, read_handle<cl_sampler>(value)).state());
    case ArgumentKind::pipe:
      return kernel.set_memory(index, &member_of<Pipe>(kernel, read_handle<cl_mem>(value)));
    case ArgumentKind::queue:
      return kernel.set_queue(
          index, WeakRef(member_of<DeviceQueue>(kernel, read_handle<cl_command_queue>(value),
                                                CL_INVALID_DEVICE_QUEUE)));
  }
}

void trefoil::set_shared_virtual_argument(Kernel& kernel, cl_uint index, const void* pointer) {
  require_shared_virtual_memory(kernel);
  require_pointer(kernel, index, CL_INVALID_ARG_VALUE);
  kernel.set_shared_virtual(index, pointer);
}

cl_kernel CL_API_CALL clCreateKernel(cl_program handle, const char* name, cl_int* status_out) {
  return guard(status_out, [&] {
    auto& program = from_handle<Program>(handle);
    require(name, CL_INVALID_VALUE, "the kernel's name is null");
    return make_ref<Kernel>(program, name);
  });
}

cl_int CL_API_CALL clCreateKernelsInProgram(cl_program handle, cl_uint capacity, cl_kernel* kernels,
                                            cl_uint* count_out) {
  return guard([&] {
    auto& program = from_handle<Program>(handle);
    const compiler::ModulePointer executable = program.executable();
    std::vector<Ref<Kernel>> made;
    for (const compiler::KernelInfo& kernel : executable->kernels) {
      try {
        made.push_back(make_ref<Kernel>(program, kernel.name));
      } catch (const Error& error) {
        // One that differs between devices is left out.
        if (error.code() != CL_INVALID_KERNEL_DEFINITION) throw;
      }
    }
    ListWriter(capacity, kernels, count_out).create_all(made.size(), [&] { return made; });
  });
}

cl_kernel CL_API_CALL clCloneKernel(cl_kernel handle, cl_int* status_out) {
  return guard(status_out, [&] { return make_ref<Kernel>(from_handle<Kernel>(handle)); });
}

cl_int CL_API_CALL clRetainKernel(cl_kernel handle) { return retain_handle<Kernel>(handle); }

cl_int CL_API_CALL clReleaseKernel(cl_kernel handle) { return release_handle<Kernel>(handle); }

cl_int CL_API_CALL clSetKernelArg(cl_kernel handle, cl_uint index, size_t size, const void* value) {
  return guard([&] { set_argument(from_handle<Kernel>(handle), index, size, value); });
}

cl_int CL_API_CALL clSetKernelArgSVMPointer(cl_kernel handle, cl_uint index, const void* pointer) {
  return guard([&] { set_shared_virtual_argument(from_handle<Kernel>(handle), index, pointer); });
}

cl_int CL_API_CALL clSetKernelArgMemPointerINTEL(cl_kernel handle, cl_uint index,
                                                 const void* pointer) {
  return guard([&] {
    auto& kernel = from_handle<Kernel>(handle);
    require_unified_shared_memory(kernel);
    require_pointer(kernel, index, CL_INVALID_ARG_VALUE);
    kernel.set_shared_virtual(index, pointer);
  });
}

cl_int CL_API_CALL clSetKernelArgDevicePointerEXT(cl_kernel handle, cl_uint index,
                                                  cl_ulong address) {
  return guard([&] {
    auto& kernel = from_handle<Kernel>(handle);
    require_pointer(kernel, index, CL_INVALID_ARG_INDEX);
    kernel.set_device_address(index, address);
  });
}

cl_int CL_API_CALL clSetKernelExecInfo(cl_kernel handle, cl_kernel_exec_info name, size_t size,
                                       const void* value) {
  return guard([&] { set_indirect_access(from_handle<Kernel>(handle), name, size, value); });
}
