// Pointers as values: stored, chosen at run time, compared and stepped.

#include "random/generator.h"

namespace trefoil::random {
namespace {

Expression as_pointer(const std::string& type, const Expression& pointer) {
  return {concat("((", type, ")", pointer.text, ")"), pointer.value};
}

bool is_pointer(const Layout& layout) { return layout.kind == Layout::Kind::pointer; }

}  // namespace

// A pointer type is made to suit some part of an object, so that it has at least that one value.
LayoutPointer Generator::define_pointer(bool to_pointers) {
  const Place place{.constant_indices = true};
  const Want want{to_pointers || !one_in(4),
                  [=](const Layout& layout) { return layout.holds_pointers == to_pointers; }};
  std::optional<Location> home = find(want, place);
  if (!home) return nullptr;
  if (!to_pointers && has(casts) && one_in(2)) {
    if (const auto other = view(*home, scalar_layout(integer_type()), place)) home = other;
  }
  if (!home->is_aligned()) {
    if (to_pointers) return nullptr;
    home = view(*home, scalar_layout(uchar_type), place);
  }
  Reach reach = home->reach;
  const size_t size = home->layout->size;
  reach.writable = want.writable;
  reach.before = to_pointers ? 0 : std::min(reach.before, size * pick({0, 0, 0, 1}));
  reach.after = to_pointers ? size : std::min(reach.after, size * pick({1, 1, 2, 3}));
  if (has(generics) && reach.space != Space::constant && !one_in(4)) reach.space = Space::generic;
  LayoutPointer layout = define(pointer_layout(new_name('P'), home->layout, reach));
  scope_.homes[layout->name] = as_pointer(layout->name, home->pointer());
  return layout;
}

void Generator::declare_pointers() {
  for (int count = pick({1, 1, 2}); count > 0; count--) {
    const LayoutPointer pointer = define_pointer(false);
    if (!pointer) continue;
    LayoutPointer holder = one_in(2) ? pointer : define_array(pointer, 2);
    if (one_in(3)) holder = define_record({scalar_layout(integer_type()), holder}, false);
    parameter_layouts_.push_back(holder->is_record() ? holder : pointer);
    const int kind = below(6);
    if (kind == 0) {
      declare_global(holder);
    } else if (kind == 1) {
      declare_local(holder, false);
    }
    if (kind > 1 || holder->is_record()) declare_private(holder, {});
  }
  // No function is given one of these, through which the address of its variable could outlive it.
  if (const LayoutPointer indirect = one_in(3) ? define_pointer(true) : nullptr) {
    declare_private(indirect, {});
  }
}

std::optional<Expression> Generator::pointer(const LayoutPointer& layout, const Place& where,
                                             int depth) {
  Place place = where;
  place.owns_shared = false;  // The pointer outlasts that.
  const int kind = below(6);
  if (kind < 2 && depth > 0) {
    const Expression test = condition(place, 0);
    const std::optional<Expression> a = pointer(layout, place, 0), b = pointer(layout, place, 0);
    if (!a || !b) return std::nullopt;
    return Expression{concat("(", test.text, " ? ", a->text, " : ", b->text, ")"),
                      [test = test.value, a = a->value, b = b->value](const Item& item) {
                        return test(item) ? a(item) : b(item);
                      }};
  }
  const Reach& reach = layout->reach;
  for (int tries = kind == 2 ? 0 : 4; tries > 0; tries--) {
    const std::optional<Location> target =
        locate(layout->element, reach.writable, place, reach.space);
    if (target && target->is_aligned() && target->reach.before >= reach.before &&
        target->reach.after >= reach.after) {
      return as_pointer(layout->name, target->pointer());
    }
  }
  const auto home = scope_.homes.find(layout->name);
  if (home == scope_.homes.end() || kind == 2) {
    if (const auto stored = locate(layout, false, place)) return stored->load();
  }
  if (home == scope_.homes.end()) return std::nullopt;
  return home->second;
}

Statement Generator::pointer_store(const Place& place) {
  const std::optional<Location> holder = find({true, is_pointer}, place);
  const std::optional<Expression> value = holder ? pointer(holder->layout, place) : std::nullopt;
  return value ? holder->store(*value) : assignment(place);
}

std::optional<Expression> Generator::pointer_test(const Place& place) {
  const std::optional<Location> holder = find({false, is_pointer}, place);
  if (!holder) return std::nullopt;
  const Expression a = holder->load();
  const Reach& reach = holder->layout->reach;
  if (reach.space == Space::generic && one_in(3)) {
    const int space = below(3);
    return Expression{
        concat("(to_", std::array{"private", "global", "local"}[space], "(", a.text, ") != 0)"),
        [space, a = a.value](const Item& item) -> Value {
          return item.group->machine.objects[object_of(a(item))].space == static_cast<Space>(space);
        }};
  }
  const std::optional<Expression> b = pointer(holder->layout, place, 0);
  if (!b) return std::nullopt;
  const int kind = below(3);
  if (kind == 0) return infix(a, named(comparisons, pick({"==", "!="})), ulong_type, *b);
  // Only addresses within one object have an order and a distance.
  const Operation operation = kind == 1 ? pick(comparisons) : named(wrapping_operators, "-");
  const LayoutPointer unit = one_in(2) ? holder->layout->element : scalar_layout(uchar_type);
  const std::string type = reach.pointer_to(unit->name);
  return Expression{infix(as_pointer(type, a), operation, ulong_type, as_pointer(type, *b)).text,
                    [operation, size = kind == 1 ? 1 : static_cast<int64_t>(unit->size),
                     a = a.value, b = b->value](const Item& item) -> Value {
                      const Value first = a(item), second = b(item);
                      const int64_t result = operation(ulong_type, first, second);
                      if (object_of(first) != object_of(second) || result % size != 0) {
                        throw Undefined();
                      }
                      return result / size;
                    }};
}

// A loop that reads or writes a run of integers, by a pointer that moves or by an index.
Statement Generator::sweep(const Place& place) {
  const bool writes = one_in(2);
  const std::optional<Location> first = locate_scalar(writes, place);
  if (!first || !first->is_aligned() || first->layout->type.is_float) return assignment(place);
  const Type type = first->layout->type;
  const int most = 1 + below(std::min<size_t>(first->reach.after / type.size(), 12));
  const Expression count = one_in(2) ? literal(int_type, most) : index_below(most + 1, place);
  const int form = below(3);
  const bool backwards = form == 2;
  const char* const heads[] = {"for (int j = 0; j < n; j++) ", "for (; p < end; p++) ",
                               "while (end != p) "};
  const char* const element = std::array{"p[j]", "*p", "*--end"}[form];
  const std::string pointer = first->reach.pointer_to(type.name()), sum = concat("v", digest);
  const std::string step = writes ? concat(element, " = ", sum, " += 77;")
                                  : concat(sum, " = ", sum, " * 31 + (uint)", element, ";");
  return for_each_item(braced(concat("int n = ", count.text, ";\n", pointer, " p = &", first->text,
                                     ";\n", pointer, " end = p + n;\n", heads[form], step)),
                       [=, at = first->address, count = count.value](Item& item) {
                         const Value start = at(item), length = count(item);
                         for (Value i = 0; i < length; i++) {
                           const Value address =
                               start + (backwards ? length - 1 - i : i) * type.size();
                           if (writes) {
                             item.variables[digest] = uint_type.wrap(item.variables[digest] + 77);
                             item.store(type, address, item.variables[digest]);
                           } else {
                             item.mix(item.load(type, address));
                           }
                         }
                       });
}

}  // namespace trefoil::random
