#pragma once

#include <span>

#include "runtime/enqueue/shared_tables.h"

namespace trefoil {

namespace device {
class Stream;
}

// What all the descendants of one launch share.
struct Inheritance {
  const EnqueueSetup& setup;
  const Device& device;
  std::vector<device::GlobalBinding> memory;  // All that the first kernel could reach.
  device::GlobalBinding tables;
};

// Runs the block. What that enqueues has `number` as its parent.
void launch_child(const ChildCommand& command, uint32_t number, const Inheritance& inheritance,
                  device::Stream& stream);

}  // namespace trefoil
