#pragma once

#include "session.h"
#include "trefoil/cl_command_buffer.h"

namespace trefoil::bench {

// The calls of cl_khr_command_buffer that are the same in all its revisions.
class CommandBuffer {
 public:
  // Throws Unsupported if the device lacks the extension.
  explicit CommandBuffer(const Session& session);

  void add(cl_kernel kernel, cl_uint dimensions, const size_t* global, const size_t* local);
  void finalize();
  void enqueue();

 private:
  template <typename Function>
  Function* find(const char* name) const;

  cl_platform_id platform_ = nullptr;
  Owned<cl_command_buffer_khr> buffer_{nullptr, nullptr};
  decltype(khr::clCommandNDRangeKernelKHR)* add_;
  decltype(khr::clEnqueueCommandBufferKHR)* enqueue_;
};

}  // namespace trefoil::bench
