#include "random/location.h"

#include <numeric>

#include "util/concat.h"

namespace trefoil::random {
namespace {

// No access may stray onto a stored pointer, so one stays within its own part of such an object.
Location confined(Location part, const Layout& whole) {
  if (whole.holds_pointers) {
    part.reach.before = 0;
    part.reach.after = part.layout->size;
  }
  return part;
}

}  // namespace

Lanes load_lanes(const Item& item, Type type, int count, Value address) {
  Lanes lanes{};
  for (int i = 0; i < count; i++) lanes[i] = item.load(type, address + i * type.size());
  return lanes;
}

void store_lanes(Item& item, Type type, int count, Value address, const Lanes& lanes) {
  for (int i = 0; i < count; i++) item.store(type, address + i * type.size(), lanes[i]);
}

Location Location::moved(std::string new_text, const LayoutPointer& new_layout,
                         ptrdiff_t bytes) const {
  Location part = *this;
  part.text = std::move(new_text);
  part.layout = new_layout;
  part.reach.before += bytes;
  part.reach.after -= bytes;
  part.residue = (residue + bytes) % modulus;
  if (bytes != 0) {
    part.address = [bytes, start = address](const Item& item) { return start(item) + bytes; };
  }
  return part;
}

Location Location::member(size_t number) const {
  const Layout::Member& chosen = layout->members[number];
  return confined(moved(concat(text, ".m", number), chosen.layout, chosen.offset), *layout);
}

Location Location::indexed(const std::string& base, const LayoutPointer& element,
                           const Expression& index, int low, int high) const {
  const ptrdiff_t size = element->size;
  Location part = moved(concat(base, "[", index.text, "]"), element, low * size);
  if (low != high) {
    part.reach.after -= (high - low) * size;
    part.modulus = std::gcd(modulus, element->size);
    part.residue %= part.modulus;
    part.address = [size, start = address, index = index.value](const Item& item) {
      return start(item) + index(item) * size;
    };
  }
  return confined(part, *layout);
}

Location Location::element(int index) const {
  return indexed(text, layout->element, literal(int_type, index), index, index);
}

Location Location::target() const {
  return {concat("(*", text, ")"),
          layout->element,
          layout->reach,
          layout->element->alignment,
          0,
          load().value,
          fixed};
}

Expression Location::load() const {
  if (layout->kind == Layout::Kind::pointer) {
    return {text, [at = address](const Item& item) { return item.load_address(at(item)); }};
  }
  return {text, [type = layout->type, at = address](const Item& item) {
            return item.load(type, at(item));
          }};
}

Vector Location::load_vector() const {
  return {text, [layout = layout, at = address](const Item& item) {
            return load_lanes(item, layout->type, layout->count, at(item));
          }};
}

Aggregate Location::load_aggregate() const {
  return {text, [layout = layout, at = address](const Item& item) {
            return layout->without_padding(item.read(at(item), layout->size));
          }};
}

Statement Location::store(const Expression& value) const {
  return for_each_item(concat(text, " = ", value.text, ";"),
                       [layout = layout, at = address, value = value.value](Item& item) {
                         if (layout->kind == Layout::Kind::pointer) {
                           item.store_address(at(item), value(item));
                         } else {
                           item.store(layout->type, at(item), value(item));
                         }
                       });
}

Statement Location::store(const Vector& value) const {
  return for_each_item(concat(text, " = ", value.text, ";"),
                       [layout = layout, at = address, value = value.value](Item& item) {
                         const Value start = at(item);
                         const Lanes lanes = value(item);
                         item.forget(start, layout->size);
                         store_lanes(item, layout->type, layout->count, start, lanes);
                       });
}

Statement Location::store(const Aggregate& value) const {
  return for_each_item(
      concat(text, " = ", value.text, ";"),
      [at = address, value = value.value](Item& item) { item.write(at(item), value(item)); });
}

}  // namespace trefoil::random
