#pragma once

#include <cstdint>

#include "device/resource.h"

namespace trefoil::device {

// Copies between a GPU's buffers, in no order with the work of its Pipe. One thread uses it at a
// time. Calls throw Failure.
class CopyQueue {
 public:
  static constexpr unsigned slots = 3;

  virtual ~CopyQueue() = default;

  // The slot must be idle.
  virtual void start(unsigned slot, Address to, Address from, uint64_t size) = 0;
  // Until the slot is idle.
  virtual void wait(unsigned slot) = 0;
};

}  // namespace trefoil::device
