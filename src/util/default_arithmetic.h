#pragma once

#include <cfenv>
#include <cstdint>

#if defined(__x86_64__) || defined(__aarch64__)
#include <fpu_control.h>
#endif
#ifdef __x86_64__
#include <pmmintrin.h>
#endif

namespace trefoil {

// Gives this thread the default floating-point state, and afterwards the one it had. Kernels,
// constant folding, pixel conversion and printf depend on the state, new threads inherit it, and an
// application may have turned on traps.
class DefaultArithmetic {
 public:
  DefaultArithmetic(const DefaultArithmetic&) = delete;
  DefaultArithmetic& operator=(const DefaultArithmetic&) = delete;

  // For the rest of this object's life, float and double denormals count as zero.
  void flush_denormals() const {
#if defined(__x86_64__)
    _mm_setcsr(_mm_getcsr() | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
#elif defined(__aarch64__)
    constexpr fpu_control_t flush_to_zero = 1U << 24;
    _FPU_SETCW(_FPU_DEFAULT | flush_to_zero);
#endif
  }

#ifdef __x86_64__
  // Saving the whole state takes longer than most calls, so it is done only for a caller that has
  // changed a mode of the x87, with which the driver does no arithmetic. Every program that Intel's
  // compilers link changes those of SSE.
  DefaultArithmetic() {
    if (!has_default_x87_) {
      std::fegetenv(&saved_);
      std::fesetenv(FE_DFL_ENV);
    } else if ((status_ & ~_MM_EXCEPT_MASK) != _MM_MASK_MASK) {
      _mm_setcsr(_MM_MASK_MASK | (status_ & _MM_EXCEPT_MASK));
    }
  }
  ~DefaultArithmetic() {
    if (!has_default_x87_) std::fesetenv(&saved_);
    if (_mm_getcsr() != status_) _mm_setcsr(status_);
  }

 private:
  // The C library takes its rounding mode from here.
  static fpu_control_t x87_modes() {
    fpu_control_t modes = 0;
    _FPU_GETCW(modes);
    return modes;
  }

  const unsigned status_ = _mm_getcsr();
  const bool has_default_x87_ = x87_modes() == _FPU_DEFAULT;
  std::fenv_t saved_{};
#elif defined(__aarch64__)
  // fesetenv() would leave the modes for halves and for not-a-number as they are. Writing either
  // register is slow.
  DefaultArithmetic() {
    if (saved_modes_ != _FPU_DEFAULT) _FPU_SETCW(_FPU_DEFAULT);
  }
  ~DefaultArithmetic() {
    if (modes() != saved_modes_) _FPU_SETCW(saved_modes_);
    if (status() != saved_status_) _FPU_SETFPSR(saved_status_);
  }

 private:
  static uint64_t modes() {
    uint64_t bits = 0;
    _FPU_GETCW(bits);
    return bits;
  }
  static uint64_t status() {
    uint64_t bits = 0;
    _FPU_GETFPSR(bits);
    return bits;
  }

  const uint64_t saved_modes_ = modes();
  const uint64_t saved_status_ = status();
#else
  DefaultArithmetic() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultArithmetic() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
#endif
};

}  // namespace trefoil
