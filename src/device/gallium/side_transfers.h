#pragma once

#include <array>
#include <memory>
#include <mutex>
#include <optional>

#include "device/gallium/copy_queue.h"
#include "device/mapped_buffer.h"

namespace trefoil::device {

// Moves bytes between the host and a GPU while that runs kernels. See Screen::copy_aside().
class SideTransfers {
 public:
  explicit SideTransfers(Pipe& pipe) : pipe_(pipe) {}

  void copy(Address to, Address from, uint64_t size);

 private:
  // Each direction has one, so that both can be busy.
  struct Lane {
    std::mutex mutex;
    std::array<std::optional<MappedBuffer>, CopyQueue::slots> chunks;
    std::unique_ptr<CopyQueue> queue;
  };

  void copy_through_chunks(Lane& lane, Address to, Address from, uint64_t size);

  Pipe& pipe_;
  std::array<Lane, 2> lanes_;
};

}  // namespace trefoil::device
