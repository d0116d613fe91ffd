#include "device/gallium/staging.h"

#include "device/gallium/pipe.h"
#include "device/gallium/slabs.h"
#include "device/host_transfer.h"
#include "device/rows.h"
#include "util/u_math.h"

namespace trefoil::device {

void Staging::copy(const Place& to, const Place& from, const Extent& size) {
  const std::lock_guard lock(mutex_);
  try {
    for_each_slab(Rows(to, from, size).size(), chunk_size,
                  [&](const Extent& by, const Extent& slab) {
                    copy_slab(moved(to, by), moved(from, by), slab);
                  });
    if (to.address.resource) return;

    chunks_[current_].fence = pipe_.flush();
    for (size_t step = 1; step <= chunks_.size(); ++step) {
      drain(chunks_[(current_ + step) % chunks_.size()]);
    }
  } catch (...) {
    // The application may free its memory once it has the error.
    for (Chunk& chunk : chunks_) chunk.readbacks.clear();
    throw;
  }
}

void Staging::copy_slab(const Place& to, const Place& from, const Extent& size) {
  const uint64_t bytes = size[0] * size[1] * size[2];
  if (chunks_[current_].used + bytes > chunk_size) advance();
  Chunk& chunk = chunks_[current_];
  if (!chunk.buffer) chunk.buffer.emplace(pipe_, chunk_size);
  const auto packed = [&](Address start) {
    return Place{start + chunk.used, size[0], size[0] * size[1]};
  };
  const Place for_host = packed(Address::of(chunk.buffer->data()));
  const Place for_device = packed(chunk.buffer->address());
  if (to.address.resource) {
    copy_host(Rows(for_host, from, size));
    pipe_.copy_box(to, for_device, size);
  } else {
    pipe_.copy_box(for_device, from, size);
    chunk.readbacks.push_back({to, for_host, size});
  }
  chunk.used = align64(chunk.used + bytes, 64);
}

void Staging::advance() {
  chunks_[current_].fence = pipe_.flush();
  current_ = (current_ + 1) % chunks_.size();
  drain(chunks_[current_]);
}

void Staging::drain(Chunk& chunk) {
  if (chunk.used == 0) return;
  pipe_.wait(chunk.fence);
  for (const Readback& readback : chunk.readbacks) {
    copy_host(Rows(readback.to, readback.from, readback.size));
  }
  chunk.readbacks.clear();
  chunk.used = 0;
}

}  // namespace trefoil::device
