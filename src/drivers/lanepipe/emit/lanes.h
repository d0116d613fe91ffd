#pragma once

#include <memory>

#include "drivers/lanepipe/analysis/shape.h"
#include "drivers/lanepipe/emit/builder.h"

namespace trefoil::lanepipe {

// One row of a regular value.
struct Line {
  Value* first;
  Value* guard;    // The lanes follow the stride, at least modulo 2^32.
  Value* no_wrap;  // And above that.
};

struct Recipe;

// A scalar of NIR across a gang. It holds a single row unless it varies by row. The vectors of a
// regular value are mostly wanted only where a guess has failed, so they are made at each use: from
// the line if that is exact, and else from a recipe.
struct Lanes {
  Shape shape;
  llvm::SmallVector<Line, 1> lines;    // If it is regular.
  llvm::SmallVector<Value*, 2> parts;  // If it varies by lane, and nothing else gives them.
  std::shared_ptr<const Recipe> recipe;

  static Lanes uniform(Builder& b, Value* scalar);
  // From its exact lines.
  static Lanes from_firsts(Builder& b, const Shape& shape, const ValueList& firsts);
  // From a vector for each part of the rows that it has.
  static Lanes from_parts(Builder& b, const Shape& shape, llvm::ArrayRef<Value*> parts);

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

// A place for Lanes of one shape: LLVM variables, or each gang's own piece of carried memory.
class Variable {
 public:
  // `allocate` gets the type of each field, and gives a way to find its address.
  using Locator = std::function<Value*()>;
  Variable(Builder& b, const Shape& shape, Type* element,
           llvm::function_ref<Locator(Type*)> allocate);

  Lanes load(Builder& b) const;
  // `value` may have any shape that fits this one. Only a blended shape heeds the mask.
  void store(Builder& b, const Lanes& value, const Mask& mask = {}) const;
  // Tells LLVM that the old contents do not matter.
  void forget(Builder& b) const;

 private:
  struct Field {
    Type* type;
    Locator address;
  };

  Shape shape_;
  Type* narrow_ = nullptr;  // The element, if it is kept as wide as the masks that blend it.
  std::vector<Field> fields_;
};

}  // namespace trefoil::lanepipe
