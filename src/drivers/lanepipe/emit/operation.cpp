#include "drivers/lanepipe/emit/operation.h"

#include "drivers/lanepipe/emit/estimates.h"
#include "drivers/lanepipe/target.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/PatternMatch.h"

namespace trefoil::lanepipe {
namespace {

namespace Intrinsic = llvm::Intrinsic;

unsigned width(const Value* value) { return value->getType()->getScalarSizeInBits(); }
unsigned length(const Value* vector) {
  return llvm::cast<llvm::FixedVectorType>(vector->getType())->getNumElements();
}
Type* retyped(const Value* like, Type* element) { return like->getType()->getWithNewType(element); }
Value* whole(const Value* like, uint64_t number) {
  return llvm::ConstantInt::get(like->getType(), number);
}
Value* real(const Value* like, double number) {
  return llvm::ConstantFP::get(like->getType(), number);
}

Value* widen_half(Builder& b, Value* bits) {
  return b.CreateFPExt(b.as(bits, b.getHalfTy()), retyped(bits, b.getFloatTy()));
}

Value* round_to_half(Builder& b, Value* value) {
  return b.as_integer(b.CreateFPTrunc(value, retyped(value, b.getHalfTy())));
}

Value* truncate(Builder& b, Value* x, Type* type, bool is_signed) {
  if (is_signed || width(x) == 32) {
    return b.CreateTrunc(b.CreateFreeze(b.CreateFPToSI(x, retyped(x, b.getInt32Ty()))), type);
  }
  if (host_target().mask_registers) return b.CreateFreeze(b.CreateFPToUI(x, type));
  // AVX2 converts only to signed numbers. This sum has the number in its low bits.
  Value* sum = b.CreateFAdd(b.CreateUnaryIntrinsic(Intrinsic::floor, x), real(x, 0x1p52));
  return b.CreateTrunc(b.as_integer(sum), type);
}

Value* full_product(Builder& b, Value* x, Value* y, bool is_signed) {
  Type* twice = retyped(x, b.getIntNTy(2 * width(x)));
  return b.CreateMul(b.CreateIntCast(x, twice, is_signed), b.CreateIntCast(y, twice, is_signed));
}

Value* high_product(Builder& b, Value* x, Value* y, bool is_signed) {
  if (x->getType()->isVectorTy() && length(x) == 1) {
    // LLVM cannot take this one apart itself.
    const auto only = [&](Value* vector) { return b.CreateExtractElement(vector, uint64_t{0}); };
    return b.CreateVectorSplat(1, high_product(b, only(x), only(y), is_signed));
  }
  if (width(x) < 64 || !x->getType()->isVectorTy()) {
    return b.CreateTrunc(b.CreateLShr(full_product(b, x, y, is_signed), width(x)), x->getType());
  }
  // Vectors have only products of 32 by 32 bits, and LLVM would go lane by lane.
  const auto low = [&](Value* value) { return b.CreateAnd(value, UINT32_MAX); };
  const auto high = [&](Value* value) { return b.CreateLShr(value, 32); };
  Value* first = b.CreateAdd(b.CreateMul(high(x), low(y)), high(b.CreateMul(low(x), low(y))));
  Value* second = b.CreateAdd(b.CreateMul(low(x), high(y)), low(first));
  Value* result =
      b.CreateAdd(b.CreateAdd(b.CreateMul(high(x), high(y)), high(first)), high(second));
  if (!is_signed) return result;
  return b.CreateSub(result, b.CreateAdd(b.CreateAnd(b.CreateAShr(x, 63), y),
                                         b.CreateAnd(b.CreateAShr(y, 63), x)));
}

// Vectors of 64 bits by one number. A reciprocal that is rounded down leaves the quotient at most
// one short.
Value* divide_by_reciprocal(Builder& b, Value* x, Value* common, bool is_signed, bool remainder) {
  const auto size = [&](Value* value) {
    return is_signed ? b.CreateBinaryIntrinsic(Intrinsic::abs, value, b.getFalse()) : value;
  };
  common = b.CreateFreeze(common);
  Value* safe = b.CreateBinaryIntrinsic(Intrinsic::umax, size(common), b.getInt64(1));
  Value* divisor = b.CreateVectorSplat(length(x), safe);
  Value* reciprocal = b.CreateVectorSplat(length(x), b.CreateUDiv(b.getInt64(UINT64_MAX), safe));
  Value* quotient = high_product(b, size(x), reciprocal, false);
  Value* rest = b.CreateSub(size(x), b.CreateMul(quotient, divisor));
  Value* falls_short = b.CreateICmpUGE(rest, divisor);
  Value* result = remainder ? b.CreateSelect(falls_short, b.CreateSub(rest, divisor), rest)
                            : b.CreateSub(quotient, b.CreateSExt(falls_short, x->getType()));
  if (!is_signed) return result;
  Value* sign = remainder ? x : b.CreateXor(x, b.CreateVectorSplat(length(x), common));
  return b.CreateSelect(b.CreateICmpSLT(sign, whole(x, 0)), b.CreateNeg(result), result);
}

// Inactive lanes hold anything, and OpenCL lets no division trap.
Value* divide(Builder& b, Value* x, Value* y, bool is_signed, bool remainder) {
  const auto* constant = llvm::dyn_cast<llvm::Constant>(y);
  if (!constant && x->getType()->isVectorTy() && width(x) <= 32) {
    // No processor divides vectors of integers, but a float with room for them does it exactly.
    Type* floats = retyped(x, width(x) == 32 ? b.getDoubleTy() : b.getFloatTy());
    const auto to_float = is_signed ? llvm::Instruction::SIToFP : llvm::Instruction::UIToFP;
    Value* dividend = b.CreateCast(to_float, x, floats);
    Value* exact = nullptr;
    if (Value* common = width(x) == 32 ? llvm::getSplatValue(y) : nullptr) {
      // A reciprocal that is a little too large keeps whole quotients from falling short.
      Value* divisor = b.CreateCast(to_float, common, b.getDoubleTy());
      Value* reciprocal = b.CreateFDiv(real(divisor, 1 + 0x1p-50), divisor);
      exact = b.CreateFMul(dividend, b.CreateVectorSplat(length(x), reciprocal));
    } else if (width(x) == 32 && host_target().mask_registers) {
      exact = b.CreateFMul(dividend, generous_reciprocal(b, b.CreateCast(to_float, y, floats)));
    } else {
      exact = b.CreateFDiv(dividend, b.CreateCast(to_float, y, floats));
    }
    Value* quotient = truncate(b, exact, x->getType(), is_signed);
    return remainder ? b.CreateSub(x, b.CreateMul(quotient, y)) : quotient;
  }
  if (x->getType()->isVectorTy() && width(x) == 64 && llvm::getSplatValue(y)) {
    return divide_by_reciprocal(b, x, llvm::getSplatValue(y), is_signed, remainder);
  }
  y = constant ? y : b.CreateFreeze(y);
  if (!is_signed) {
    y = b.CreateSelect(b.CreateIsNull(y), whole(y, 1), y);
    return remainder ? b.CreateURem(x, y) : b.CreateUDiv(x, y);
  }
  // Dividing by one stands in for zero, and for minus one, which overflows on the least number.
  Value* trivial = b.CreateICmpULE(b.CreateAdd(y, whole(y, 1)), whole(y, 1));
  Value* divisor = b.CreateSelect(trivial, whole(y, 1), y);
  if (remainder) return b.CreateSRem(x, divisor);
  return b.CreateSelect(trivial, b.CreateNeg(x), b.CreateSDiv(x, divisor));
}

Value* modulus(Builder& b, Value* x, Value* y) {
  Value* rest = divide(b, x, y, true, true);
  Value* opposed =
      b.CreateAnd(b.CreateIsNotNull(rest), b.CreateICmpSLT(b.CreateXor(x, y), whole(x, 0)));
  return b.CreateSelect(opposed, b.CreateAdd(rest, y), rest);
}

Value* count_bits(Builder& b, nir_op op, Value* x) {
  Type* result = retyped(x, b.getInt32Ty());
  if (op == nir_op_bit_count)
    return b.CreateZExtOrTrunc(b.CreateUnaryIntrinsic(Intrinsic::ctpop, x), result);
  const auto zeros = op == nir_op_find_lsb ? Intrinsic::cttz : Intrinsic::ctlz;
  Value* count = b.CreateZExtOrTrunc(b.CreateBinaryIntrinsic(zeros, x, b.getFalse()), result);
  if (op == nir_op_ufind_msb) return b.CreateSub(whole(count, width(x) - 1), count);
  return b.CreateSelect(b.CreateIsNull(x), llvm::Constant::getAllOnesValue(result), count);
}

Value* join_halves(Builder& b, Value* low, Value* high) {
  Type* twice = retyped(low, b.getIntNTy(2 * width(low)));
  return b.CreateOr(b.CreateZExt(low, twice), b.CreateShl(b.CreateZExt(high, twice), width(low)));
}

Value* half_of(Builder& b, Value* x, bool upper) {
  const unsigned bits = width(x) / 2;
  return b.CreateTrunc(upper ? b.CreateLShr(x, bits) : x, retyped(x, b.getIntNTy(bits)));
}

Value* integer_operation(Builder& b, nir_op op, Value* x, Value* y) {
  const auto count = [&] {
    return b.CreateAnd(b.CreateZExtOrTrunc(y, x->getType()), width(x) - 1);
  };
  const auto binary = [&](Intrinsic::ID id) { return b.CreateBinaryIntrinsic(id, x, y); };
  const auto rotate = [&](Intrinsic::ID id) {
    return b.CreateIntrinsic(id, {x->getType()}, {x, x, b.CreateZExtOrTrunc(y, x->getType())});
  };
  switch (op) {
    case nir_op_iadd: return b.CreateAdd(x, y);
    case nir_op_isub: return b.CreateSub(x, y);
    case nir_op_amul:
    case nir_op_imul: return b.CreateMul(x, y);
    case nir_op_ineg: return b.CreateNeg(x);
    case nir_op_inot: return b.CreateNot(x);
    case nir_op_iand: return b.CreateAnd(x, y);
    case nir_op_ior: return b.CreateOr(x, y);
    case nir_op_ixor: return b.CreateXor(x, y);
    case nir_op_ishl: return b.CreateShl(x, count());
    case nir_op_ishr: return b.CreateAShr(x, count());
    case nir_op_ushr: return b.CreateLShr(x, count());
    case nir_op_urol: return rotate(Intrinsic::fshl);
    case nir_op_uror: return rotate(Intrinsic::fshr);
    case nir_op_iabs: return b.CreateBinaryIntrinsic(Intrinsic::abs, x, b.getFalse());
    case nir_op_imin: return binary(Intrinsic::smin);
    case nir_op_imax: return binary(Intrinsic::smax);
    case nir_op_umin: return binary(Intrinsic::umin);
    case nir_op_umax: return binary(Intrinsic::umax);
    case nir_op_iadd_sat: return binary(Intrinsic::sadd_sat);
    case nir_op_uadd_sat: return binary(Intrinsic::uadd_sat);
    case nir_op_isub_sat: return binary(Intrinsic::ssub_sat);
    case nir_op_usub_sat: return binary(Intrinsic::usub_sat);
    case nir_op_uabs_isub: return b.CreateSub(binary(Intrinsic::smax), binary(Intrinsic::smin));
    case nir_op_uabs_usub: return b.CreateSub(binary(Intrinsic::umax), binary(Intrinsic::umin));
    case nir_op_idiv: return divide(b, x, y, true, false);
    case nir_op_udiv: return divide(b, x, y, false, false);
    case nir_op_irem: return divide(b, x, y, true, true);
    case nir_op_umod: return divide(b, x, y, false, true);
    case nir_op_imod: return modulus(b, x, y);
    case nir_op_imul_2x32_64: return full_product(b, x, y, true);
    case nir_op_umul_2x32_64: return full_product(b, x, y, false);
    case nir_op_imul_high: return high_product(b, x, y, true);
    case nir_op_umul_high: return high_product(b, x, y, false);
    case nir_op_bitfield_reverse: return b.CreateUnaryIntrinsic(Intrinsic::bitreverse, x);
    case nir_op_bit_count:
    case nir_op_ufind_msb:
    case nir_op_find_lsb: return count_bits(b, op, x);
    case nir_op_pack_64_2x32_split:
    case nir_op_pack_32_2x16_split: return join_halves(b, x, y);
    case nir_op_unpack_64_2x32_split_x:
    case nir_op_unpack_32_2x16_split_x: return half_of(b, x, false);
    case nir_op_unpack_64_2x32_split_y:
    case nir_op_unpack_32_2x16_split_y: return half_of(b, x, true);
    case nir_op_unpack_half_2x16_split_x: return widen_half(b, half_of(b, x, false));
    case nir_op_unpack_half_2x16_split_y: return widen_half(b, half_of(b, x, true));
    case nir_op_ieq: return b.CreateICmpEQ(x, y);
    case nir_op_ine: return b.CreateICmpNE(x, y);
    case nir_op_ilt: return b.CreateICmpSLT(x, y);
    case nir_op_ige: return b.CreateICmpSGE(x, y);
    case nir_op_ult: return b.CreateICmpULT(x, y);
    case nir_op_uge: return b.CreateICmpUGE(x, y);
    default: return nullptr;
  }
}

// Against a constant number, one comparison both picks and passes over not-a-number.
Value* extremum(Builder& b, Value* x, Value* y, bool greatest) {
  if (llvm::isa<llvm::Constant>(x)) std::swap(x, y);
  const bool may_be_nan = !llvm::PatternMatch::match(y, llvm::PatternMatch::m_NonNaN());
  // Arm's instructions for this pass over a quiet not-a-number only.
  if (may_be_nan && !host_target().arm)
    return greatest ? b.CreateMaxNum(x, y) : b.CreateMinNum(x, y);
  Value* wins = greatest ? b.CreateFCmpOGT(x, y) : b.CreateFCmpOLT(x, y);
  return b.CreateSelect(may_be_nan ? b.CreateOr(wins, b.CreateFCmpUNO(y, y)) : wins, x, y);
}

Value* sign(Builder& b, Value* x) {
  Value* size = b.CreateSelect(b.CreateFCmpOEQ(x, real(x, 0)), real(x, 0), real(x, 1));
  Value* signed_size = b.CreateBinaryIntrinsic(Intrinsic::copysign, size, x);
  return b.CreateSelect(b.CreateFCmpUNO(x, x), real(x, 0), signed_size);
}

// With r the estimate and e = 1 - x r^2, this is r (1 + e / 2 + 3 e^2 / 8 + …). As e is below
// 2^-13, the terms that are left out and the two roundings come to 1.2 units in the last place.
Value* accurate_inverse_root(Builder& b, Value* x) {
  Value* estimate = estimate_inverse_root(b, x);
  Value* error = b.fused(b.CreateFNeg(b.CreateFMul(x, estimate)), estimate, real(x, 1));
  // At zero and infinity the estimate is right and its error is no number.
  error = extremum(b, error, real(x, 1), false);
  Value* series = real(x, 0.5);
  if (width(x) == 64) {
    Value* higher = b.fused(real(x, 35.0 / 128), error, real(x, 5.0 / 16));
    series = b.fused(b.fused(higher, error, real(x, 3.0 / 8)), error, series);
  }
  return b.fused(b.CreateFMul(estimate, series), error, estimate);
}

// Without AVX-512, only the native and relaxed functions come here. The result is within a few
// units in the last place, and a denormal may count as zero.
Value* inverse_root(Builder& b, Value* x) {
  if (host_target().mask_registers) return accurate_inverse_root(b, x);
  if (width(x) != 32 || !host_target().x86 || !host_target().fused_multiply_add) {
    return b.CreateFDiv(real(x, 1), b.CreateUnaryIntrinsic(Intrinsic::sqrt, x));
  }
  Value* estimate = estimate_inverse_root(b, x);
  Value* factor =
      b.fused(b.CreateFMul(x, estimate), b.CreateFMul(estimate, real(x, -0.5)), real(x, 1.5));
  // At zero and infinity the estimate is right and Newton's factor is no number.
  return b.CreateFMul(estimate, extremum(b, factor, real(x, 0.5), true));
}

// Only the math library scales, by a whole number that it had as a float before.
Value* scale(Builder& b, Value* x, Value* exponent) {
  namespace match = llvm::PatternMatch;
  Value* original = nullptr;
  if (!match::match(exponent, match::m_Freeze(match::m_FPToSI(match::m_Value(original)))) ||
      original->getType() != x->getType()) {
    original = b.CreateSIToFP(b.as_integer(exponent), x->getType());
  }
  return scale_by_power_of_two(b, x, original);
}

Value* float_operation(Builder& b, nir_op op, const ValueList& operands) {
  Value* x = operands[0];
  Value* y = operands.back();
  const auto unary = [&](Intrinsic::ID id) { return b.CreateUnaryIntrinsic(id, x); };
  switch (op) {
    case nir_op_fadd: return b.CreateFAdd(x, y);
    case nir_op_fsub: return b.CreateFSub(x, y);
    case nir_op_fmul: return b.CreateFMul(x, y);
    case nir_op_fdiv: return b.CreateFDiv(x, y);
    case nir_op_ffma: return b.fused(operands[0], operands[1], operands[2]);
    case nir_op_fneg: return b.CreateFNeg(x);
    case nir_op_fabs: return unary(Intrinsic::fabs);
    case nir_op_fsqrt: return unary(Intrinsic::sqrt);
    case nir_op_frcp: return b.CreateFDiv(real(x, 1), x);
    case nir_op_frsq: return inverse_root(b, x);
    case nir_op_ffloor: return unary(Intrinsic::floor);
    case nir_op_fceil: return unary(Intrinsic::ceil);
    case nir_op_ftrunc: return unary(Intrinsic::trunc);
    case nir_op_fround_even: return unary(Intrinsic::nearbyint);
    case nir_op_fmin: return extremum(b, x, y, false);
    case nir_op_fmax: return extremum(b, x, y, true);
    case nir_op_fsat: return extremum(b, extremum(b, x, real(x, 0), true), real(x, 1), false);
    case nir_op_fsign: return sign(b, x);
    case nir_op_pack_half_2x16_split:
      return join_halves(b, round_to_half(b, x), round_to_half(b, y));
    case nir_op_fisfinite: return b.CreateFCmpOLT(unary(Intrinsic::fabs), real(x, INFINITY));
    case nir_op_feq: return b.CreateFCmpOEQ(x, y);
    case nir_op_fneu: return b.CreateFCmpUNE(x, y);
    case nir_op_flt: return b.CreateFCmpOLT(x, y);
    case nir_op_fge: return b.CreateFCmpOGE(x, y);
    case nir_op_fequ: return b.CreateFCmpUEQ(x, y);
    case nir_op_fneo: return b.CreateFCmpONE(x, y);
    case nir_op_fltu: return b.CreateFCmpULT(x, y);
    case nir_op_fgeu: return b.CreateFCmpUGE(x, y);
    case nir_op_ford: return b.CreateFCmpORD(x, y);
    case nir_op_funord: return b.CreateFCmpUNO(x, y);
    default: return nullptr;
  }
}

Value* convert(Builder& b, nir_alu_type from, nir_alu_type to, Value* x, unsigned bits) {
  Type* result = retyped(
      x, b.scalar_type(to == nir_type_float ? std::max(bits, 32U) : bits, to == nir_type_float));
  // In memory a boolean is a word of ones or zeros.
  if (to == nir_type_bool) return b.CreateSExt(b.predicate(x), result);
  if (from == nir_type_bool) {
    if (to != nir_type_float) return b.CreateZExt(b.predicate(x), result);
    return b.CreateSelect(b.predicate(x), llvm::ConstantFP::get(result, 1),
                          llvm::ConstantFP::get(result, 0));
  }
  if (from != nir_type_float) {
    if (to != nir_type_float) return b.CreateIntCast(x, result, from == nir_type_int);
    return from == nir_type_int ? b.CreateSIToFP(x, result) : b.CreateUIToFP(x, result);
  }
  if (to == nir_type_float) return b.CreateFPCast(x, result);
  // Out of range the result may be anything, but not LLVM's poison.
  return b.CreateFreeze(to == nir_type_int ? b.CreateFPToSI(x, result) : b.CreateFPToUI(x, result));
}

// A double holds the product of two halves exactly, and its sum with a third closely enough that
// rounding to odd on the way down makes the two roundings one.
Value* fused_halves(Builder& b, const ValueList& operands) {
  Type* doubles = retyped(operands[0], b.getDoubleTy());
  const auto wide = [&](unsigned index) { return b.CreateFPExt(operands[index], doubles); };
  Value* sum = b.as_integer(b.CreateFAdd(b.CreateFMul(wide(0), wide(1)), wide(2)));
  constexpr uint64_t beyond_float = (uint64_t{1} << 29) - 1;
  Value* sticky = b.CreateAdd(b.CreateAnd(sum, beyond_float), whole(sum, beyond_float));
  Value* odd = b.CreateAnd(b.CreateOr(sum, sticky), ~beyond_float);
  return b.CreateFPTrunc(b.as(odd, b.getDoubleTy()), operands[0]->getType());
}

}  // namespace

Value* operation(Builder& b, nir_op op, ValueList operands, unsigned bits) {
  if (op == nir_op_bcsel) {
    Type* type = operands[llvm::isa<llvm::Constant>(operands[1]) ? 2 : 1]->getType();
    return b.CreateSelect(b.predicate(operands[0]), b.CreateBitCast(operands[1], type),
                          b.CreateBitCast(operands[2], type));
  }
  if (op == nir_op_ldexp)
    return scale(b, b.as(operands[0], b.scalar_type(bits, true)), operands[1]);
  const nir_op_info& info = nir_op_infos[op];
  const nir_alu_type input = nir_alu_type_get_base_type(info.input_types[0]);
  const nir_alu_type output = nir_alu_type_get_base_type(info.output_type);
  for (Value*& value : operands) {
    value = input != nir_type_float ? b.as_integer(value)
            : width(value) == 16    ? widen_half(b, value)
                                    : b.as(value, b.scalar_type(width(value), true));
  }
  Value* result = nullptr;
  if (info.is_conversion) {
    result = convert(b, input, output, operands[0], bits);
  } else if (op == nir_op_ffma && bits == 16) {
    result = fused_halves(b, operands);
  } else if (input == nir_type_float) {
    result = float_operation(b, op, operands);
  } else {
    result = integer_operation(b, op, operands[0], operands.back());
  }
  if (result && output == nir_type_bool && bits == 1) return b.boolean(result);
  return result && output == nir_type_float && bits == 16 ? round_to_half(b, result) : result;
}

Value* identity(Builder& b, nir_op op, unsigned bits) {
  return b.splat(b.getIntN(bits, nir_const_value_as_uint(nir_alu_binop_identity(op, bits), bits)));
}

Value* shift_lanes(Builder& b, Value* vector, Value* fill, unsigned distance) {
  llvm::SmallVector<int, 16> order;
  for (unsigned lane = 0; lane < b.gang.lanes; ++lane)
    order.push_back(int(b.gang.lanes + lane - distance));
  return b.CreateShuffleVector(b.CreateBitCast(fill, vector->getType()), vector, order);
}

Value* inclusive_scan(Builder& b, nir_op op, Value* vector, unsigned bits) {
  for (unsigned distance = 1; distance < b.gang.lanes; distance *= 2) {
    vector =
        operation(b, op, {shift_lanes(b, vector, identity(b, op, bits), distance), vector}, bits);
  }
  return vector;
}

}  // namespace trefoil::lanepipe
