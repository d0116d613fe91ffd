// Structs, unions and arrays as values: initializer lists and copies.

#include "random/generator.h"

namespace trefoil::random {
namespace {

struct Entry {
  Type type;
  size_t offset;
  Action<Value, const Item&> value;
};

// Zeros for what a list does not mention. In a union that is the first member.
void add_zeros(const Layout& layout, size_t offset, std::vector<Entry>& entries) {
  if (layout.is_record()) {
    for (const Layout::Member& member : layout.members) {
      add_zeros(*member.layout, offset + member.offset, entries);
      if (layout.kind == Layout::Kind::union_) break;
    }
    return;
  }
  for (int i = 0; i < layout.count; i++) {
    if (layout.element) {
      add_zeros(*layout.element, offset + i * layout.element->size, entries);
    } else {
      entries.push_back(
          {layout.type, offset + i * layout.type.size(), literal(layout.type, 0).value});
    }
  }
}

// Two copies may be the same bytes, but may not partly overlap.
Statement copy_between(const Location& to, const Location& from) {
  const Statement store = to.store(from.load_aggregate());
  return {store.text, [run = store.run, size = to.layout->size, to = to.address,
                       from = from.address](const Items& items) {
            for (const Item* item : items) {
              const Value a = to(*item), b = from(*item);
              if (a != b && a < b + size && b < a + size) throw Undefined();
            }
            run(items);
          }};
}

}  // namespace

// With no place it is a table's: all constants. Otherwise it is short, and ends in implied zeros.
Aggregate Generator::initializer(const LayoutPointer& whole, const Place* place) {
  std::vector<Entry> entries;
  int computed = place ? below(4) : 0;
  const size_t longest = place ? pick({1, 6, 12}) : 2000;
  const std::function<std::string(const Layout&, size_t)> list = [&](const Layout& layout,
                                                                     size_t offset) {
    if (layout.kind == Layout::Kind::union_) {
      const int member = below(layout.members.size());
      return concat("{.m", member, " = ", list(*layout.members[member].layout, offset), "}");
    }
    const bool has_parts = layout.is_record() || layout.element;
    const int count = layout.is_record() ? layout.members.size() : layout.count;
    std::string text;
    for (int i = 0; i < count; i++) {
      const char* comma = i == 0 ? "" : ", ";
      if (!has_parts) {
        const Expression value =
            computed-- > 0 ? expression(layout.type, *place, 0) : any_literal(layout.type);
        entries.push_back({layout.type, offset + i * layout.type.size(), value.value});
        text += comma + value.text;
        continue;
      }
      const Layout& part = layout.element ? *layout.element : *layout.members[i].layout;
      const size_t start = offset + (layout.element ? i * part.size : layout.members[i].offset);
      if (i > 0 && entries.size() >= longest) {
        add_zeros(part, start, entries);
      } else {
        text += comma + list(part, start);
      }
    }
    if (has_parts) return concat("{", text, "}");
    return layout.kind == Layout::Kind::vector ? concat("(", layout.name, ")(", text, ")") : text;
  };
  const std::string text = list(*whole, 0);
  return {text, [size = whole->size, entries](const Item& item) {
            Bytes bytes;
            bytes.resize(size, Bytes::State::undefined);
            for (const Entry& entry : entries) {
              bytes.store(entry.type, entry.offset, entry.value(item));
            }
            return bytes;
          }};
}

// A struct or a union with no pointers.
Aggregate Generator::aggregate(const LayoutPointer& layout, const Place& place, int depth) {
  return numbered(in_input(layout, literal(int_type, 0)).load_aggregate(), [&]() -> Aggregate {
    const int kind = below(8);
    if (kind < 4 && depth > 0) {
      if (const auto result = pure_call(*layout, place)) return *result;
    }
    if (kind == 0 && depth > 0) {
      const Expression test = condition(place, 0);
      const Aggregate a = aggregate(layout, place, 0), b = aggregate(layout, place, 0);
      return {concat("(", test.text, " ? ", a.text, " : ", b.text, ")"),
              [test = test.value, a = a.value, b = b.value](const Item& item) {
                return test(item) ? a(item) : b(item);
              }};
    }
    if (kind == 1) {
      const Aggregate list = initializer(layout, &place);
      return {concat("((", layout->name, ")", list.text, ")"), list.value};
    }
    if (const auto found = kind < 7 ? locate(layout, false, place) : std::nullopt) {
      return found->load_aggregate();
    }
    return in_input(layout, index_below(64, place)).load_aggregate();
  });
}

Statement Generator::copy(const Place& place) {
  std::optional<Location> to;
  if (long_record_ && !one_in(3)) to = locate(long_record_, true, place);
  if (!to && !records_.empty() && one_in(3)) to = locate(pick(records_), true, place);
  if (!to) to = find({true, &Layout::is_record}, place);
  if (!to) return assignment(place);
  if (to->layout->holds_pointers || !one_in(3)) {
    for (int tries = 0; tries < 3; tries++) {
      const std::optional<Location> from = locate(to->layout, false, place);
      if (from && (from->text != to->text || one_in(10))) return copy_between(*to, *from);
    }
    if (to->layout->holds_pointers) return pointer_store(place);
  }
  // By way of a variable, since the value may come from bytes that overlap the destination. Only a
  // call's result is sure to be apart.
  if (const auto result = pure_call(*to->layout, place)) return to->store(*result);
  const Aggregate value = aggregate(to->layout, place);
  Statement store = to->store(Aggregate{"t", value.value});
  store.text = braced(concat(to->layout->name, " t = ", value.text, ";\n", store.text)) + "\n";
  return store;
}

}  // namespace trefoil::random
