#include "command_buffer.h"

#include "worker.h"

namespace trefoil::bench {

template <typename Function>
Function* CommandBuffer::find(const char* name) const {
  void* address = clGetExtensionFunctionAddressForPlatform(platform_, name);
  if (!address) throw Unsupported("no command buffers");
  return reinterpret_cast<Function*>(address);
}

CommandBuffer::CommandBuffer(const Session& session) {
  if (!session.has_extension("cl_khr_command_buffer")) throw Unsupported("no command buffers");
  check(clGetDeviceInfo(session.device(), CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform_,
                        nullptr),
        "asking for the platform");
  add_ = find<decltype(khr::clCommandNDRangeKernelKHR)>("clCommandNDRangeKernelKHR");
  enqueue_ = find<decltype(khr::clEnqueueCommandBufferKHR)>("clEnqueueCommandBufferKHR");
  const auto create = find<decltype(khr::clCreateCommandBufferKHR)>("clCreateCommandBufferKHR");
  const auto release = find<decltype(khr::clReleaseCommandBufferKHR)>("clReleaseCommandBufferKHR");
  cl_command_queue queue = session.queue();
  cl_int status;
  buffer_ = {create(1, &queue, nullptr, &status), release};
  check(status, "creating a command buffer");
}

void CommandBuffer::add(cl_kernel kernel, cl_uint dimensions, const size_t* global,
                        const size_t* local) {
  check(add_(buffer_.get(), nullptr, nullptr, kernel, dimensions, nullptr, global, local, 0,
             nullptr, nullptr, nullptr),
        "recording");
}

void CommandBuffer::finalize() {
  check(
      find<decltype(khr::clFinalizeCommandBufferKHR)>("clFinalizeCommandBufferKHR")(buffer_.get()),
      "finalizing");
}

void CommandBuffer::enqueue() {
  check(enqueue_(0, nullptr, buffer_.get(), 0, nullptr, nullptr), "replaying");
}

}  // namespace trefoil::bench
