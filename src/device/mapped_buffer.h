#pragma once

#include <cstddef>
#include <cstdint>

#include "device/resource.h"

struct pipe_transfer;

namespace trefoil::device {

class Pipe;

// Host memory that one GPU reaches too, so that transfers need no staging. Throws Failure.
class MappedBuffer {
 public:
  static constexpr uint64_t largest = INT32_MAX;  // That Gallium can map.

  MappedBuffer(Screen& screen, uint64_t size);
  MappedBuffer(Pipe& pipe, uint64_t size);
  MappedBuffer(const MappedBuffer&) = delete;
  MappedBuffer& operator=(const MappedBuffer&) = delete;
  ~MappedBuffer();

  std::byte* data() const { return data_; }
  uint64_t size() const { return size_; }
  Address address() const { return {&resource_, 0}; }

 private:
  Pipe& pipe_;
  Resource resource_;
  uint64_t size_;
  pipe_transfer* transfer_ = nullptr;
  std::byte* data_ = nullptr;
};

}  // namespace trefoil::device
