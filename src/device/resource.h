#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "device/image_view.h"

struct pipe_resource;

namespace trefoil::device {

class Screen;

// Three coordinates or sizes. The layers of an array are always the third.
using Extent = std::array<uint64_t, 3>;

struct TextureLayout {
  TextureShape shape;
  pipe_format format;
  Extent size;  // In pixels.
  bool sampled;
  bool stored;
};

// A buffer or a texture of a driver. The factories throw AllocationFailure.
class Resource {
 public:
  static Resource buffer(const Screen& screen, uint64_t size);
  // Host memory that a GPU copies to and from.
  static Resource staging(const Screen& screen, uint64_t size);
  static Resource texture(const Screen& screen, const TextureLayout& layout);

  // Over host memory, on a CPU device.
  static Resource wrap_buffer(const Screen& screen, void* memory, uint64_t size);
  // Over tightly packed host memory, where Caps::host_textures is set.
  static Resource wrap_texture(const Screen& screen, void* memory, const TextureLayout& layout);

  pipe_resource* pipe() const { return resource_.get(); }
  bool is_texture() const;
  uint64_t size() const { return size_; }  // Of the memory that it has of its own.

 private:
  Resource(const Screen& screen, pipe_resource* adopted, uint64_t counted);
  static Resource create(const Screen& screen, const pipe_resource& description, uint64_t size);
  static Resource wrap(const Screen& screen, const pipe_resource& description, void* memory);

  std::shared_ptr<pipe_resource> resource_;
  uint64_t size_;
};

// A byte that a device can reach: in a buffer resource, or with no resource, in host memory.
struct Address {
  const Resource* resource = nullptr;
  uint64_t offset = 0;

  static Address of(const void* host) { return {nullptr, reinterpret_cast<uintptr_t>(host)}; }
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  std::byte* host() const { return reinterpret_cast<std::byte*>(offset); }
  Address operator+(uint64_t bytes) const { return {resource, offset + bytes}; }
  bool operator==(const Address&) const = default;
};

}  // namespace trefoil::device
