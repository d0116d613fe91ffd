#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "drivers/lanepipe/runtime/dispatch.h"

namespace trefoil::lanepipe {

// A launch that has its variant and its own copy of the bindings. Thread-safe.
class PlannedLaunch {
 public:
  PlannedLaunch(std::shared_ptr<Specialization> specialization, const Traits& traits,
                const BoundLaunch& launch, size_t argument_bytes, uint64_t shared_bytes);

  // As lanepipe::launch().
  std::chrono::nanoseconds run(unsigned most_threads);

 private:
  std::atomic<unsigned> unwatched_runs_ = 0;  // That may still take the shortcut.
  const bool has_loops_;
  std::once_flag first_found_;
  Shortcut shortcut_;
  Frame frame_;
  uint64_t shared_bytes_;
  std::shared_ptr<Specialization> specialization_;
  std::vector<std::byte> arguments_;
  ImageDescriptors images_;
  decltype(MemoryFacts::bytes_ahead) bytes_ahead_;
};

}  // namespace trefoil::lanepipe
