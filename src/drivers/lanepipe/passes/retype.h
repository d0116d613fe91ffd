#pragma once

#include <span>
#include <vector>

#include "compiler/nir/nir_builder.h"

namespace trefoil::lanepipe {

// Moves a web of scalar phis and arithmetic to a narrower type.
class Retyping {
 public:
  Retyping(nir_function_impl* function, unsigned bits);
  Retyping(const Retyping&) = delete;
  Retyping& operator=(const Retyping&) = delete;
  virtual ~Retyping() = default;

 protected:
  // The values are in the order of the code. They are left with no uses.
  void retype(std::span<nir_def* const> values);
  // Any value in the narrow type, for remake().
  nir_def* narrow(nir_scalar value);

  // Converts a value that is not of the web.
  virtual nir_def* cut(nir_def* value) = 0;
  virtual nir_def* remake(nir_scalar arithmetic) = 0;
  // What the users of `old` get in its place.
  virtual nir_def* widen(nir_scalar old, nir_def* made) = 0;

  nir_builder* const b = &builder_;

 private:
  nir_builder builder_;
  unsigned bits_;
  std::vector<nir_def*> made_;
};

}  // namespace trefoil::lanepipe
