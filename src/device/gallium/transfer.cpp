// Stream::copy() and Stream::fill().

#include <algorithm>
#include <cstring>
#include <vector>

#include "device/failure.h"
#include "device/gallium/driver.h"
#include "device/gallium/pipe.h"
#include "device/gallium/slabs.h"
#include "device/gallium/staging.h"
#include "device/host_transfer.h"
#include "device/rows.h"
#include "device/screen.h"
#include "device/stream.h"
#include "pipe/p_state.h"
#include "util/box.h"
#include "util/format/u_format.h"

namespace trefoil::device {
namespace {

// A GPU's driver maps a texture through a buffer of that size, so a large box goes in slabs.
constexpr uint64_t most_mapped_bytes = 64 << 20;

pipe_resource* resource_of(const Place& place) { return place.address.resource->pipe(); }

pipe_box texture_box(const Place& place, const Extent& size) {
  const auto width = size[0] / util_format_get_blocksize(resource_of(place)->format);
  pipe_box box;
  u_box_3d(place.origin[0], place.origin[1], place.origin[2], width, size[1], size[2], &box);
  return box;
}

// A box of a texture as host memory, to be either read or overwritten.
class TextureMap {
 public:
  TextureMap(Pipe& pipe, const Place& place, const Extent& size, bool written) : pipe_(pipe) {
    const pipe_box box = texture_box(place, size);
    const unsigned usage = written ? PIPE_MAP_WRITE | PIPE_MAP_DISCARD_RANGE : PIPE_MAP_READ;
    if (written) pipe.note_staged(size[0] * size[1] * size[2]);
    const auto context = pipe.lock();
    context.order(std::array{ResourceUse{resource_of(place), written}});
    data_ = context->texture_map(context.get(), resource_of(place), 0, usage, &box, &transfer_);
    if (!data_) throw AllocationFailure("the driver could not map an image");
  }
  TextureMap(const TextureMap&) = delete;
  TextureMap& operator=(const TextureMap&) = delete;
  ~TextureMap() {
    const auto context = pipe_.lock();
    context->texture_unmap(context.get(), transfer_);
  }

  Place place() const { return {Address::of(data_), transfer_->stride, transfer_->layer_stride}; }

 private:
  Pipe& pipe_;
  pipe_transfer* transfer_ = nullptr;
  void* data_ = nullptr;
};

void copy_texture(Pipe& pipe, const Place& to, const Place& from, const Extent& size) {
  const pipe_box box = texture_box(from, size);
  const auto context = pipe.lock();
  context.order(
      std::array{ResourceUse{resource_of(to), true}, ResourceUse{resource_of(from), false}});
  context->resource_copy_region(context.get(), resource_of(to), 0, to.origin[0], to.origin[1],
                                to.origin[2], resource_of(from), 0, &box);
}

void copy_on_gpu(Pipe& pipe, Place to, Place from, const Extent& size) {
  to.address = pipe.resolve(to.address);
  from.address = pipe.resolve(from.address);
  if (to.address.resource && from.address.resource) {
    if (resource_of(to) == resource_of(from) && to.address.offset == from.address.offset) return;
    pipe.copy_box(to, from, size);
  } else if (to.address.resource || from.address.resource) {
    pipe.staging().copy(to, from, size);
  } else {
    copy_host(Rows(to, from, size));
  }
}

void fill_on_gpu(Pipe& pipe, Address to, uint64_t size, std::span<const std::byte> pattern) {
  // Drivers fill with one aligned word on the GPU, and with anything else on the host, if at all.
  constexpr size_t word = 4;
  const bool repeats_word =
      word % pattern.size() == 0 ||
      (pattern.size() % word == 0 &&
       std::ranges::equal(pattern.first(pattern.size() - word), pattern.subspan(word)));
  if (repeats_word && !pipe.screen().driver().quirks().fills_on_host && to.offset % word == 0 &&
      size % word == 0 && to.offset + size <= UINT32_MAX) {
    std::array<std::byte, word> value{};
    for (size_t i = 0; i < word; ++i) value[i] = pattern[i % pattern.size()];
    const auto context = pipe.lock();
    context.order(std::array{ResourceUse{to.resource->pipe(), true}});
    context->clear_buffer(context.get(), to.resource->pipe(), to.offset, size, value.data(), word);
    return;
  }

  std::vector<std::byte> seed(std::min<uint64_t>(size, pattern.size() << 10));
  const Place host{Address::of(seed.data())};
  const Extent seed_size{seed.size(), 1, 1};
  fill_host(Rows(host, host, seed_size), pattern);
  pipe.staging().copy({to}, host, seed_size);
  for (uint64_t done = seed.size(); done < size; done *= 2) {
    pipe.copy_box({to + done}, {to}, {std::min(done, size - done), 1, 1});
  }
}

}  // namespace

// NOLINTNEXTLINE(misc-no-recursion): once for each side that is a texture.
void Stream::copy(const Place& to, const Place& from, const Extent& size) {
  if (std::ranges::count(size, 0) != 0) return;
  const bool cpu = screen_.caps().cpu;
  // Vulkan copies only between textures of one kind.
  if (!cpu && in_texture(to) && in_texture(from) &&
      resource_of(to)->target == resource_of(from)->target) {
    copy_texture(pipe(), to, from, size);
  } else if (in_texture(from)) {
    for_each_slab(size, most_mapped_bytes, [&](const Extent& by, const Extent& slab) {
      copy(moved(to, by), TextureMap(pipe(), moved(from, by), slab, false).place(), slab);
    });
  } else if (in_texture(to)) {
    for_each_slab(size, most_mapped_bytes, [&](const Extent& by, const Extent& slab) {
      copy(TextureMap(pipe(), moved(to, by), slab, true).place(), moved(from, by), slab);
    });
  } else if (cpu) {
    copy_host(Rows(to, from, size), most_threads_);
  } else {
    copy_on_gpu(pipe(), to, from, size);
  }
}

void Stream::fill(const Place& to, const Extent& size, std::span<const std::byte> pattern) {
  if (std::ranges::count(size, 0) != 0) return;
  if (in_texture(to)) {
    // clear_texture goes through a colour, which does not keep every bit of every format.
    return for_each_slab(size, most_mapped_bytes, [&](const Extent& by, const Extent& slab) {
      const TextureMap map(pipe(), moved(to, by), slab, true);
      fill_host(Rows(map.place(), map.place(), slab), pattern, most_threads_);
    });
  }
  const Rows rows(to, to, size);
  if (!to.address.resource) {
    fill_host(rows, pattern, most_threads_);
    return;
  }
  fill_on_gpu(pipe(), to.address, rows.length(), pattern);
  // With no pitches, every row of the source is that first one.
  const auto [length, height, depth] = rows.size();
  if (height > 1) pipe().copy_box(moved(to, {0, 1, 0}), {to.address}, {length, height - 1, 1});
  if (depth > 1) pipe().copy_box(moved(to, {0, 0, 1}), {to.address}, {length, height, depth - 1});
}

}  // namespace trefoil::device
