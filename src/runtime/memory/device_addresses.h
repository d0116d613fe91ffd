#pragma once

#include <cstdint>
#include <vector>

#include "runtime/memory/memory.h"

namespace trefoil {

// A buffer's fixed addresses on the devices of its context, for cl_ext_buffer_device_address. While
// this lives, the buffer can be found by them.
class DeviceAddresses {
 public:
  // Allocates the buffer on each device.
  explicit DeviceAddresses(const Memory& buffer);
  DeviceAddresses(const DeviceAddresses&) = delete;
  DeviceAddresses& operator=(const DeviceAddresses&) = delete;
  ~DeviceAddresses();

  // In the order of the context's devices.
  const std::vector<uint64_t>& values() const { return values_; }

  // Empty if the address is neither in such a buffer nor just after it.
  static Ref<Memory> find(const Context& context, const device::Screen& screen, uint64_t address);

 private:
  const Memory& buffer_;
  std::vector<uint64_t> values_;
};

}  // namespace trefoil
