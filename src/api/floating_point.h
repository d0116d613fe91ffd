#pragma once

#include <cfenv>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace trefoil {

// Gives this thread the default floating-point state, and afterwards the one it had, flags
// included. Constant folding and pixel conversion depend on the state, new threads inherit it, and
// an application may have turned on traps.
class DefaultFloatingPoint {
 public:
  DefaultFloatingPoint(const DefaultFloatingPoint&) = delete;
  DefaultFloatingPoint& operator=(const DefaultFloatingPoint&) = delete;

#ifdef __x86_64__
  // Saving the whole state includes the x87's and takes longer than most calls, so it is done only
  // for a caller that has changed a mode.
  DefaultFloatingPoint() : status_(_mm_getcsr()) {
    if (has_default_modes()) return;
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloatingPoint() {
    if (!has_default_modes()) std::fesetenv(&saved_);
    if (_mm_getcsr() != status_) _mm_setcsr(status_);
  }

 private:
  bool has_default_modes() const { return (status_ & ~_MM_EXCEPT_MASK) == _MM_MASK_MASK; }

  unsigned status_;
#else
  DefaultFloatingPoint() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloatingPoint() { std::fesetenv(&saved_); }

 private:
#endif
  std::fenv_t saved_{};
};

}  // namespace trefoil
