#include "runtime/memory/window.h"

#include "device/host_transfer.h"
#include "device/rows.h"
#include "device/screen.h"
#include "runtime/memory/storage.h"

namespace trefoil {
namespace {

device::Place linear_place(const Window& window, device::Address address) {
  return {address, window.row_pitch, window.slice_pitch, window.origin};
}

// The window where the stream's device works on it.
device::Place device_place(device::Stream& stream, const Window& window, Access access) {
  if (!window.memory) return window.host_place();
  if (access == Access::overwrite && !window.contiguous()) access = Access::write;
  const auto* own = window.memory->storage().acquire(&stream.screen(), window.range(), access);
  return own ? linear_place(window, {own, window.offset}) : window.host_place();
}

Window one_row(Window window, uint64_t index) {
  const uint64_t row = index % window.size[1];
  const uint64_t slice = index / window.size[1];
  window.offset += row * window.row_pitch + slice * window.slice_pitch;
  window.origin[1] += row;
  window.origin[2] += slice;
  window.size[1] = window.size[2] = 1;
  return window;
}

bool host_has(const Window& window) { return window.memory->storage().host_has(window.range()); }

// Whether the storage can follow exactly the window's bytes.
bool is_byte_range(const Window& window) {
  return window.contiguous() && !window.memory->storage().is_texture();
}

}  // namespace

Window Window::packed(Ref<Memory> memory, uint64_t offset, const device::Extent& size) {
  return {std::move(memory), offset, size, size[0], size[0] * size[1]};
}

Window Window::of_host(const void* pointer, uint64_t size) {
  return packed({}, device::Address::of(pointer).offset, {size, 1, 1});
}

ByteRange Window::range() const {
  return {offset, offset + (size[2] - 1) * slice_pitch + (size[1] - 1) * row_pitch + size[0]};
}

bool Window::contiguous() const { return range().end - offset == size[0] * size[1] * size[2]; }

bool Window::overlaps(const Window& other) const {
  const auto storage_of = [](const Window& window) {
    return window.memory ? &window.memory->storage() : nullptr;
  };
  if (storage_of(*this) != storage_of(other)) return false;
  if (range().end <= other.offset || other.range().end <= offset) return false;
  // The rows of each rise in address, so walk both together.
  const device::Rows rows(linear_place(*this, {nullptr, offset}),
                          linear_place(other, {nullptr, other.offset}), size);
  for (uint64_t mine = 0, theirs = 0; mine < rows.count() && theirs < rows.count();) {
    if (rows.to(mine).offset + rows.length() <= rows.from(theirs).offset) {
      ++mine;
    } else if (rows.from(theirs).offset + rows.length() <= rows.to(mine).offset) {
      ++theirs;
    } else {
      return true;
    }
  }
  return false;
}

std::byte* Window::host() const {
  return memory ? memory->storage().host() + offset : device::Address{nullptr, offset}.host();
}

device::Place Window::host_place() const {
  return linear_place(*this, device::Address::of(host()));
}

void copy(device::Stream& stream, const Window& to, const Window& from) {
  // Bytes that the host has need not go to the device, only to come back.
  const bool on_host = !to.memory && from.memory && host_has(from);
  const auto source = on_host ? from.host_place() : device_place(stream, from, Access::read);
  stream.copy(device_place(stream, to, Access::overwrite), source, to.size);
}

bool can_copy_aside(const Window& to, const Window& from) {
  // For less, the change of queues costs more than the overlap gains.
  constexpr uint64_t fewest_bytes = 1 << 20;
  return bool(to.memory) != bool(from.memory) && to.contiguous() && from.contiguous() &&
         is_byte_range(to.memory ? to : from) && to.range().end - to.offset >= fewest_bytes;
}

void copy_aside(device::Screen& screen, const Window& to, const Window& from) {
  const Window& inside = to.memory ? to : from;
  Storage& storage = inside.memory->storage();
  const uint64_t size = to.range().end - to.offset;
  if (from.memory && host_has(from)) {
    storage.finish_moving(screen);
    return device::copy_host(to.host(), from.host(), size);
  }
  const device::Address on_device =
      storage.acquire_bytes(screen, inside.range(), to.memory ? Access::overwrite : Access::read);
  storage.finish_moving(screen);
  screen.copy_aside(to.memory ? on_device : device::Address::of(to.host()),
                    to.memory ? device::Address::of(from.host()) : on_device, size);
}

void copy_row_by_row(device::Stream& stream, const Window& to, const Window& from) {
  for (uint64_t row = 0; row < to.size[1] * to.size[2]; ++row) {
    copy(stream, one_row(to, row), one_row(from, row));
  }
}

void fill(device::Stream& stream, const Window& to, std::span<const std::byte> pattern) {
  stream.fill(device_place(stream, to, Access::overwrite), to.size, pattern);
}

void map(device::Stream& stream, const Window& window, Access access) {
  Storage& storage = window.memory->storage();
  if (is_byte_range(window)) {
    if (access == Access::overwrite) return;
    storage.acquire(nullptr, window.range(), Access::read);
  } else if (access != Access::read && storage.serves_several_screens()) {
    // Another device may unmap it, and what that one lacks would come through the host's copy, over
    // what the application has written. So the host has it all until every window is back.
    storage.acquire(nullptr, window.range(), Access::read);
  } else if (!host_has(window)) {
    const device::Place source = device_place(stream, window, Access::read);
    if (source.address.resource) stream.copy(window.host_place(), source, window.size);
  }
}

void write_back(device::Stream& stream, const Window& window) {
  Storage& storage = window.memory->storage();
  const bool in_use_there = storage.has_own_copy(stream.screen());
  if (is_byte_range(window)) {
    storage.acquire(nullptr, window.range(), Access::overwrite);
    if (in_use_there) storage.acquire(&stream.screen(), window.range(), Access::read);
  } else if ((in_use_there && !storage.serves_several_screens()) || !host_has(window)) {
    const device::Place target = device_place(stream, window, Access::overwrite);
    if (target.address.resource) stream.copy(target, window.host_place(), window.size);
  } else {
    storage.acquire(nullptr, window.range(), Access::write);
  }
}

}  // namespace trefoil
