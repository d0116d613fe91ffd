#pragma once

#include <cstdint>

#include "device/compute_state.h"
#include "device/resource.h"

namespace trefoil::device {

class Stream;

// Copies within device memory. Vulkan's own command may go to an engine that is built for the bus,
// and has a fraction of the memory's bandwidth. Gallium's ends at 2 GiB.
class CopyKernel {
 public:
  // What a work-item moves if the offsets and the size are multiples of it. Otherwise that is a
  // byte.
  static constexpr uint64_t unit = 16;

  explicit CopyKernel(Screen& screen);

  void run(Stream& stream, Address to, Address from, uint64_t size) const;

 private:
  ComputeState by_units_;
  ComputeState by_bytes_;
};

}  // namespace trefoil::device
