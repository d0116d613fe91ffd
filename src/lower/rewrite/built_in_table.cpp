#include "lower/rewrite/built_in_table.h"

#include <algorithm>
#include <array>

#include "compiler/spirv/OpenCL.std.h"

namespace trefoil::lower {
namespace {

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
    {OpenCLLIB::Cos, "cos"},
    {OpenCLLIB::Cosh, "cosh"},
    {OpenCLLIB::Cospi, "cospi"},
    {OpenCLLIB::Degrees, "degrees"},
    {OpenCLLIB::Erf, "erf"},
    {OpenCLLIB::Erfc, "erfc"},
    {OpenCLLIB::Exp, "exp"},
    {OpenCLLIB::Exp2, "exp2"},
    {OpenCLLIB::Exp10, "exp10"},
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
    {OpenCLLIB::Log, "log"},
    {OpenCLLIB::Log2, "log2"},
    {OpenCLLIB::Log10, "log10"},
    {OpenCLLIB::Log1p, "log1p"},
    {OpenCLLIB::Logb, "logb"},
    {OpenCLLIB::Modf, "modf"},
    {OpenCLLIB::Pow, "pow"},
    {OpenCLLIB::Pown, "pown"},
    {OpenCLLIB::Powr, "powr"},
    {OpenCLLIB::Radians, "radians"},
    {OpenCLLIB::Remainder, "remainder"},
    {OpenCLLIB::Remquo, "remquo"},
    {OpenCLLIB::Rootn, "rootn"},
    {OpenCLLIB::Round, "round"},
    {OpenCLLIB::Rsqrt, "rsqrt"},
    {OpenCLLIB::Sign, "sign"},
    {OpenCLLIB::Sin, "sin"},
    {OpenCLLIB::Sincos, "sincos"},
    {OpenCLLIB::Sinh, "sinh"},
    {OpenCLLIB::Sinpi, "sinpi"},
    {OpenCLLIB::Smoothstep, "smoothstep"},
    {OpenCLLIB::Step, "step"},
    {OpenCLLIB::Tan, "tan"},
    {OpenCLLIB::Tanh, "tanh"},
    {OpenCLLIB::Tanpi, "tanpi"},
    {OpenCLLIB::Tgamma, "tgamma"},
    {OpenCLLIB::Half_exp, "quick_exp"},
    {OpenCLLIB::Half_exp2, "quick_exp2"},
    {OpenCLLIB::Half_exp10, "quick_exp10"},
    {OpenCLLIB::Half_powr, "quick_powr"},
    {OpenCLLIB::Half_rsqrt, "quick_rsqrt"},
    {OpenCLLIB::Half_sqrt, "half_sqrt"},
    {OpenCLLIB::Half_cos, "cos"},
    {OpenCLLIB::Half_log, "log"},
    {OpenCLLIB::Half_log2, "log2"},
    {OpenCLLIB::Half_log10, "log10"},
    {OpenCLLIB::Half_sin, "sin"},
    {OpenCLLIB::Half_tan, "tan"},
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
