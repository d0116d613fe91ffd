#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <mutex>

#include "device/compute_state.h"
#include "device/stream.h"

namespace trefoil::device {

// Copies boxes between a GPU's buffers. Vulkan's own command may go to an engine that is built for
// the bus, and has a fraction of the memory's bandwidth. Gallium's has one row, and ends at 2 GiB.
class CopyKernel {
 public:
  // The most that a work-item moves. It needs offsets, pitches and a width that are its multiples.
  static constexpr uint64_t widest_unit = 16;

  explicit CopyKernel(Screen& screen) : screen_(screen) {}

  void run(Stream& stream, const Place& to, const Place& from, const Extent& size) const;

 private:
  static constexpr std::array<unsigned, 3> units{widest_unit, 4, 1};

  struct Form {
    std::once_flag made;
    std::unique_ptr<ComputeState> state;
  };

  const ComputeState& state(size_t unit_index, bool has_rows) const;

  Screen& screen_;
  mutable std::array<std::array<Form, 2>, units.size()> forms_;
};

}  // namespace trefoil::device
