#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <vector>

#include "device/fence.h"
#include "device/mapped_buffer.h"
#include "device/stream.h"

namespace trefoil::device {

// Moves bytes between ordinary host memory and a GPU's buffers through a ring of mapped chunks.
// While the GPU copies one chunk, the host fills or empties another.
class Staging {
 public:
  explicit Staging(Pipe& pipe) : pipe_(pipe) {}

  // One side is host memory and the other is a buffer.
  void copy(const Place& to, const Place& from, const Extent& size);

 private:
  static constexpr uint64_t chunk_size = 4 << 20;

  // Bytes that the host takes out of a chunk once the GPU has put them there.
  struct Readback {
    Place to;
    Place from;
    Extent size;
  };

  struct Chunk {
    std::optional<MappedBuffer> buffer;
    uint64_t used = 0;
    Fence fence;
    std::vector<Readback> readbacks;
  };

  void copy_slab(const Place& to, const Place& from, const Extent& size);
  void advance();
  void drain(Chunk& chunk);

  Pipe& pipe_;
  std::mutex mutex_;
  std::array<Chunk, 4> chunks_;
  size_t current_ = 0;
};

}  // namespace trefoil::device
