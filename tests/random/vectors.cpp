// Vector expressions, swizzles, and stores of whole vectors and of their parts.

#include <algorithm>
#include <numeric>

#include "random/generator.h"

namespace trefoil::random {
namespace {

Vector splat(Type type, int count, const Expression& scalar) {
  return {concat("((", type.name(), count, ")(", scalar.text, "))"),
          [scalar = scalar.value](const Item& item) {
            Lanes lanes;
            lanes.fill(scalar(item));
            return lanes;
          }};
}

Vector each_lane(std::string text, int count, const Vector& a, const Vector& b,
                 const std::function<Value(Value, Value)>& operation) {
  return {std::move(text), [count, operation, a = a.value, b = b.value](const Item& item) {
            Lanes lanes = a(item);
            const Lanes others = b(item);
            for (int i = 0; i < count; i++) lanes[i] = operation(lanes[i], others[i]);
            return lanes;
          }};
}

Vector converted(Type to, Type from, int count, const Vector& value) {
  const char* suffix = from.is_float && !to.is_float ? "_sat(" : "(";
  return {concat("convert_", to.name(), count, suffix, value.text, ")"),
          [=, value = value.value](const Item& item) {
            Lanes lanes = value(item);
            for (int i = 0; i < count; i++) lanes[i] = convert_value(to, from, lanes[i]);
            return lanes;
          }};
}

// Each lane of a comparison has all its bits set, or none.
Vector compared(Operation comparison, Type type, int count, const Vector& a, const Vector& b) {
  return each_lane(concat("(", a.text, " ", comparison.name, " ", b.text, ")"), count, a, b,
                   [=](Value x, Value y) { return -comparison(type, x, y); });
}

bool has_room(const std::optional<Location>& first, int count) {
  return first && first->is_aligned() && first->reach.after >= count * first->layout->size;
}

}  // namespace

Generator::Swizzle Generator::swizzle(int from, int count, bool distinct) {
  Swizzle chosen;
  if (count == (from + 1) / 2 && !one_in(3)) {
    // The other halves of a 3-vector have its fourth lane, which is undefined.
    const int kind = below(from == 3 ? 2 : 4);
    const int first[] = {0, 0, count, 1}, step[] = {1, 2, 1, 2};
    for (int i = 0; i < count; i++) chosen.lanes.push_back(first[kind] + i * step[kind]);
    chosen.text = std::array{".lo", ".even", ".hi", ".odd"}[kind];
    return chosen;
  }
  const bool by_letter = from <= 4 && count <= 4 && one_in(2);
  chosen.text = by_letter ? "." : ".s";
  while (std::ssize(chosen.lanes) < count) {
    const int lane = below(from);
    if (distinct && std::ranges::count(chosen.lanes, lane) > 0) continue;
    chosen.lanes.push_back(lane);
    chosen.text += (by_letter ? "xyzw" : "0123456789abcdef")[lane];
  }
  return chosen;
}

Vector Generator::vector_leaf(Type type, int count, const Place& place) {
  const LayoutPointer layout = vector_layout(type, count);
  const int kind = below(8);
  if (kind == 0) return splat(type, count, expression(type, place, 0));
  if (kind < 3) {
    const std::optional<Location> first = locate(scalar_layout(type), false, place);
    if (has_room(first, count)) {
      return {concat("vload", count, "(0, ", first->pointer().text, ")"),
              [type, count, at = first->address](const Item& item) {
                return load_lanes(item, type, count, at(item));
              }};
    }
  }
  if (const auto found = locate(layout, false, place)) return found->load_vector();
  if (type.is_float || one_in(2)) return joined(type, count, place, 0);
  return in_input(layout, index_below(64, place)).load_vector();
}

// A vector literal, of scalars and of shorter vectors.
Vector Generator::joined(Type type, int count, const Place& place, int depth) {
  std::string text;
  std::vector<std::pair<Action<Lanes, const Item&>, int>> parts;
  for (int left = count; left > 0; left -= parts.back().second) {
    int length = depth > 0 ? pick({1, 1, 2, 3, 4, 8}) : 1;
    if (length > left || length == count) length = 1;
    Vector part;
    if (length > 1) {
      part = vector(type, length, place, depth - 1);
    } else {
      const Expression scalar = parts.size() < 3 ? expression(type, place, 0) : any_literal(type);
      part = {scalar.text, splat(type, 1, scalar).value};
    }
    text += concat(text.empty() ? "" : ", ", part.text);
    parts.emplace_back(part.value, length);
  }
  return {concat("((", type.name(), count, ")(", text, "))"), [parts](const Item& item) {
            Lanes lanes{};
            Value* next = lanes.data();
            for (const auto& [part, length] : parts) {
              next = std::copy_n(part(item).data(), length, next);
            }
            return lanes;
          }};
}

Vector Generator::lane_by_lane(Type type, int count, const Place& place, int depth) {
  const int kind = below(6);
  // Unsigned arithmetic wraps, and the functions that give an unsigned result are converted back.
  const bool is_function = kind == 0 && count <= 4;
  const Type within = type.is_float || is_function || kind == 1 ? type : Type{type.bits, false};
  const Vector a = vector(within, count, place, depth - 1), b = vector(within, count, place, 0);
  if (kind == 1) {
    const Vector mask = compared(pick(comparisons), type, count, a, b);
    const Vector other = vector(type, count, place, 0);
    return {one_in(2) ? concat("select(", other.text, ", ", a.text, ", ", mask.text, ")")
                      : concat("(", mask.text, " ? ", a.text, " : ", other.text, ")"),
            [count, mask = mask.value, a = a.value, other = other.value](const Item& item) {
              Lanes lanes = other(item);
              const Lanes taken = mask(item), values = a(item);
              for (int i = 0; i < count; i++) lanes[i] = taken[i] ? values[i] : lanes[i];
              return lanes;
            }};
  }
  Operation operation;
  if (is_function) {
    operation = pick(type.is_float ? binary_float_functions : binary_functions);
  } else {
    operation =
        type.is_float ? float_operator(type) : pick(kind == 2 ? shifts : wrapping_operators);
  }
  const std::string text = is_function ? concat(operation.name, "(", a.text, ", ", b.text, ")")
                                       : concat(a.text, " ", operation.name, " ", b.text);
  return each_lane(concat("as_", type.name(), count, "(", text, ")"), count, a, b,
                   [=](Value x, Value y) { return type.wrap(operation(within, x, y)); });
}

Vector Generator::reinterpreted(Type type, int count, const Place& place, int depth) {
  Type from = any_type();
  int from_count = count * type.bits / from.bits;
  if (count == 3 || from_count < 2 || from_count > 16) {
    from = {type.bits, !type.is_signed};
    from_count = count;
  }
  const Vector value = vector(from, from_count, place, depth - 1);
  return {concat("as_", type.name(), count, "(", value.text, ")"),
          [=, value = value.value](const Item& item) {
            Lanes lanes = value(item);
            Bytes bytes;
            bytes.resize(count * type.size(), Bytes::State::undefined);
            for (int i = 0; i < from_count; i++) bytes.store(from, i * from.size(), lanes[i]);
            for (int i = 0; i < count; i++) lanes[i] = bytes.load(type, i * type.size());
            return lanes;
          }};
}

Vector Generator::vector(Type type, int count, const Place& place, int depth) {
  return numbered(splat(type, count, literal(type, 0)), [&]() -> Vector {
    const int kind = depth > 0 ? below(9) : 0;
    if (kind < 2) return vector_leaf(type, count, place);
    if (kind == 2) return joined(type, count, place, depth);
    if (kind == 3) return reinterpreted(type, count, place, depth);
    if (kind == 4 && count <= 4) {
      const Type from = any_type();
      return converted(type, from, count, vector(from, count, place, depth - 1));
    }
    if (kind < 7) {
      const int from = count != 3 && count < 16 && one_in(2) ? 2 * count : lane_count();
      const Vector whole = vector(type, from, place, depth - 1);
      const Swizzle chosen = swizzle(from, count, false);
      return {whole.text + chosen.text, [chosen, whole = whole.value](const Item& item) {
                const Lanes all = whole(item);
                Lanes lanes{};
                for (size_t i = 0; i < chosen.lanes.size(); i++) lanes[i] = all[chosen.lanes[i]];
                return lanes;
              }};
    }
    return lane_by_lane(type, count, place, depth);
  });
}

Expression Generator::lane_of_vector(Type type, const Place& place, int depth) {
  const Want any{false, [](const Layout& layout) { return layout.kind == Layout::Kind::vector; }};
  if (const auto whole = one_in(2) ? find(any, place) : std::nullopt) {
    const Type from = whole->layout->type;
    const Swizzle chosen = swizzle(whole->layout->count, 1, false);
    const Location lane =
        whole->moved(whole->text + chosen.text, scalar_layout(from), chosen.lanes[0] * from.size());
    return convert(type, from, lane.load());
  }
  const int count = pick({2, 3, 4, 4, 8});
  const Vector whole = vector(type, count, place, std::min(depth, 1));
  if (!type.is_float && one_in(5)) {
    const Vector other = vector(type, count, place, 0);
    const Vector mask = compared(pick(comparisons), type, count, whole, other);
    const bool needs_all = one_in(2);
    return cast(type, {concat(needs_all ? "all" : "any", mask.text),
                       [count, needs_all, mask = mask.value](const Item& item) -> Value {
                         const auto set = std::ranges::count(
                             std::span<const Value>(mask(item).data(), count), ~Value{0});
                         return needs_all ? set == count : set > 0;
                       }});
  }
  const Swizzle chosen = swizzle(count, 1, false);
  return {whole.text + chosen.text, [lane = chosen.lanes[0], whole = whole.value](
                                        const Item& item) { return whole(item)[lane]; }};
}

// Clang loads the whole vector and stores it again, so a lane that was partly undefined is then
// wholly so.
Statement Generator::swizzle_store(const Location& whole, const Place& place) {
  const Type type = whole.layout->type;
  const int from = whole.layout->count;
  int count = pick({1, 1, 2, 3, 4, (from + 1) / 2, (from + 1) / 2});
  if (count > from) count = 1;
  const Swizzle chosen = swizzle(from, count, true);
  Vector value;
  if (count == 1) {
    const Expression scalar = expression(type, place, 1);
    value = {scalar.text, splat(type, 1, scalar).value};
  } else {
    value = vector(type, count, place, 1);
  }
  return for_each_item(concat(whole.text, chosen.text, " = ", value.text, ";"),
                       [=, at = whole.address, value = value.value](Item& item) {
                         const Value start = at(item);
                         const Lanes lanes = value(item);
                         const size_t size = type.size();
                         for (int i = 0; i < from; i++) {
                           const bool known =
                               item.read(start + i * size, size).all(Bytes::State::known, 0, size);
                           if (!known) item.forget(start + i * size, size);
                         }
                         if (from == 3) item.forget(start + 3 * size, size);
                         for (int i = 0; i < count; i++) {
                           item.store(type, start + chosen.lanes[i] * size, lanes[i]);
                         }
                       });
}

Statement Generator::vector_store(const Place& place) {
  if (one_in(5)) {
    const int count = pick({2, 3, 3, 4, 8});
    const std::optional<Location> first = locate_scalar(true, place);
    if (has_room(first, count)) {
      const Type type = first->layout->type;
      const Vector value = vector(type, count, place, 1);
      return for_each_item(
          concat("vstore", count, "(", value.text, ", 0, ", first->pointer().text, ");"),
          [type, count, at = first->address, value = value.value](Item& item) {
            store_lanes(item, type, count, at(item), value(item));
          });
    }
  }
  const Want any{true, [](const Layout& layout) { return layout.kind == Layout::Kind::vector; }};
  std::optional<Location> whole = find(any, place);
  if (whole && has(casts) && one_in(2)) {
    // A shorter vector, within it or beside it.
    const auto part = view(*whole, vector_layout(whole->layout->type, pick({2, 2, 3, 4})), place);
    if (part) whole = part;
  }
  if (!whole || one_in(5)) whole = locate(any_vector(), true, place);
  if (!whole) return assignment(place);
  if (one_in(3)) return swizzle_store(*whole, place);
  return whole->store(vector(whole->layout->type, whole->layout->count, place, pick({0, 1, 1, 2})));
}

}  // namespace trefoil::random
