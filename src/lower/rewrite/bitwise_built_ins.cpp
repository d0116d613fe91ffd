// The functions of floats here compare bits, so that they are exact where denormals are flushed.

#include "lower/rewrite/bitwise_built_ins.h"

#include "compiler/spirv/OpenCL.std.h"

namespace trefoil::lower {
namespace {

nir_def* unsigned_mad_sat(nir_builder* b, std::span<nir_def* const> values, const glsl_type*) {
  nir_def* low = nir_imul(b, values[0], values[1]);
  nir_def* overflows = nir_ine_imm(b, nir_umul_high(b, values[0], values[1]), 0);
  return nir_bcsel(b, overflows, nir_imm_intN_t(b, ~0ULL, low->bit_size),
                   nir_uadd_sat(b, low, values[2]));
}

// The sum is worked out in two words, and fits if the high one only extends the low one's sign.
nir_def* signed_mad_sat(nir_builder* b, std::span<nir_def* const> values, const glsl_type*) {
  const unsigned bit_size = values[0]->bit_size;
  const auto sign = [&](nir_def* value) { return nir_ishr_imm(b, value, bit_size - 1); };
  nir_def* low = nir_iadd(b, nir_imul(b, values[0], values[1]), values[2]);
  nir_def* carry = nir_b2iN(b, nir_ult(b, low, values[2]), bit_size);
  nir_def* high =
      nir_iadd(b, nir_imul_high(b, values[0], values[1]), nir_iadd(b, sign(values[2]), carry));
  nir_def* limit = nir_ixor(b, sign(high), nir_imm_intN_t(b, u_intN_max(bit_size), bit_size));
  return nir_bcsel(b, nir_ieq(b, high, sign(low)), low, limit);
}

nir_def* magnitude(nir_builder* b, nir_def* value) {
  return nir_iand_imm(b, value, u_intN_max(value->bit_size));
}

nir_def* either_is_nan(nir_builder* b, nir_def* x, nir_def* y) {
  nir_def* infinity = nir_imm_floatN_t(b, INFINITY, x->bit_size);
  return nir_ult(b, infinity, nir_umax(b, magnitude(b, x), magnitude(b, y)));
}

// A signed integer in the same order as the float, with one zero.
nir_def* rank(nir_builder* b, nir_def* value) {
  nir_def* size = magnitude(b, value);
  return nir_bcsel(b, nir_ilt_imm(b, value, 0), nir_ineg(b, size), size);
}

nir_def* next_after(nir_builder* b, std::span<nir_def* const> values, const glsl_type*) {
  nir_def *x = values[0], *y = values[1];
  nir_def *from = rank(b, x), *to = rank(b, y);
  nir_def* next =
      nir_bcsel(b, nir_ilt(b, from, to), nir_iadd_imm(b, from, 1), nir_iadd_imm(b, from, -1));
  nir_def* sign =
      nir_iand_imm(b, nir_bcsel(b, nir_ieq_imm(b, from, 0), y, x), u_intN_min(x->bit_size));
  nir_def* result = nir_bcsel(b, nir_ieq(b, from, to), y, nir_ior(b, sign, nir_iabs(b, next)));
  return nir_bcsel(b, either_is_nan(b, x, y), nir_imm_floatN_t(b, NAN, x->bit_size), result);
}

template <bool largest>
nir_def* by_magnitude(nir_builder* b, std::span<nir_def* const> values, const glsl_type*) {
  nir_def *x = values[0], *y = values[1];
  nir_def* undecided =
      nir_ior(b, either_is_nan(b, x, y), nir_ieq(b, magnitude(b, x), magnitude(b, y)));
  nir_def* less = nir_ult(b, magnitude(b, x), magnitude(b, y));
  return largest ? nir_bcsel(b, undecided, nir_fmax(b, x, y), nir_bcsel(b, less, y, x))
                 : nir_bcsel(b, undecided, nir_fmin(b, x, y), nir_bcsel(b, less, x, y));
}

}  // namespace

Expansion find_bitwise_built_in(uint32_t opcode) {
  switch (opcode) {
    case OpenCLLIB::SMad_sat: return signed_mad_sat;
    case OpenCLLIB::UMad_sat: return unsigned_mad_sat;
    case OpenCLLIB::Nextafter: return next_after;
    case OpenCLLIB::Maxmag: return by_magnitude<true>;
    case OpenCLLIB::Minmag: return by_magnitude<false>;
    default: return {};
  }
}

}  // namespace trefoil::lower
