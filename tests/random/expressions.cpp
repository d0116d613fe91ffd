#include <bit>

#include "random/generator.h"

// A function's arguments are evaluated in an order that depends on the compiler, so each random
// choice here has a statement, or an element of a braced list, to itself.

namespace trefoil::random {
namespace {

using Wide = __int128;

struct Operation {
  const char* name;
  Value (*apply)(Type, Wide, Wide);
};

constexpr Operation wrapping_operators[] = {
    {"+", [](Type, Wide a, Wide b) -> Value { return a + b; }},
    {"-", [](Type, Wide a, Wide b) -> Value { return a - b; }},
    {"*", [](Type, Wide a, Wide b) { return static_cast<Value>(a) * static_cast<Value>(b); }},
    {"&", [](Type, Wide a, Wide b) -> Value { return a & b; }},
    {"|", [](Type, Wide a, Wide b) -> Value { return a | b; }},
    {"^", [](Type, Wide a, Wide b) -> Value { return a ^ b; }},
};

constexpr Operation divisions[] = {
    {"/", [](Type, Wide a, Wide b) -> Value { return b > 0 ? a / b : a; }},
    {"%", [](Type, Wide a, Wide b) -> Value { return b > 0 ? a % b : a; }},
};

constexpr Operation comparisons[] = {
    {"<", [](Type, Wide a, Wide b) -> Value { return a < b; }},
    {">=", [](Type, Wide a, Wide b) -> Value { return a >= b; }},
    {">", [](Type, Wide a, Wide b) -> Value { return a > b; }},
    {"<=", [](Type, Wide a, Wide b) -> Value { return a <= b; }},
    {"==", [](Type, Wide a, Wide b) -> Value { return a == b; }},
    {"!=", [](Type, Wide a, Wide b) -> Value { return a != b; }},
};

Value bits_of(Type type, Wide value) { return Type{type.bits, false}.wrap(value); }

constexpr Operation binary_functions[] = {
    {"min", [](Type, Wide a, Wide b) -> Value { return std::min(a, b); }},
    {"max", [](Type, Wide a, Wide b) -> Value { return std::max(a, b); }},
    {"add_sat", [](Type type, Wide a, Wide b) { return type.saturate(a + b); }},
    {"sub_sat", [](Type type, Wide a, Wide b) { return type.saturate(a - b); }},
    {"abs_diff", [](Type, Wide a, Wide b) -> Value { return a > b ? a - b : b - a; }},
    {"hadd", [](Type, Wide a, Wide b) -> Value { return (a + b) >> 1; }},
    {"mul_hi",
     [](Type type, Wide a, Wide b) -> Value {
       return static_cast<__uint128_t>(a) * static_cast<__uint128_t>(b) >> type.bits;
     }},
    {"rotate",
     [](Type type, Wide a, Wide b) -> Value {
       const __uint128_t moved = __uint128_t{bits_of(type, a)} << (b & (type.bits - 1));
       return moved | moved >> type.bits;
     }},
};

constexpr Operation unary_functions[] = {
    {"abs", [](Type, Wide a, Wide) -> Value { return a < 0 ? -a : a; }},
    {"popcount", [](Type type, Wide a, Wide) -> Value { return std::popcount(bits_of(type, a)); }},
    {"clz",
     [](Type type, Wide a, Wide) -> Value { return type.bits - std::bit_width(bits_of(type, a)); }},
};

Expression apply(std::string text, Operation operation, Type type, const Expression& a,
                 const Expression& b) {
  return {std::move(text), [=, a = a.value, b = b.value](const Item& item) {
            return operation.apply(type, type.widen(a(item)), type.widen(b(item)));
          }};
}

Expression infix(const Expression& a, Operation operation, Type type, const Expression& b) {
  return apply(concat("(", a.text, " ", operation.name, " ", b.text, ")"), operation, type, a, b);
}

}  // namespace

Expression Generator::literal(Type type, Value value) {
  value = type.wrap(value);
  const auto small = static_cast<int64_t>(value);
  const bool is_small = small > -100'000 && small < 100'000;
  const std::string digits = is_small ? std::to_string(small) : concat(value, "UL");
  const bool is_int = type.bits == 32 && type.is_signed && is_small;
  return {is_int ? digits : concat("(", type.name(), ")", digits),
          [=](const Item&) { return value; }};
}

Expression Generator::cast(Type type, const Expression& from) {
  return {concat("(", type.name(), ")", from.text),
          [=, from = from.value](const Item& item) { return type.wrap(from(item)); }};
}

// An int within 400 of zero.
Expression Generator::small_number(Place place) {
  const int axis = below(geometry_.global.size());
  if (place.loops > 0 && (!place.uniform || place.converged) && one_in(3)) {
    const int loop = below(place.loops);
    return {concat("i", loop), [=](const Item& item) -> Value { return item.loop_counters[loop]; }};
  }
  switch (below(place.uniform ? 2 : 8)) {
    case 0: return {"small", literal(int_type, scalars_.small).value};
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
Expression Generator::affine(Place place) {
  const Operation add = wrapping_operators[0], multiply = wrapping_operators[2];
  Expression sum = small_number(place);
  if (!one_in(2)) {
    const Expression stride = one_in(6)
                                  ? Expression{"small", literal(int_type, scalars_.small).value}
                                  : literal(int_type, pick({2, 2, 3, 4, 4, 5, 8, 16, -1, -2}));
    sum = infix(sum, multiply, int_type, stride);
  }
  if (one_in(3)) sum = infix(sum, add, int_type, small_number(place));
  if (!place.uniform && one_in(4)) {
    const Expression row{
        "y * w", [width = scalars_.width](const Item& item) { return item.global_id[1] * width; }};
    sum = infix(row, add, int_type, sum);
  }
  return one_in(2) ? sum : infix(sum, add, int_type, literal(int_type, below(300) - 40));
}

Expression Generator::index_below(int limit, Place place) {
  if (one_in(3)) return literal(int_type, below(limit));
  const Expression number = one_in(2) ? affine(place) : expression(uint_type, place, 0);
  return cast(int_type,
              infix(cast(uint_type, number), divisions[1], uint_type, literal(uint_type, limit)));
}

Expression Generator::leaf(Type type, Place place) {
  switch (below(8)) {
    case 0: return literal(type, below(20) - 4);
    case 1: return literal(type, pick<Value>({engine_(), 1ull << (type.bits - 1), ~0ull, 255}));
    case 2: return cast(type, affine(place));
    case 3:
      if (place.uniform) break;
      return cast(type, {"get_global_id(0)", [](const Item& item) { return item.global_id[0]; }});
  }
  const int i = below(place.uniform ? uniform_variable_count : variable_count);
  return cast(type, {concat("v", i), [=](const Item& item) { return item.variables[i]; }});
}

Expression Generator::arithmetic(Type type, Place place, int depth) {
  const Expression a = expression(type, place, depth - 1);
  const Type wrapping{std::max(type.bits, 32), false};
  const int kind = below(8);
  if (kind == 0) {
    // A lane that does not take the division may have a divisor of zero.
    const Expression b = leaf(type, place), first = leaf(type, place);
    const Operation division = divisions[below(2)];
    return apply(concat("(", b.text, " > 0 ? ", first.text, " ", division.name, " ", b.text, " : ",
                        first.text, ")"),
                 division, type, first, b);
  }
  if (kind == 1) {
    const Operation division = divisions[below(2)];
    return infix(a, division, type, literal(type, pick({2, 3, 7, 16, 100})));
  }
  if (kind == 2) {
    const Expression count = index_below(type.bits, place);
    if (one_in(2)) {
      return infix(a, {">>", [](Type, Wide x, Wide n) -> Value { return x >> n; }}, type, count);
    }
    return infix(cast(wrapping, a), {"<<", [](Type, Wide x, Wide n) -> Value { return x << n; }},
                 wrapping, count);
  }
  const Expression b = expression(type, place, depth - 1);
  return infix(cast(wrapping, a), wrapping_operators[below(std::size(wrapping_operators))],
               wrapping, cast(wrapping, b));
}

Expression Generator::built_in(Type type, Place place, int depth) {
  const int kind = below(6);
  const Type from = kind == 0 ? any_type() : kind == 1 ? Type{16, true} : type;
  const Expression a = expression(from, place, depth - 1);
  if (kind == 0) {
    return {concat("convert_", type.name(), "_sat(", a.text, ")"),
            [=](const Item& item) { return type.saturate(from.widen(a.value(item))); }};
  }
  if (kind == 1) {
    // The product has at most 23 bits, so that floating point is exact.
    const Expression b = expression({8, true}, place, depth - 1);
    return apply(concat("(int)((float)", a.text, " * (float)", b.text, ")"), wrapping_operators[2],
                 int_type, a, b);
  }
  if (kind == 2) {
    const Operation function = unary_functions[below(std::size(unary_functions))];
    return apply(concat(function.name, "(", a.text, ")"), function, type, a, literal(type, 0));
  }
  const Expression b = expression(type, place, depth - 1);
  const Operation function = binary_functions[below(std::size(binary_functions))];
  return apply(concat(function.name, "(", a.text, ", ", b.text, ")"), function, type, a, b);
}

Expression Generator::expression(Type type, Place place, int depth) {
  return numbered(literal(type, 1), [&]() -> Expression {
    if (depth <= 0) return leaf(type, place);
    switch (below(10)) {
      case 0: return leaf(type, place);
      case 1: return cast(type, expression(any_type(), place, depth - 1));
      case 2: return cast(type, built_in(type, place, depth));
      case 3: {
        const Expression parts[] = {condition(place, depth - 1), expression(type, place, depth - 1),
                                    expression(type, place, depth - 1)};
        return cast(
            type,
            {concat("(", parts[0].text, " ? ", parts[1].text, " : ", parts[2].text, ")"),
             [=](const Item& item) { return parts[parts[0].value(item) ? 1 : 2].value(item); }});
      }
      case 4:
      case 5:
      case 6: return cast(type, load(place, depth - 1));
      default: return cast(type, arithmetic(type, place, depth));
    }
  });
}

Expression Generator::condition(Place place, int depth) {
  return numbered(literal(int_type, 1), [&]() -> Expression {
    const Operation comparison = comparisons[below(std::size(comparisons))];
    const int kind = below(depth > 0 ? 7 : 6);
    if (kind < 2) {  // Cuts through some vectors, and leaves others whole.
      const Expression number = small_number(place);
      return infix(number, comparison, int_type, literal(int_type, below(pick({4, 20, 70}))));
    }
    if (kind < 4) {
      const Expression number = expression(uint_type, place, depth);
      const Expression low_bits =
          infix(number, wrapping_operators[3], uint_type, literal(uint_type, pick({1, 3, 8, 15})));
      return infix(low_bits, comparisons[4 + below(2)], uint_type, literal(uint_type, 0));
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
