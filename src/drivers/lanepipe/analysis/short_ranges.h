#pragma once

#include <vector>

#include "drivers/lanepipe/analysis/ranges.h"

namespace trefoil::lanepipe {

bool fits_short(Range range);
bool fits_unsigned_short(Range range);
// Whether the value is a byte or a short that was widened to an int.
bool is_promoted(nir_scalar value);

// The ranges of the ints that are made of bytes, shorts and constants alone, and that fit 16 bits
// with or without a sign. Unlike Ranges it follows sums through loops, turn by turn. The code must
// be scalar.
class ShortRanges {
 public:
  explicit ShortRanges(nir_function_impl* function);

  Range operator[](nir_scalar value) const;

 private:
  void visit(exec_list* list);
  void visit(nir_loop* loop);
  Range find(nir_instr* instruction) const;
  Range of_arithmetic(nir_scalar value) const;

  std::vector<Range> ranges_;
  std::vector<bool> from_bytes_;
  int64_t budget_;
};

}  // namespace trefoil::lanepipe
