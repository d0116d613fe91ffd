#pragma once

// A table is so little memory that an access to it, at a different place in each lane, is best done
// on all of it at once: by permuting its vectors, or in private memory by blending them.

#include "drivers/lanepipe/analysis/shapes.h"
#include "drivers/lanepipe/instructions.h"

namespace trefoil::lanepipe {

// The address is `base + umin(offset, last)`, which is how mark_tables() leaves it.
struct Table {
  std::optional<nir_scalar> base;  // The same for the whole gang.
  nir_scalar offset;               // Of 32 bits, with the minimum taken.
  unsigned words;
};

// The largest table that the access is worth treating so. Zero if it is of the wrong kind.
unsigned most_table_bytes(const AccessInfo& access, const Variant& variant);

// Whether the value is sure to be a multiple of `bytes`, which is a power of two.
bool is_aligned(nir_scalar value, unsigned bytes, unsigned depth = 0);

std::optional<Table> table_of(const nir_instr* instruction, const Shapes& shapes);

}  // namespace trefoil::lanepipe
