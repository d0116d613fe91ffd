#pragma once

#include <bit>
#include <optional>
#include <string>

#include "drivers/lanepipe/analysis/packs.h"
#include "drivers/lanepipe/analysis/shapes.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/DenseMap.h"

namespace trefoil::lanepipe {

// How some scalars of a gang lie in registers: each holds `items` work-items, taken row by row,
// with all `components` of a work-item side by side.
struct Layout {
  unsigned components = 1;
  unsigned items = 1;
  unsigned width = 1;  // The work-items of a row, or one if they all have the same values.
  unsigned rows = 1;

  // Three components take the room of four.
  unsigned stride() const { return std::bit_ceil(components); }
  unsigned registers() const { return rows * width / items; }
};

// The layout of every value of one function, for one gang. A value that has none here lies alone:
// in a vector for each part, or in a scalar for each row.
class Layouts {
 public:
  // Takes those of `packs` that the gang's shapes allow, family by family where that pays.
  Layouts(const Shapes& shapes, const Packs& packs);

  const Pack* pack_of(nir_scalar value) const;
  // The pack that an instruction makes or stores.
  const Pack* pack_of(const nir_instr* instruction) const { return packs_.lookup(instruction); }
  // Those that share the value's registers, itself included.
  Scalars members(nir_scalar value) const;
  std::optional<Layout> of(nir_scalar value) const;
  Layout of(const Pack& pack) const;
  bool gains_by_packs() const { return gains_; }

 private:
  bool allows(const Pack& pack) const;
  void set(const Pack& pack, bool packed);
  void choose(llvm::ArrayRef<const Pack*> family);

  const Shapes& shapes_;
  llvm::DenseMap<const nir_instr*, const Pack*> packs_;
  bool gains_ = false;
};

// The width of the widest operand or result, with booleans as wide as the gang's.
unsigned widest_bits(nir_scalar value, const Gang& gang);

}  // namespace trefoil::lanepipe
