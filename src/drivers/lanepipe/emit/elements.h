#pragma once

#include "drivers/lanepipe/emit/builder.h"

namespace trefoil::lanepipe {

// One element of a vector, or a scalar. With no source, anything will do.
struct Element {
  Value* source = nullptr;
  int index = 0;

  bool operator==(const Element&) const = default;
};

using Elements = llvm::SmallVector<Element, 16>;

// A vector of those elements, by as few shuffles as it finds. They all have the same width.
Value* assemble(Builder& b, Elements elements);

}  // namespace trefoil::lanepipe
