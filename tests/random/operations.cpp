#include "random/operations.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "util/concat.h"

namespace trefoil::random {
namespace {

Value bits_of(Type type, Wide value) { return Type{type.bits, false}.wrap(value); }

template <typename Compare>
Value compare(Type type, Wide a, Wide b) {
  return type.is_float ? Compare()(type.number(a), type.number(b)) : Compare()(a, b);
}

template <typename Operator>
Value on_floats(Type type, Wide a, Wide b) {
  return type.round(Operator()(type.number(a), type.number(b)));
}

template <double (*function)(double)>
Value on_float(Type type, Wide a, Wide) {
  return type.round(function(type.number(a)));
}

// Either zero may be the lesser.
template <double (*function)(double, double)>
Value extreme(Type type, Wide a, Wide b) {
  if (a != b && type.number(a) == type.number(b)) throw Undefined();
  return type.round(function(type.number(a), type.number(b)));
}

Value copy_sign(Type type, Wide a, Wide b) {
  if (type.is_nan(b)) throw Undefined();
  return type.round(std::copysign(type.number(a), type.number(b)));
}

constexpr Operation wrapping_table[] = {
    {"+", [](Type, Wide a, Wide b) -> Value { return a + b; }},
    {"-", [](Type, Wide a, Wide b) -> Value { return a - b; }},
    {"*", [](Type, Wide a, Wide b) { return static_cast<Value>(a) * static_cast<Value>(b); }},
    {"&", [](Type, Wide a, Wide b) -> Value { return a & b; }},
    {"|", [](Type, Wide a, Wide b) -> Value { return a | b; }},
    {"^", [](Type, Wide a, Wide b) -> Value { return a ^ b; }},
};

constexpr Operation division_table[] = {
    {"/", [](Type, Wide a, Wide b) -> Value { return b > 0 ? a / b : a; }},
    {"%", [](Type, Wide a, Wide b) -> Value { return b > 0 ? a % b : a; }},
};

constexpr Operation shift_table[] = {
    {"<<", [](Type type, Wide a, Wide b) -> Value { return a << (b & (type.bits - 1)); }},
    {">>", [](Type type, Wide a, Wide b) -> Value { return a >> (b & (type.bits - 1)); }},
};

constexpr Operation comparison_table[] = {
    {"<", compare<std::less<>>},      {">=", compare<std::greater_equal<>>},
    {">", compare<std::greater<>>},   {"<=", compare<std::less_equal<>>},
    {"==", compare<std::equal_to<>>}, {"!=", compare<std::not_equal_to<>>},
};

constexpr Operation binary_table[] = {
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

constexpr Operation unary_table[] = {
    {"abs", [](Type, Wide a, Wide) -> Value { return a < 0 ? -a : a; }},
    {"popcount", [](Type type, Wide a, Wide) -> Value { return std::popcount(bits_of(type, a)); }},
    {"clz",
     [](Type type, Wide a, Wide) -> Value { return type.bits - std::bit_width(bits_of(type, a)); }},
};

constexpr Operation float_table[] = {
    {"+", on_floats<std::plus<>>},
    {"-", on_floats<std::minus<>>},
    {"*", on_floats<std::multiplies<>>},
};

constexpr Operation binary_float_table[] = {
    {"fmin", extreme<std::fmin>},
    {"fmax", extreme<std::fmax>},
    {"copysign", copy_sign},
};

constexpr Operation unary_float_table[] = {
    {"-", [](Type type, Wide a, Wide) { return type.round(-type.number(a)); }},
    {"fabs", on_float<std::fabs>},
    {"floor", on_float<std::floor>},
    {"ceil", on_float<std::ceil>},
    {"trunc", on_float<std::trunc>},
    {"rint", on_float<std::rint>},
    {"round", on_float<std::round>},
};

}  // namespace

const Operations wrapping_operators = wrapping_table, divisions = division_table,
                 shifts = shift_table, comparisons = comparison_table,
                 binary_functions = binary_table, unary_functions = unary_table,
                 float_operators = float_table, binary_float_functions = binary_float_table,
                 unary_float_functions = unary_float_table;
const Operation float_division{"/", on_floats<std::divides<>>},
    square_root{"sqrt", on_float<std::sqrt>};

const Operation& named(Operations operations, std::string_view name) {
  return *std::ranges::find(operations, name, &Operation::name);
}

Expression apply(std::string text, Operation operation, Type type, const Expression& a,
                 const Expression& b) {
  return {std::move(text), [=, a = a.value, b = b.value](const Item& item) {
            return operation(type, a(item), b(item));
          }};
}

Expression infix(const Expression& a, Operation operation, Type type, const Expression& b) {
  return apply(concat("(", a.text, " ", operation.name, " ", b.text, ")"), operation, type, a, b);
}

Value convert_value(Type to, Type from, Value value) {
  if (from.is_float) {
    const double number = from.number(value);
    if (to.is_float) return to.round(number);
    if (std::isnan(number)) return 0;
    return to.saturate(static_cast<Wide>(std::clamp(number, -0x1p70, 0x1p70)));
  }
  if (!to.is_float) return to.wrap(value);
  // Straight to a float, since a long that went by way of a double would be rounded twice.
  if (to.bits == 32) return to.round(static_cast<float>(from.widen(value)));
  return to.round(static_cast<double>(from.widen(value)));
}

}  // namespace trefoil::random
