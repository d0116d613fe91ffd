#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

#include "drivers/lanepipe/launch.h"
#include "drivers/lanepipe/runtime/flat.h"
#include "llvm/ADT/SmallVector.h"

namespace trefoil::lanepipe {

class Specialization;
struct Traits;

using ImageDescriptors = llvm::SmallVector<ImageDescriptor, 4>;
ImageDescriptors descriptors_of(const Traits& traits, const BoundLaunch& launch);
// It points into `launch`, and has no images yet.
Frame frame_of(const BoundLaunch& launch);

// Makes all the code that a launch may need. Throws CodeFailure.
void make_code(Specialization& specialization, const Frame& frame);

// Does that, and then runs the whole grid on as many threads as pays. Returns how long the code
// took to make.
std::chrono::nanoseconds dispatch(Specialization& specialization, const Frame& frame,
                                  uint64_t shared_bytes, unsigned most_threads);

// For a launch so brief that timing it and offering it to other threads would be much of its cost.
class Shortcut {
 public:
  // Just after dispatch(). None unless the launch was that brief.
  static std::optional<Shortcut> find(Specialization& specialization, const Frame& frame);

  // Runs the whole grid on this thread.
  void run(const Frame& frame, uint64_t shared_bytes) const;

 private:
  Version* version_ = nullptr;
  Tiling tiling_{};
  uint64_t count_ = 0;  // Of tiles or work-groups.
};

}  // namespace trefoil::lanepipe
