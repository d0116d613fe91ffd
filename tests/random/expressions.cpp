// Integer expressions and conditions.

#include "random/generator.h"

namespace trefoil::random {

// A constant that no compiler can see.
Expression Generator::known_late(int value) const {
  return {concat("(small + ", value - kernel_.scalars.small, ")"), literal(int_type, value).value};
}

// An int within 400 of zero.
Expression Generator::small_number(const Place& place) {
  const int axis = below(kernel_.geometry.global.size());
  if (!place.loops.empty() && (!place.uniform || place.converged) && one_in(3)) {
    const int loop = pick(place.loops);
    return {concat("i", loop), [=](const Item& item) -> Value { return item.loop_counters[loop]; }};
  }
  switch (below(place.uniform ? 2 : 8)) {
    case 0: return {"small", literal(int_type, kernel_.scalars.small).value};
    case 1:
      return {concat("(int)get_group_id(", axis, ")"),
              [=](const Item& item) { return item.group_id[axis]; }};
    case 2:
      return {concat("(int)get_local_id(", axis, ")"),
              [=](const Item& item) { return item.local_id[axis]; }};
    case 3: return {"lane", [](const Item& item) -> Value { return item.lane; }};
    case 4: return {"id", [](const Item& item) -> Value { return item.id; }};
    default:
      return {std::string(1, "xyz"[axis]),
              [=](const Item& item) { return int_type.wrap(item.global_id[axis]); }};
  }
}

// Signed arithmetic that cannot overflow: an int within 16,000 of zero.
Expression Generator::affine(const Place& place) {
  const Operation add = named(wrapping_operators, "+"), multiply = named(wrapping_operators, "*");
  Expression sum = small_number(place);
  if (!one_in(2)) {
    const Expression stride =
        one_in(6) ? Expression{"small", literal(int_type, kernel_.scalars.small).value}
                  : literal(int_type, pick({2, 2, 3, 4, 4, 5, 8, 16, -1, -2}));
    sum = infix(sum, multiply, int_type, stride);
  }
  if (one_in(3)) sum = infix(sum, add, int_type, small_number(place));
  if (!place.uniform && one_in(4)) {
    const Expression row{"y * w", [width = kernel_.scalars.width](const Item& item) {
                           return item.global_id[1] * width;
                         }};
    sum = infix(row, add, int_type, sum);
  }
  return one_in(2) ? sum : infix(sum, add, int_type, literal(int_type, below(300) - 40));
}

Expression Generator::index_below(int limit, const Place& place) {
  if (one_in(3)) return literal(int_type, below(limit));
  const Expression number = one_in(2) ? affine(place) : expression(uint_type, place, 0);
  return cast(int_type, infix(cast(uint_type, number), named(divisions, "%"), uint_type,
                              literal(uint_type, limit)));
}

Expression Generator::leaf(Type type, const Place& place) {
  switch (below(8)) {
    case 0:
    case 1: return any_literal(type);
    case 2: return cast(type, affine(place));
    case 3:
      if (place.uniform) break;
      return cast(type, {"get_global_id(0)", [](const Item& item) { return item.global_id[0]; }});
  }
  const int i = below(place.uniform ? uniform_variable_count : variable_count);
  return convert(type, variable_types_[i], variable(i));
}

Expression Generator::arithmetic(Type type, const Place& place, int depth) {
  const Expression a = expression(type, place, depth - 1);
  const Type wrapping{std::max(type.bits, 32), false};
  const int kind = below(10);
  if (kind == 0) {
    // A lane that does not take the division may have a divisor of zero.
    const Expression b = leaf(type, place), first = leaf(type, place);
    const Operation operation = pick(divisions);
    return apply(concat("(", b.text, " > 0 ? ", first.text, " ", operation.name, " ", b.text, " : ",
                        first.text, ")"),
                 operation, type, first, b);
  }
  if (kind == 1) {
    const Operation operation = pick(divisions);
    return infix(a, operation, type, literal(type, pick({2, 3, 7, 16, 100})));
  }
  if (kind == 2) {
    const Expression count = index_below(type.bits, place);
    if (one_in(2)) return infix(a, named(shifts, ">>"), type, count);
    return infix(cast(wrapping, a), named(shifts, "<<"), wrapping, count);
  }
  const Expression b = expression(type, place, depth - 1);
  return infix(cast(wrapping, a), pick(wrapping_operators), wrapping, cast(wrapping, b));
}

Expression Generator::built_in(Type type, const Place& place, int depth) {
  const int kind = below(5);
  const Type from = kind == 0 ? integer_type() : type;
  const Expression a = expression(from, place, depth - 1);
  if (kind == 0) {
    return {concat("convert_", type.name(), "_sat(", a.text, ")"),
            [=, a = a.value](const Item& item) { return type.saturate(from.widen(a(item))); }};
  }
  if (kind == 1) {
    const Operation function = pick(unary_functions);
    return apply(concat(function.name, "(", a.text, ")"), function, type, a, literal(type, 0));
  }
  const Expression b = expression(type, place, depth - 1);
  const Operation function = pick(binary_functions);
  return apply(concat(function.name, "(", a.text, ", ", b.text, ")"), function, type, a, b);
}

Expression Generator::choice(Type type, const Place& place, int depth) {
  // A choice between zeros and ones may become a conversion of its condition.
  const bool of_units = type.is_float && !one_in(3);
  const auto side = [&] {
    return of_units ? zero_or_one(type) : expression(type, place, depth - 1);
  };
  const Expression test = condition(place, depth - 1), a = side(), b = side();
  return {concat("(", test.text, " ? ", a.text, " : ", b.text, ")"),
          [test = test.value, a = a.value, b = b.value](const Item& item) {
            return test(item) ? a(item) : b(item);
          }};
}

Expression Generator::expression(Type type, const Place& place, int depth) {
  return numbered(literal(type, type.is_float ? type.round(1) : 1), [&]() -> Expression {
    if (type.is_float) return float_expression(type, place, depth);
    if (depth <= 0) return leaf(type, place);
    if (has(floats) && one_in(4)) return float_to_integer(type, place, depth);
    if (has(vectors) && one_in(8)) return lane_of_vector(type, place, depth);
    switch (below(11)) {
      case 0: return leaf(type, place);
      case 1: return cast(type, expression(integer_type(), place, depth - 1));
      case 2: return cast(type, built_in(type, place, depth));
      case 3: return cast(type, choice(type, place, depth));
      case 4:
      case 5:
      case 6:
      case 7: return load(type, place, depth - 1);
      default: return cast(type, arithmetic(type, place, depth));
    }
  });
}

Expression Generator::condition(const Place& place, int depth) {
  return numbered(literal(int_type, 1), [&]() -> Expression {
    const Operation comparison = pick(comparisons);
    const int kind = below(depth > 0 ? 7 : 6);
    if (kind < 2) {  // Cuts through some vectors, and leaves others whole.
      const Expression number = small_number(place);
      return infix(number, comparison, int_type, literal(int_type, below(pick({4, 20, 70}))));
    }
    if (kind < 4) {
      const Expression number = expression(uint_type, place, depth);
      const Expression low_bits = infix(number, named(wrapping_operators, "&"), uint_type,
                                        literal(uint_type, pick({1, 3, 8, 15})));
      return infix(low_bits, named(comparisons, pick({"==", "!="})), uint_type,
                   literal(uint_type, 0));
    }
    if (kind < 6) {
      const Type type = any_type();
      const Expression sides[] = {expression(type, place, depth), expression(type, place, 0)};
      return infix(sides[0], comparison, type, sides[1]);
    }
    const Expression sides[] = {condition(place, depth - 1), condition(place, depth - 1)};
    return infix(sides[0],
                 one_in(2) ? Operation{"&&", [](Type, Wide a, Wide b) -> Value { return a && b; }}
                           : Operation{"||", [](Type, Wide a, Wide b) -> Value { return a || b; }},
                 int_type, sides[1]);
  });
}

}  // namespace trefoil::random
