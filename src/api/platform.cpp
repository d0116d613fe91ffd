#include <CL/cl_ext.h>

#include <string_view>

#include "api/info.h"
#include "api/lookup.h"
#include "runtime/objects/capabilities.h"
#include "trefoil/cl_command_buffer.h"
#include "trefoil/cl_tokens.h"

using namespace trefoil;

namespace {

Answered query(cl_platform_info name, InfoWriter out) {
  switch (name) {
    case CL_PLATFORM_PROFILE: return out.string(profile_name());
    case CL_PLATFORM_VERSION: return out.string(version_name(platform_version));
    case CL_PLATFORM_NUMERIC_VERSION: return out.value<cl_version>(platform_version);
    case CL_PLATFORM_NAME: return out.string("Trefoil");
    case CL_PLATFORM_VENDOR: return out.string("The Trefoil project");
    case CL_PLATFORM_EXTENSIONS: return out.string(joined_names(platform_extensions()));
    case CL_PLATFORM_EXTENSIONS_WITH_VERSION:
      return out.array<cl_name_version>(platform_extensions());
    case CL_PLATFORM_HOST_TIMER_RESOLUTION: return out.value<cl_ulong>(1);
    case CL_PLATFORM_ICD_SUFFIX_KHR: return out.string("TREFOIL");
    case CL_PLATFORM_SEMAPHORE_TYPES_KHR:
      return out.value<cl_semaphore_type_khr>(CL_SEMAPHORE_TYPE_BINARY_KHR);
    default: unknown_query(name);
  }
}

template <typename Function>
void* address(Function* function) {
  return reinterpret_cast<void*>(function);
}

}  // namespace

cl_int clGetPlatformIDs(cl_uint capacity, cl_platform_id* platforms, cl_uint* count_out) {
  return guard([&] {
    require(platforms || count_out, CL_INVALID_VALUE, "both outputs are null");
    cl_platform_id platform = Platform::get().handle();
    ListWriter(capacity, platforms, count_out).write_what_fits({&platform, 1});
  });
}

cl_int clIcdGetPlatformIDsKHR(cl_uint capacity, cl_platform_id* platforms, cl_uint* count_out) {
  return clGetPlatformIDs(capacity, platforms, count_out);
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t capacity,
                         void* value, size_t* size_out) {
  return guard([&] {
    platform_from(platform);
    query(name, {capacity, value, size_out});
  });
}

void* clGetExtensionFunctionAddress(const char* function) {
  const std::pair<std::string_view, void*> functions[] = {
      {"clIcdGetPlatformIDsKHR", address(clIcdGetPlatformIDsKHR)},
      // ocl-icd asks for this one before it has a platform.
      {"clGetPlatformInfo", address(clGetPlatformInfo)},
      // A loader from before OpenCL 3.1 gives no other way to this one.
      {"clGetKernelSuggestedLocalWorkSize", address(clGetKernelSuggestedLocalWorkSizeKHR)},
      {"clCreateCommandQueueWithPropertiesKHR", address(clCreateCommandQueueWithProperties)},
      {"clCreateProgramWithILKHR", address(clCreateProgramWithIL)},
      {"clGetKernelSubGroupInfoKHR", address(clGetKernelSubGroupInfoKHR)},
      {"clGetKernelSuggestedLocalWorkSizeKHR", address(clGetKernelSuggestedLocalWorkSizeKHR)},
      {"clSetKernelArgDevicePointerEXT", address(clSetKernelArgDevicePointerEXT)},
      {"clCreateCommandBufferKHR", address(khr::clCreateCommandBufferKHR)},
      {"clRetainCommandBufferKHR", address(khr::clRetainCommandBufferKHR)},
      {"clReleaseCommandBufferKHR", address(khr::clReleaseCommandBufferKHR)},
      {"clFinalizeCommandBufferKHR", address(khr::clFinalizeCommandBufferKHR)},
      {"clEnqueueCommandBufferKHR", address(khr::clEnqueueCommandBufferKHR)},
      {"clGetCommandBufferInfoKHR", address(khr::clGetCommandBufferInfoKHR)},
      {"clCommandBarrierWithWaitListKHR", address(khr::clCommandBarrierWithWaitListKHR)},
      {"clCommandCopyBufferKHR", address(khr::clCommandCopyBufferKHR)},
      {"clCommandCopyBufferRectKHR", address(khr::clCommandCopyBufferRectKHR)},
      {"clCommandCopyBufferToImageKHR", address(khr::clCommandCopyBufferToImageKHR)},
      {"clCommandCopyImageKHR", address(khr::clCommandCopyImageKHR)},
      {"clCommandCopyImageToBufferKHR", address(khr::clCommandCopyImageToBufferKHR)},
      {"clCommandFillBufferKHR", address(khr::clCommandFillBufferKHR)},
      {"clCommandFillImageKHR", address(khr::clCommandFillImageKHR)},
      {"clCommandSVMMemcpyKHR", address(khr::clCommandSVMMemcpyKHR)},
      {"clCommandSVMMemFillKHR", address(khr::clCommandSVMMemFillKHR)},
      {"clCommandNDRangeKernelKHR", address(khr::clCommandNDRangeKernelKHR)},
      {"clUpdateMutableCommandsKHR", address(khr::clUpdateMutableCommandsKHR)},
      {"clGetMutableCommandInfoKHR", address(khr::clGetMutableCommandInfoKHR)},
      {"clCreateSemaphoreWithPropertiesKHR", address(clCreateSemaphoreWithPropertiesKHR)},
      {"clRetainSemaphoreKHR", address(clRetainSemaphoreKHR)},
      {"clReleaseSemaphoreKHR", address(clReleaseSemaphoreKHR)},
      {"clGetSemaphoreInfoKHR", address(clGetSemaphoreInfoKHR)},
      {"clGetSemaphoreHandleForTypeKHR", address(clGetSemaphoreHandleForTypeKHR)},
      {"clEnqueueSignalSemaphoresKHR", address(clEnqueueSignalSemaphoresKHR)},
      {"clEnqueueWaitSemaphoresKHR", address(clEnqueueWaitSemaphoresKHR)},
      {"clDeviceMemAllocINTEL", address(clDeviceMemAllocINTEL)},
      {"clEnqueueMemAdviseINTEL", address(clEnqueueMemAdviseINTEL)},
      {"clEnqueueMemcpyINTEL", address(clEnqueueMemcpyINTEL)},
      {"clEnqueueMemFillINTEL", address(clEnqueueMemFillINTEL)},
      {"clEnqueueMigrateMemINTEL", address(clEnqueueMigrateMemINTEL)},
      {"clEnqueueReadGlobalVariableINTEL", address(clEnqueueReadGlobalVariableINTEL)},
      {"clEnqueueWriteGlobalVariableINTEL", address(clEnqueueWriteGlobalVariableINTEL)},
      {"clGetMemAllocInfoINTEL", address(clGetMemAllocInfoINTEL)},
      {"clHostMemAllocINTEL", address(clHostMemAllocINTEL)},
      {"clMemBlockingFreeINTEL", address(clMemBlockingFreeINTEL)},
      {"clMemFreeINTEL", address(clMemFreeINTEL)},
      {"clSetKernelArgMemPointerINTEL", address(clSetKernelArgMemPointerINTEL)},
      {"clSharedMemAllocINTEL", address(clSharedMemAllocINTEL)},
  };
  for (const auto& [name, pointer] : functions) {
    if (function && name == function) return pointer;
  }
  return nullptr;
}

void* clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char* function) {
  return guard(nullptr, [&] {
    from_handle<Platform>(platform);
    return clGetExtensionFunctionAddress(function);
  });
}

// Only a hint, and the compiler is in a process of its own.
cl_int clUnloadPlatformCompiler(cl_platform_id platform) {
  return guard([&] { from_handle<Platform>(platform); });
}

cl_int clUnloadCompiler() { return CL_SUCCESS; }
