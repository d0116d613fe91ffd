#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "device/launch.h"

namespace trefoil {

class Context;
class KernelCode;
struct Range;

// One run of a kernel that lowering has added checks to. It answers the kernel's probes.
class CheckedLaunch {
 public:
  // `local_sizes` has one for each argument.
  CheckedLaunch(KernelCode& code, const Range& range, std::span<const std::byte> block,
                std::span<const device::GlobalBinding> globals,
                std::span<const uint64_t> local_sizes);
  ~CheckedLaunch();

  // To launch with, in place of the one that was given.
  std::span<std::byte> block();

  // Once the kernel has ended: writes each fault that it has not had before to standard error, and
  // tells the context's callback.
  void report(const Context* context);

 private:
  class State;

  std::unique_ptr<State> state_;
};

}  // namespace trefoil
