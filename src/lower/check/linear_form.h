#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "nir/access.h"

namespace trefoil::lower {

// An address or an offset as a sum of multiples of values. An offset in an object counts as it was
// before it was cut to 32 bits, so that a huge index does not seem to be a small one.
struct LinearForm {
  struct Term {
    nir_scalar value;
    int64_t factor;

    bool operator==(const Term& other) const {
      return nir_scalar_equal(value, other.value) && factor == other.factor;
    }
  };

  explicit LinearForm(nir_def* value);

  std::vector<Term> terms;  // One of 32 bits is signed.
  int64_t constant = 0;

 private:
  void add(nir_scalar value, uint64_t factor, unsigned depth);
};

// How far the second begins after the first, if they are of one kind, at one place in the source,
// and a known distance apart.
std::optional<int64_t> distance_between(const MemoryAccess& first, const MemoryAccess& second);

}  // namespace trefoil::lower
