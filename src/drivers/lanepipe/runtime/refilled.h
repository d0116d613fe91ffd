#pragma once

#include <exception>

#include "drivers/lanepipe/runtime/flat.h"

namespace trefoil::lanepipe {

// One thread's work on a launch whose code refills its lanes. Each call of that code ends with its
// slowest work-item alone in the gang, so a call goes on for as long as the claims adjoin in a row.
class RefilledRun {
 public:
  RefilledRun(Claims& claims, const Tiling& tiling) : claims_(claims), tiling_(tiling) {}

  void run(const Code& code, Frame frame);

 private:
  // Tries to make the call `wanted` work-items long, and returns its length. Once that has fallen
  // short it grows no more.
  uint32_t lengthen(uint32_t wanted) noexcept;
  bool has_tiles();
  void take_tiles();

  Claims& claims_;
  const Tiling& tiling_;
  Interval claimed_{};  // Tiles that no call has taken.
  Interval items_{};    // Of the current call.
  uint64_t next_tile_ = 0;
  std::exception_ptr failure_;  // It must not pass through the generated code.
};

}  // namespace trefoil::lanepipe
