#include "device/gallium/staging.h"

#include <algorithm>

#include "device/gallium/pipe.h"
#include "device/host_transfer.h"
#include "device/rows.h"
#include "util/u_math.h"

namespace trefoil::device {

void Staging::copy(const Place& to, const Place& from, const Extent& size) {
  const std::lock_guard lock(mutex_);
  try {
    const Rows rows(to, from, size);
    for (uint64_t row = 0; row < rows.count(); ++row) {
      copy_row(rows.to(row), rows.from(row), rows.length());
    }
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

void Staging::copy_row(Address to, Address from, uint64_t size) {
  for (uint64_t done = 0; done < size;) {
    if (chunks_[current_].used == chunk_size) advance();
    Chunk& chunk = chunks_[current_];
    if (!chunk.buffer) chunk.buffer.emplace(pipe_, chunk_size);
    const uint64_t piece = std::min(size - done, chunk_size - chunk.used);
    const Address staged = chunk.buffer->address() + chunk.used;
    if (to.resource) {
      copy_host(chunk.buffer->data() + chunk.used, from.host() + done, piece);
      pipe_.copy_buffer(to + done, staged, piece);
    } else {
      pipe_.copy_buffer(staged, from + done, piece);
      chunk.readbacks.push_back({to.host() + done, chunk.used, piece});
    }
    chunk.used = align64(chunk.used + piece, 64);
    done += piece;
  }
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
    copy_host(readback.to, chunk.buffer->data() + readback.offset, readback.size);
  }
  chunk.readbacks.clear();
  chunk.used = 0;
}

}  // namespace trefoil::device
