#pragma once

#include "random/code.h"

namespace trefoil::random {

// An lvalue, with what is sure to hold for its address in every work-item.
struct Location {
  std::string text;
  LayoutPointer layout;
  Reach reach;
  size_t modulus, residue;  // The address modulo a power of two.
  Action<Value, const Item&> address;
  bool fixed = false;  // Prefers constant indices, so that the object may live in registers.

  // A member of a packed struct may not be, and then no pointer to it may be used.
  bool is_aligned() const { return (modulus | residue) % layout->alignment == 0; }
  Expression pointer() const { return {"(&" + text + ")", address}; }

  Location moved(std::string new_text, const LayoutPointer& new_layout, ptrdiff_t bytes) const;
  Location member(size_t number) const;
  // `base` is an array or a pointer that starts here, and the index is from `low` to `high`.
  Location indexed(const std::string& base, const LayoutPointer& element, const Expression& index,
                   int low, int high) const;
  Location element(int index) const;
  Location target() const;  // Of a pointer.

  Expression load() const;  // A scalar or a pointer.
  Vector load_vector() const;
  Aggregate load_aggregate() const;
  Statement store(const Expression& value) const;
  Statement store(const Vector& value) const;
  Statement store(const Aggregate& value) const;
};

Lanes load_lanes(const Item& item, Type type, int count, Value address);
void store_lanes(Item& item, Type type, int count, Value address, const Lanes& lanes);

}  // namespace trefoil::random
