#pragma once

#include "drivers/lanepipe/emit/lanes.h"

namespace trefoil::lanepipe {

// A place for Lanes of one shape: LLVM variables, or each gang's own piece of carried memory. With
// a layout it holds one value for each component, and else a single one.
class Variable {
 public:
  // `allocate` gets the type of each field, and gives a way to find its address.
  using Locator = std::function<Value*()>;
  Variable(Builder& b, const Shape& shape, const std::optional<Layout>& layout, Type* element,
           llvm::function_ref<Locator(Type*)> allocate);

  Components load(Builder& b) const;
  // The values may have any shape that fits this one. Only a blended shape heeds the mask.
  void store(Builder& b, llvm::ArrayRef<Lanes> values, const Mask& mask = {}) const;
  // Makes the contents zero, or else tells LLVM that they do not matter.
  void forget(Builder& b, bool as_zero) const;

 private:
  struct Field {
    Type* type;
    Locator address;

    void store(Builder& b, Value* value, Value* active = nullptr) const;
  };

  Value* widened(Builder& b, Value* part) const;

  Shape shape_;
  std::optional<Layout> layout_;
  Type* element_;
  bool widens_ = false;  // The element is kept as wide as the masks that blend it.
  std::vector<Field> fields_;
};

}  // namespace trefoil::lanepipe
