#include "runtime/memory/storage.h"

#include <algorithm>
#include <bit>

#include "device/screen.h"
#include "device/stream.h"
#include "runtime/objects/context.h"

namespace trefoil {

Storage::Storage(const Context& context, uint64_t size, cl_mem_flags flags, void* host,
                 std::optional<Pixels> pixels)
    : size_(size), flags_(flags), pixels_(pixels), residency_(size) {
  if (flags & CL_MEM_USE_HOST_PTR) {
    host_ = static_cast<std::byte*>(host);
    residency_.set_only_holder({0, size}, host_bit);
  }
  for (const auto& device : context.devices()) {
    device::Screen& screen = device->screen();
    if (std::ranges::count(copies_, &screen, &Copy::screen) == 0) {
      copies_.push_back({&screen, shares_host(screen), std::nullopt});
    }
  }
  only_host_ = std::ranges::all_of(copies_, &Copy::shares_host);

  // Memory that is sure to be needed is taken now, so that the creating call reports its lack.
  if (first_home()) {
    allocate(copies_[0]);
    copies_[0].is_moving = (flags & CL_MEM_COPY_HOST_PTR) != 0;
  } else if (only_host_ || (flags & CL_MEM_ALLOC_HOST_PTR)) {
    allocate_host();
  }
}

Storage::Storage(const Context& context, device::MirroredBuffer mirror)
    : Storage(context, mirror.size(), CL_MEM_USE_HOST_PTR, mirror.host()) {
  copy_of(mirror.screen()).resource = mirror.resource();
  mirror_.emplace(std::move(mirror));
}

bool Storage::shares_host(const device::Screen& screen) const {
  if (!pixels_) return screen.caps().cpu;
  const Pixels& pixels = *pixels_;
  return screen.caps().host_textures && pixels.row_pitch == pixels.size[0] * pixels.pixel_bytes &&
         pixels.slice_pitch == pixels.size[1] * pixels.row_pitch;
}

device::Screen* Storage::first_home() const {
  const bool wants_host = flags_ & (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR);
  return copies_.size() == 1 && !only_host_ && !wants_host ? copies_[0].screen : nullptr;
}

Storage::Copy& Storage::copy_of(const device::Screen& screen) {
  return *std::ranges::find(copies_, &screen, &Copy::screen);
}

Residency::Copies Storage::bit_of(const Copy& copy) const {
  return copy.shares_host ? host_bit : host_bit << 1 << (&copy - copies_.data());
}

device::TextureLayout Storage::texture_layout(const device::Screen& screen) const {
  const Pixels& pixels = *pixels_;
  return {pixels.shape, pixels.format, pixels.size, screen.can_sample(pixels.format, pixels.shape),
          !(flags_ & CL_MEM_READ_ONLY) && screen.can_store(pixels.format, pixels.shape)};
}

void Storage::allocate_host() {
  if (host_) return;
  // With one GPU and nothing else, the host's copy may as well be memory that it reaches directly.
  if (copies_.size() == 1 && !copies_[0].screen->caps().cpu && !pixels_ &&
      size_ <= device::MappedBuffer::largest) {
    host_ = mapped_memory_.emplace(*copies_[0].screen, size_).data();
  } else {
    host_ = plain_memory_.emplace(size_).data();
  }
}

void Storage::allocate(Copy& copy) {
  if (copy.resource) return;
  const device::Screen& screen = *copy.screen;
  if (pixels_) {
    copy.resource = device::Resource::texture(screen, texture_layout(screen));
  } else if (mapped_memory_ && screen.caps().unified_memory) {
    // The two copies are the same memory, and a transfer between them does nothing.
    copy.resource = *mapped_memory_->address().resource;
  } else {
    copy.resource = device::Resource::buffer(screen, size_);
  }
}

void Storage::transfer(Copy& copy, ByteRange range, bool to_host) {
  allocate_host();
  device::Place host{device::Address::of(host_ + range.begin)};
  const device::Place device{{&*copy.resource, range.begin}};
  device::Extent size{range.end - range.begin, 1, 1};
  if (pixels_) {
    host.row_pitch = pixels_->row_pitch;
    host.slice_pitch = pixels_->slice_pitch;
    size = pixels_->size;
    size[0] *= pixels_->pixel_bytes;
  }
  copy.is_moving = true;
  device::Stream stream(*copy.screen);
  if (to_host) {
    stream.copy(host, device, size);
  } else {
    stream.copy(device, host, size);
  }
}

void Storage::finish_moving(const device::Screen& screen) {
  const std::lock_guard lock(mutex_);
  Copy& copy = copy_of(screen);
  if (copy.is_moving) device::Stream(*copy.screen).finish();
  copy.is_moving = false;
}

std::byte* Storage::host() {
  if (only_host_) return host_;
  const std::lock_guard lock(mutex_);
  allocate_host();
  return host_;
}

bool Storage::host_has(ByteRange range) {
  if (only_host_) return true;
  const std::lock_guard lock(mutex_);
  return host_ && residency_.has(widen(range), host_bit);
}

bool Storage::has_own_copy(const device::Screen& screen) {
  const std::lock_guard lock(mutex_);
  const Copy& copy = copy_of(screen);
  return !copy.shares_host && copy.resource;
}

const device::Resource* Storage::acquire(const device::Screen* screen, ByteRange range,
                                         Access access) {
  if (only_host_) return nullptr;
  const std::lock_guard lock(mutex_);
  Copy* own = screen && !copy_of(*screen).shares_host ? &copy_of(*screen) : nullptr;
  if (own) {
    allocate(*own);
  } else {
    allocate_host();
  }

  const Residency::Copies bit = own ? bit_of(*own) : host_bit;
  // A texture moves as a whole.
  const ByteRange moved = widen(range);
  if (access != Access::overwrite || range.end - range.begin != moved.end - moved.begin) {
    residency_.fetch_missing(moved, bit, [&](ByteRange part, Residency::Copies holders) {
      if (!(holders & host_bit)) transfer(copies_[std::countr_zero(holders) - 1], part, true);
      if (own) transfer(*own, part, false);
      return bit | host_bit;
    });
  }
  if (access != Access::read) residency_.set_only_holder(moved, bit);
  return own ? &*own->resource : nullptr;
}

device::Address Storage::acquire_bytes(const device::Screen& screen, ByteRange range,
                                       Access access) {
  const device::Resource* own = acquire(&screen, range, access);
  return (own ? device::Address{own, 0} : device::Address::of(host_)) + range.begin;
}

const device::Resource& Storage::acquire_texture(const device::Screen& screen, Access access) {
  if (const auto* own = acquire(&screen, {0, size_}, access)) return *own;
  const std::lock_guard lock(mutex_);
  auto& resource = copy_of(screen).resource;
  if (!resource) resource = device::Resource::wrap_texture(screen, host_, texture_layout(screen));
  return *resource;
}

}  // namespace trefoil
