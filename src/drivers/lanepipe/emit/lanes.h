#pragma once

#include <memory>

#include "drivers/lanepipe/analysis/shape.h"
#include "drivers/lanepipe/emit/bundle.h"

namespace trefoil::lanepipe {

// One row of a regular value.
struct Line {
  Value* first;
  Value* guard;    // The lanes follow the stride, at least modulo 2^32.
  Value* no_wrap;  // And above that.
};

struct Lanes;
struct Recipe;

using Components = llvm::SmallVector<Lanes, 1>;

// A scalar of NIR across a gang. It holds a single row unless it varies by row. The vectors of a
// regular value are mostly wanted only where a guess has failed, so they are made at each use: from
// the line if that is exact, and else from a recipe. So are those of a value that lies in a bundle.
struct Lanes {
  Shape shape;
  llvm::SmallVector<Line, 1> lines;    // If it is regular.
  llvm::SmallVector<Value*, 2> parts;  // If it varies by lane, and nothing else gives them.
  std::shared_ptr<const Recipe> recipe;
  std::shared_ptr<const Bundle> bundle;
  unsigned component = 0;        // Of the bundle.
  bool has_own_scalars = false;  // Its lines do not come from the bundle.

  static Lanes uniform(Builder& b, Value* scalar);
  // From its exact lines.
  static Lanes from_firsts(Builder& b, const Shape& shape, const ValueList& firsts);
  // From a vector for each part of the rows that it has.
  static Lanes from_parts(Builder& b, const Shape& shape, llvm::ArrayRef<Value*> parts);
  static Components from_bundle(Builder& b, const Shape& shape, Bundle bundle,
                                bool booleans = false);

  const Line& line(unsigned row) const { return lines[lines.size() > 1 ? row : 0]; }
  Value* first(unsigned row = 0) const { return line(row).first; }
  Value* part(Builder& b, unsigned index) const;
  ValueList all_parts(Builder& b) const;
};

struct Recipe {
  nir_op operation;
  unsigned bits;
  llvm::SmallVector<Lanes, 3> operands;
  unsigned size = 1;  // In operations, with those of its operands' recipes.
  bool divides = false;

  Value* make(Builder& b, unsigned part) const;
};

inline unsigned rows_of(const Shape& shape, const Gang& gang) {
  return shape.has(by_row) ? gang.rows : 1;
}

}  // namespace trefoil::lanepipe
