#include "lower/rewrite/built_in_table.h"

#include <algorithm>
#include <array>

#include "compiler/spirv/OpenCL.std.h"

namespace trefoil::lower {
namespace {

constexpr BuiltIn with_quick_form(uint32_t opcode, std::string_view name, uint32_t quick_form) {
  return {.opcode = opcode, .name = name, .quick_form = quick_form};
}

constexpr BuiltIn in_mesa(uint32_t opcode, std::string_view name) {
  return {.opcode = opcode, .name = name, .is_in_mesa = true};
}

constexpr BuiltIn geometric(uint32_t opcode, std::string_view name) {
  return {.opcode = opcode, .name = name, .is_geometric = true};
}

constexpr auto built_ins = std::to_array<BuiltIn>({
    {OpenCLLIB::Acos, "acos"},
    {OpenCLLIB::Acosh, "acosh"},
    {OpenCLLIB::Acospi, "acospi"},
    {OpenCLLIB::Asin, "asin"},
    {OpenCLLIB::Asinh, "asinh"},
    {OpenCLLIB::Asinpi, "asinpi"},
    {OpenCLLIB::Atan, "atan"},
    {OpenCLLIB::Atan2, "atan2"},
    {OpenCLLIB::Atanh, "atanh"},
    {OpenCLLIB::Atanpi, "atanpi"},
    {OpenCLLIB::Atan2pi, "atan2pi"},
    {OpenCLLIB::Cbrt, "cbrt"},
    {OpenCLLIB::Cosh, "cosh"},
    {OpenCLLIB::Cospi, "cospi"},
    {OpenCLLIB::Erfc, "erfc"},
    {OpenCLLIB::Erf, "erf"},
    {OpenCLLIB::Expm1, "expm1"},
    {OpenCLLIB::Fma, "fma"},
    {OpenCLLIB::Fmod, "fmod"},
    {OpenCLLIB::Fract, "fract"},
    {OpenCLLIB::Frexp, "frexp"},
    {OpenCLLIB::Hypot, "hypot"},
    {OpenCLLIB::Ilogb, "ilogb"},
    {OpenCLLIB::Ldexp, "ldexp"},
    {OpenCLLIB::Lgamma, "lgamma"},
    {OpenCLLIB::Lgamma_r, "lgamma_r"},
    {OpenCLLIB::Log1p, "log1p"},
    {OpenCLLIB::Logb, "logb"},
    {OpenCLLIB::Modf, "modf"},
    {OpenCLLIB::Pow, "pow"},
    {OpenCLLIB::Pown, "pown"},
    {OpenCLLIB::Remainder, "remainder"},
    {OpenCLLIB::Remquo, "remquo"},
    {OpenCLLIB::Rootn, "rootn"},
    {OpenCLLIB::Sincos, "sincos"},
    {OpenCLLIB::Sinh, "sinh"},
    {OpenCLLIB::Sinpi, "sinpi"},
    {OpenCLLIB::Tanh, "tanh"},
    {OpenCLLIB::Tanpi, "tanpi"},
    {OpenCLLIB::Tgamma, "tgamma"},
    {OpenCLLIB::Degrees, "degrees"},
    {OpenCLLIB::Radians, "radians"},
    {OpenCLLIB::Smoothstep, "smoothstep"},
    {OpenCLLIB::Step, "step"},
    {OpenCLLIB::SMad_sat, "mad_sat"},
    {OpenCLLIB::UMad_sat, "mad_sat"},
    with_quick_form(OpenCLLIB::Cos, "cos", OpenCLLIB::Native_cos),
    with_quick_form(OpenCLLIB::Exp, "exp", OpenCLLIB::Native_exp),
    with_quick_form(OpenCLLIB::Exp2, "exp2", OpenCLLIB::Native_exp2),
    with_quick_form(OpenCLLIB::Exp10, "exp10", OpenCLLIB::Native_exp10),
    with_quick_form(OpenCLLIB::Log, "log", OpenCLLIB::Native_log),
    with_quick_form(OpenCLLIB::Log2, "log2", OpenCLLIB::Native_log2),
    with_quick_form(OpenCLLIB::Log10, "log10", OpenCLLIB::Native_log10),
    with_quick_form(OpenCLLIB::Powr, "powr", OpenCLLIB::Native_powr),
    with_quick_form(OpenCLLIB::Sin, "sin", OpenCLLIB::Native_sin),
    with_quick_form(OpenCLLIB::Tan, "tan", OpenCLLIB::Native_tan),
    with_quick_form(OpenCLLIB::Half_cos, "cos", OpenCLLIB::Native_cos),
    with_quick_form(OpenCLLIB::Half_exp, "exp", OpenCLLIB::Native_exp),
    with_quick_form(OpenCLLIB::Half_exp2, "exp2", OpenCLLIB::Native_exp2),
    with_quick_form(OpenCLLIB::Half_exp10, "exp10", OpenCLLIB::Native_exp10),
    with_quick_form(OpenCLLIB::Half_log, "log", OpenCLLIB::Native_log),
    with_quick_form(OpenCLLIB::Half_log2, "log2", OpenCLLIB::Native_log2),
    with_quick_form(OpenCLLIB::Half_log10, "log10", OpenCLLIB::Native_log10),
    with_quick_form(OpenCLLIB::Half_powr, "powr", OpenCLLIB::Native_powr),
    with_quick_form(OpenCLLIB::Half_sin, "sin", OpenCLLIB::Native_sin),
    with_quick_form(OpenCLLIB::Half_tan, "tan", OpenCLLIB::Native_tan),
    {OpenCLLIB::Half_rsqrt, "half_rsqrt"},
    {OpenCLLIB::Half_sqrt, "half_sqrt"},
    in_mesa(OpenCLLIB::Ceil, "ceil"),
    in_mesa(OpenCLLIB::Copysign, "copysign"),
    in_mesa(OpenCLLIB::Fdim, "fdim"),
    in_mesa(OpenCLLIB::Floor, "floor"),
    in_mesa(OpenCLLIB::Fmax, "fmax"),
    in_mesa(OpenCLLIB::Fmin, "fmin"),
    in_mesa(OpenCLLIB::Maxmag, "maxmag"),
    in_mesa(OpenCLLIB::Minmag, "minmag"),
    in_mesa(OpenCLLIB::Rint, "rint"),
    in_mesa(OpenCLLIB::Round, "round"),
    in_mesa(OpenCLLIB::Rsqrt, "rsqrt"),
    in_mesa(OpenCLLIB::Sqrt, "sqrt"),
    in_mesa(OpenCLLIB::Trunc, "trunc"),
    in_mesa(OpenCLLIB::Mix, "mix"),
    in_mesa(OpenCLLIB::Sign, "sign"),
    geometric(OpenCLLIB::Distance, "distance"),
    geometric(OpenCLLIB::Length, "length"),
    geometric(OpenCLLIB::Normalize, "normalize"),
    geometric(OpenCLLIB::Fast_distance, "fast_distance"),
    geometric(OpenCLLIB::Fast_length, "fast_length"),
    geometric(OpenCLLIB::Fast_normalize, "fast_normalize"),
});

}  // namespace

const BuiltIn* find_built_in(uint32_t opcode) {
  const auto* found = std::ranges::find(built_ins, opcode, &BuiltIn::opcode);
  return found == built_ins.end() ? nullptr : found;
}

}  // namespace trefoil::lower
