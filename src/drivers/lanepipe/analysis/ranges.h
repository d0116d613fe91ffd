#pragma once

#include "drivers/lanepipe/analysis/shapes.h"

namespace trefoil::lanepipe {

// Of a value taken as signed. The default stands for any, and no other reaches beyond an int.
struct Range {
  int64_t low = INT64_MIN;
  int64_t high = INT64_MAX;

  bool is_known() const { return low != INT64_MIN; }
  bool is_natural() const { return low >= 0; }

  bool operator==(const Range&) const = default;
};

Range either(Range one, Range other);
// Of an operation on known ranges, were it never to wrap. One with a single operand ignores `y`.
Range range_of(nir_op operation, Range x, Range y, unsigned bits);

// What each integer of 32 or 64 bits can be, in any work-item that computes it.
class Ranges {
 public:
  Ranges(nir_function_impl* function, const Variant& variant);

  Range operator[](nir_scalar value) const { return ranges_[index_(value)]; }

 private:
  Range find(nir_scalar value) const;
  Range of_id(nir_scalar value) const;
  Range of_phi(nir_phi_instr* phi) const;
  Range of_next_turn(nir_scalar next, nir_phi_instr* phi, Range start) const;
  int64_t bound_on(nir_scalar next, nir_phi_instr* phi) const;
  Range invariant(nir_scalar value) const;
  Range of_arithmetic(nir_scalar value) const;

  const Variant& variant_;
  ScalarIndex index_;
  std::vector<Range> ranges_;
};

}  // namespace trefoil::lanepipe
