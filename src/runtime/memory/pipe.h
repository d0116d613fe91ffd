#pragma once

#include "runtime/memory/memory.h"

namespace trefoil {

// Only kernels reach its contents, which lie as lower/pipe_layout.h says.
class Pipe final : public Memory {
 public:
  static constexpr cl_mem_flags only_flags = CL_MEM_READ_WRITE | CL_MEM_HOST_NO_ACCESS;

  Pipe(Context& context, const MemoryRequest& request, cl_uint packet_size, cl_uint capacity);

  cl_uint packet_size() const { return packet_size_; }
  cl_uint capacity() const { return capacity_; }

 private:
  const cl_uint packet_size_;
  const cl_uint capacity_;
};

}  // namespace trefoil
