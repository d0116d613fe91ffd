#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "device/resource.h"

namespace trefoil::device {

// Uninitialised host memory, aligned for any OpenCL type. Throws AllocationFailure.
class HostMemory {
 public:
  static constexpr size_t alignment = 128;

  explicit HostMemory(uint64_t size, size_t least_alignment = alignment);

  std::byte* data() const { return data_; }

 private:
  std::unique_ptr<void, void (*)(void*)> block_;
  std::byte* data_;
};

// Uninitialised global memory of one device, for what is no OpenCL memory object: constant data,
// program-scope variables, printf output. Throws AllocationFailure.
class Allocation {
 public:
  Allocation(const Screen& screen, uint64_t size);

  Address address() const { return host_ ? Address::of(host_->data()) : Address{&*resource_, 0}; }

 private:
  std::optional<HostMemory> host_;
  std::optional<Resource> resource_;
};

}  // namespace trefoil::device
