// Floating point, as far as OpenCL specifies it to the last bit.

#include <cfloat>
#include <cmath>

#include "random/generator.h"

namespace trefoil::random {
namespace {

constexpr float edges[] = {0.0f, -0.0f,   1.0f,     -1.0f,     0.5f, -0.25f,  2.0f,  -2.5f,
                           0.1f, 0x1p24f, INFINITY, -INFINITY, NAN,  FLT_MAX, -3e9f, 255.5f};

Value fused(Type type, Value a, Value b, Value c) {
  const double x = type.number(a), y = type.number(b), z = type.number(c);
  const Value by_way_of_double = type.round(std::fma(x, y, z));  // Which refuses an underflow.
  return type.bits == 64 ? by_way_of_double : type.round(std::fmaf(x, y, z));
}

}  // namespace

void Generator::define_float_helpers() {
  const Type single{32, false, true};
  std::string list;
  for (const float edge : edges) list += literal(single, single.round(edge)).text + ", ";
  definitions_ = {
      {"edges", {concat("constant float edges[] = {", list, "};\n")}},
      {"float_bits", {"uint float_bits(float x) { return isnan(x) ? 1 : as_uint(x); }\n"}},
      {"double_bits", {"ulong double_bits(double x) { return isnan(x) ? 1 : as_ulong(x); }\n"}},
  };
}

// A float gives an integer its bits, so that the sign of a zero shows.
Expression Generator::convert(Type to, Type from, const Expression& value) {
  if (to.is_float) {
    return {concat("(", to.name(), ")", value.text), [=, value = value.value](const Item& item) {
              return convert_value(to, from, value(item));
            }};
  }
  if (!from.is_float) return cast(to, value);
  return cast(to, {concat(from.name(), "_bits(", value.text, ")"),
                   [from, value = value.value](const Item& item) {
                     const Value bits = value(item);
                     return from.is_nan(bits) ? 1 : bits;
                   }});
}

// Of either sign. Algebraic rules are mostly about these.
Expression Generator::zero_or_one(Type type) {
  return literal(type, type.round(pick({0.0, -0.0, 1.0, -1.0})));
}

Expression Generator::any_literal(Type type) {
  if (!type.is_float) {
    if (one_in(2)) return literal(type, below(20) - 4);
    return literal(type, pick<Value>({engine_(), 1ull << (type.bits - 1), ~0ull, 255}));
  }
  if (!type.flushes && one_in(20)) return literal(type, 1 + below(1000));  // A denormal.
  return one_in(2) ? zero_or_one(type) : literal(type, type.round(pick(edges)));
}

Expression Generator::float_leaf(Type type, const Place& place) {
  const int kind = below(8);
  if (kind < 3) return any_literal(type);
  if (kind < 5) {
    const Expression index = index_below(std::size(edges), place);
    return {
        concat("(", type.name(), ")edges[", index.text, "]"),
        [type, index = index.value](const Item& item) { return type.round(edges[index(item)]); }};
  }
  const int i = below(place.uniform ? uniform_variable_count : variable_count);
  if (!variable_types_[i].is_float && one_in(2)) return convert(type, int_type, affine(place));
  return convert(type, variable_types_[i], variable(i));
}

Operation Generator::float_operator(Type type) {
  return (type.bits == 64 || has(division)) && one_in(5) ? float_division : pick(float_operators);
}

Expression Generator::float_expression(Type type, const Place& place, int depth) {
  if (depth <= 0) return float_leaf(type, place);
  const int kind = below(16);
  if (kind < 3) return choice(type, place, depth);
  if (kind < 5) return load(type, place, depth - 1);
  if (kind == 5 && has(vectors)) return lane_of_vector(type, place, depth);
  if (kind == 6) {
    const Type from = any_type();
    return convert(type, from, expression(from, place, depth - 1));
  }
  const Expression a = expression(type, place, depth - 1);
  if (kind == 7 || kind == 8) {
    const bool takes_root = (type.bits == 64 || has(division)) && one_in(8);
    const Operation function = takes_root ? square_root : pick(unary_float_functions);
    return apply(concat("(", function.name, "(", a.text, "))"), function, type, a,
                 literal(type, 0));
  }
  const Expression b = one_in(4) ? zero_or_one(type) : expression(type, place, depth - 1);
  if (kind == 9) {
    const Operation function = pick(binary_float_functions);
    return apply(concat(function.name, "(", a.text, ", ", b.text, ")"), function, type, a, b);
  }
  if (kind == 10 && one_in(3)) {
    const Expression c = expression(type, place, 0);
    return {concat("fma(", a.text, ", ", b.text, ", ", c.text, ")"),
            [type, a = a.value, b = b.value, c = c.value](const Item& item) {
              return fused(type, a(item), b(item), c(item));
            }};
  }
  return infix(a, float_operator(type), type, b);
}

Expression Generator::float_to_integer(Type type, const Place& place, int depth) {
  const Type from = float_type();
  const Expression number = expression(from, place, depth);
  if (!one_in(4)) return convert(type, from, number);
  const auto [suffix, function] = pick<std::pair<const char*, const char*>>(
      {{"", "trunc"}, {"_rte", "rint"}, {"_rtp", "ceil"}, {"_rtn", "floor"}});
  return {
      concat("convert_", type.name(), "_sat", suffix, "(", number.text, ")"),
      [type, from, round = named(unary_float_functions, function), number = number.value](
          const Item& item) { return convert_value(type, from, round(from, number(item), 0)); }};
}

}  // namespace trefoil::random
