#pragma once

#include <CL/cl.h>

#include <cstddef>
#include <optional>
#include <vector>

#include "device/allocation.h"
#include "device/mapped_buffer.h"
#include "device/mirrored_buffer.h"
#include "device/resource.h"
#include "runtime/memory/access.h"
#include "runtime/memory/residency.h"
#include "util/object_mutex.h"

namespace trefoil {

class Context;

// The bytes of a memory object and of those made from it: one copy in host memory, which CPU
// devices use in place, and one on each device that needs its own. A copy is made when it is first
// needed, and bytes move only to a copy that lacks them. Every call is thread-safe.
class Storage {
 public:
  // How an image's pixels lie in the host's copy.
  struct Pixels {
    device::TextureShape shape;
    pipe_format format;
    device::Extent size;
    uint64_t pixel_bytes;
    uint64_t row_pitch;
    uint64_t slice_pitch;
  };

  // `host` is the application's memory under CL_MEM_USE_HOST_PTR, and is otherwise ignored.
  Storage(const Context& context, uint64_t size, cl_mem_flags flags, void* host,
          std::optional<Pixels> pixels = {});
  // The mirror is the host's copy and its screen's.
  Storage(const Context& context, device::MirroredBuffer mirror);

  bool is_texture() const { return pixels_.has_value(); }
  bool serves_several_screens() const { return copies_.size() > 1; }
  // Where to put the first contents: the context's only device, or null for the host.
  device::Screen* first_home() const;

  // The host's copy, current or not.
  std::byte* host();
  bool host_has(ByteRange range);
  bool has_own_copy(const device::Screen& screen);

  // Brings `range` up to date for a screen, or for the host if that is null. Gives the screen's
  // own copy, or null if it uses the host's.
  const device::Resource* acquire(const device::Screen* screen, ByteRange range, Access access);
  // As a kernel needs them. The texture may lie over the host's copy.
  device::Address acquire_bytes(const device::Screen& screen, ByteRange range, Access access);
  const device::Resource& acquire_texture(const device::Screen& screen, Access access);

  // Bytes that move outside a command of their own may still be on their way in a screen's stream.
  void finish_moving(const device::Screen& screen);

 private:
  struct Copy {
    device::Screen* screen;
    bool shares_host;
    std::optional<device::Resource> resource;
    bool is_moving = false;
  };

  static constexpr Residency::Copies host_bit = 1;

  bool shares_host(const device::Screen& screen) const;
  Copy& copy_of(const device::Screen& screen);
  Residency::Copies bit_of(const Copy& copy) const;
  ByteRange widen(ByteRange range) const { return pixels_ ? ByteRange{0, size_} : range; }
  device::TextureLayout texture_layout(const device::Screen& screen) const;
  void allocate_host();
  void allocate(Copy& copy);
  void transfer(Copy& copy, ByteRange range, bool to_host);

  const uint64_t size_;
  const cl_mem_flags flags_;
  const std::optional<Pixels> pixels_;
  bool only_host_ = false;  // Then nothing is tracked, and nothing is locked on the launch path.

  ObjectMutex mutex_;
  std::optional<device::HostMemory> plain_memory_;
  std::optional<device::MappedBuffer> mapped_memory_;
  std::optional<device::MirroredBuffer> mirror_;
  std::byte* host_ = nullptr;
  std::vector<Copy> copies_;  // One for each screen of the context.
  Residency residency_;
};

}  // namespace trefoil
