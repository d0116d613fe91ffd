#include "device/gallium/side_transfers.h"

#include <algorithm>

#include "device/gallium/driver.h"
#include "device/gallium/pipe.h"
#include "device/host_transfer.h"
#include "device/screen.h"

namespace trefoil::device {

void SideTransfers::copy(Address to, Address from, uint64_t size) {
  const bool to_host = !to.resource;
  to = pipe_.resolve(to);
  from = pipe_.resolve(from);
  const bool direct = to.resource && from.resource;
  if (direct && to.resource->pipe() == from.resource->pipe() && to.offset == from.offset) return;

  Lane& lane = lanes_.at(to_host);
  const std::lock_guard lock(lane.mutex);
  const Screen& screen = pipe_.screen();
  if (!lane.queue) lane.queue = screen.driver().create_copy_queue(screen.pipe(), to_host);
  try {
    if (direct) {
      lane.queue->start(0, to, from, size);
      lane.queue->wait(0);
    } else {
      copy_through_chunks(lane, to, from, size);
    }
  } catch (...) {
    // Its end waits for the copies that have started, whose buffers may then be freed.
    lane.queue.reset();
    throw;
  }
}

// The host fills or empties one chunk while the GPU copies the others.
void SideTransfers::copy_through_chunks(Lane& lane, Address to, Address from, uint64_t size) {
  constexpr uint64_t chunk_size = 4 << 20;
  constexpr uint64_t lag = CopyQueue::slots * chunk_size;
  for (uint64_t next = 0; next < size + lag; next += chunk_size) {
    const unsigned slot = next / chunk_size % CopyQueue::slots;
    std::optional<MappedBuffer>& chunk = lane.chunks.at(slot);
    if (next >= lag) {
      const uint64_t ended = next - lag;
      lane.queue->wait(slot);
      if (!to.resource) {
        copy_host(to.host() + ended, chunk->data(), std::min(size - ended, chunk_size));
      }
    }
    if (next >= size) continue;
    if (!chunk) chunk.emplace(pipe_, chunk_size);
    const uint64_t piece = std::min(size - next, chunk_size);
    if (to.resource) {
      copy_host(chunk->data(), from.host() + next, piece);
      lane.queue->start(slot, to + next, chunk->address(), piece);
    } else {
      lane.queue->start(slot, chunk->address(), from + next, piece);
    }
  }
}

}  // namespace trefoil::device
