#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "device/stream.h"
#include "runtime/memory/access.h"
#include "runtime/memory/memory.h"
#include "runtime/memory/residency.h"

namespace trefoil {

// One side of a transfer: a box of bytes in a memory object, or in the application's memory.
struct Window {
  Ref<Memory> memory;
  uint64_t offset = 0;    // From the start of the object's storage; with no object, an address.
  device::Extent size{};  // The first is in bytes.
  uint64_t row_pitch = 0;
  uint64_t slice_pitch = 0;
  device::Extent origin{};  // In an image, the same corner in pixels.

  // Rows and slices follow each other with no gap.
  static Window packed(Ref<Memory> memory, uint64_t offset, const device::Extent& size);
  static Window of_host(const void* pointer, uint64_t size);

  // From the first byte to the last.
  ByteRange range() const;
  bool contiguous() const;
  bool overlaps(const Window& other) const;
  // The first byte, in the host's copy.
  std::byte* host() const;
  device::Place host_place() const;
};

// The work of commands. Windows that are copied have the same size.
void copy(device::Stream& stream, const Window& to, const Window& from);
// The same on a GPU's copy engine, beside its stream. The commands before it must have ended.
bool can_copy_aside(const Window& to, const Window& from);
void copy_aside(device::Screen& screen, const Window& to, const Window& from);
// For windows with as many rows, but with one's in slices.
void copy_row_by_row(device::Stream& stream, const Window& to, const Window& from);
void fill(device::Stream& stream, const Window& to, std::span<const std::byte> pattern);
// Makes the host's copy of the window current, unless it is to be overwritten.
void map(device::Stream& stream, const Window& window, Access access);
// Takes over what the application has written to the host's copy.
void write_back(device::Stream& stream, const Window& window);

}  // namespace trefoil
