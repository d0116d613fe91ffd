#pragma once

#include <CL/cl.h>

#include "random/kernel.h"

namespace trefoil::random {

// The first device of the first platform. A call that fails throws std::runtime_error.
class Device {
 public:
  Device();

  std::string name() const;
  // The topics whose features it reports.
  Topics topics() const;
  // Builds and launches the kernel, and gives its output.
  std::vector<uint8_t> run(const Kernel& kernel) const;

 private:
  template <typename Handle>
  using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cl_int (*)(Handle)>;

  Owned<cl_mem> upload(const Bytes& bytes) const;
  Owned<cl_program> build(const Kernel& kernel) const;

  cl_device_id device_;
  Owned<cl_context> context_;
  Owned<cl_command_queue> queue_;
  Owned<cl_mem> input_;
};

}  // namespace trefoil::random
