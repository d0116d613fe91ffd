#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "device/resource.h"

namespace trefoil::device {

// New host memory at `address`, or anywhere if that is null. Null if the place is taken.
std::shared_ptr<std::byte> map_pages(std::byte* address, uint64_t size);

// A GPU's buffer, and host memory at the addresses by which kernels reach it. Each has bytes of its
// own. The screen must have Caps::maps_at_device_addresses. Throws AllocationFailure.
class MirroredBuffer {
 public:
  // A size is a multiple of this, which no driver packs together with other buffers.
  static constexpr uint64_t granule = 2 << 20;

  MirroredBuffer(const Screen& screen, uint64_t size);

  const Screen& screen() const { return screen_; }
  const Resource& resource() const { return *resource_; }
  uint64_t size() const { return resource_->size(); }
  std::byte* host() const { return host_.get(); }

 private:
  const Screen& screen_;
  std::optional<Resource> resource_;
  std::shared_ptr<std::byte> host_;
};

}  // namespace trefoil::device
