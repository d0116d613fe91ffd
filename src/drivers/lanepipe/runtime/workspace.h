#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "drivers/lanepipe/abi.h"
#include "drivers/lanepipe/emit/emit.h"

namespace trefoil::lanepipe {

// One thread's shared, private and carried memory during a launch. Small ones are kept for the
// thread's next launch. Its partial sums are added to their places when it ends.
class Workspace {
 public:
  Workspace() = default;
  ~Workspace();
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;

  // Points the frame to enough memory. Call it once.
  void provide(Frame& frame, uint64_t shared_bytes, const Footprint& footprint);

 private:
  struct Block {
    std::byte* address;
    uint64_t size;
  };

  static Block& kept();

  Block& block_ = kept();
  std::span<PartialSum> partial_sums_;
};

}  // namespace trefoil::lanepipe
