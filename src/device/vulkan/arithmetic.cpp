#include <algorithm>
#include <array>
#include <optional>

#include "compiler/spirv/GLSL.std.450.h"
#include "device/vulkan/writing.h"

namespace trefoil::device::vulkan {
namespace {

std::optional<SpvOp> logical_opcode(nir_op operation) {
  switch (operation) {
    case nir_op_inot: return SpvOpLogicalNot;
    case nir_op_iand: return SpvOpLogicalAnd;
    case nir_op_ior: return SpvOpLogicalOr;
    case nir_op_ieq: return SpvOpLogicalEqual;
    case nir_op_ine:
    case nir_op_ixor: return SpvOpLogicalNotEqual;
    default: return std::nullopt;
  }
}

std::optional<SpvOp> opcode_of(nir_op operation) {
  switch (operation) {
    case nir_op_ineg: return SpvOpSNegate;
    case nir_op_iadd: return SpvOpIAdd;
    case nir_op_isub: return SpvOpISub;
    case nir_op_imul: return SpvOpIMul;
    case nir_op_idiv: return SpvOpSDiv;
    case nir_op_udiv: return SpvOpUDiv;
    case nir_op_umod: return SpvOpUMod;
    case nir_op_imod: return SpvOpSMod;
    case nir_op_irem: return SpvOpSRem;
    case nir_op_inot: return SpvOpNot;
    case nir_op_iand: return SpvOpBitwiseAnd;
    case nir_op_ior: return SpvOpBitwiseOr;
    case nir_op_ixor: return SpvOpBitwiseXor;
    case nir_op_ishl: return SpvOpShiftLeftLogical;
    case nir_op_ishr: return SpvOpShiftRightArithmetic;
    case nir_op_ushr: return SpvOpShiftRightLogical;
    case nir_op_bit_count: return SpvOpBitCount;
    case nir_op_bitfield_reverse: return SpvOpBitReverse;
    case nir_op_bitfield_insert: return SpvOpBitFieldInsert;
    case nir_op_ubitfield_extract: return SpvOpBitFieldUExtract;
    case nir_op_ibitfield_extract: return SpvOpBitFieldSExtract;
    case nir_op_ieq: return SpvOpIEqual;
    case nir_op_ine: return SpvOpINotEqual;
    case nir_op_ilt: return SpvOpSLessThan;
    case nir_op_ige: return SpvOpSGreaterThanEqual;
    case nir_op_ult: return SpvOpULessThan;
    case nir_op_uge: return SpvOpUGreaterThanEqual;
    case nir_op_fneg: return SpvOpFNegate;
    case nir_op_fadd: return SpvOpFAdd;
    case nir_op_fsub: return SpvOpFSub;
    case nir_op_fmul: return SpvOpFMul;
    case nir_op_fdiv: return SpvOpFDiv;
    case nir_op_fmod: return SpvOpFMod;
    case nir_op_frem: return SpvOpFRem;
    case nir_op_feq: return SpvOpFOrdEqual;
    case nir_op_fneu: return SpvOpFUnordNotEqual;
    case nir_op_flt: return SpvOpFOrdLessThan;
    case nir_op_fge: return SpvOpFOrdGreaterThanEqual;
    default: return std::nullopt;
  }
}

std::optional<GLSLstd450> function_of(nir_op operation) {
  switch (operation) {
    case nir_op_iabs: return GLSLstd450SAbs;
    case nir_op_isign: return GLSLstd450SSign;
    case nir_op_imin: return GLSLstd450SMin;
    case nir_op_imax: return GLSLstd450SMax;
    case nir_op_umin: return GLSLstd450UMin;
    case nir_op_umax: return GLSLstd450UMax;
    case nir_op_find_lsb: return GLSLstd450FindILsb;
    case nir_op_ufind_msb: return GLSLstd450FindUMsb;
    case nir_op_ifind_msb: return GLSLstd450FindSMsb;
    case nir_op_fabs: return GLSLstd450FAbs;
    case nir_op_fsign: return GLSLstd450FSign;
    case nir_op_fmin: return GLSLstd450NMin;
    case nir_op_fmax: return GLSLstd450NMax;
    case nir_op_ffma: return GLSLstd450Fma;
    case nir_op_flrp: return GLSLstd450FMix;
    case nir_op_ffloor: return GLSLstd450Floor;
    case nir_op_fceil: return GLSLstd450Ceil;
    case nir_op_ftrunc: return GLSLstd450Trunc;
    case nir_op_fround_even: return GLSLstd450RoundEven;
    case nir_op_ffract: return GLSLstd450Fract;
    case nir_op_fsqrt: return GLSLstd450Sqrt;
    case nir_op_frsq: return GLSLstd450InverseSqrt;
    case nir_op_fexp2: return GLSLstd450Exp2;
    case nir_op_flog2: return GLSLstd450Log2;
    case nir_op_fpow: return GLSLstd450Pow;
    case nir_op_fsin: return GLSLstd450Sin;
    case nir_op_fcos: return GLSLstd450Cos;
    default: return std::nullopt;
  }
}

// One component of an operation.
class Operation {
 public:
  Operation(Writing& writing, nir_scalar result)
      : module_(writing.module),
        values_(writing.values),
        result_(result),
        alu_(nir_instr_as_alu(result.def->parent_instr)),
        info_(nir_op_infos[alu_->op]),
        kind_(kind_of(info_.output_type)) {}

  void write() {
    const Id id = compute();
    if (alu_->exact && kind_ == Kind::real && !selects_) {
      module_.decorate(id, SpvDecorationNoContraction);
    }
    values_.set(result_, id, kind_);
  }

 private:
  nir_scalar source(unsigned index) const { return nir_scalar_chase_alu_src(result_, index); }
  unsigned bit_size() const { return result_.def->bit_size; }
  Id type() { return module_.type(kind_, bit_size()); }
  Id operand(unsigned index) {
    return values_.get(source(index), kind_of(info_.input_types[index]));
  }

  Words operands() {
    Words all;
    for (unsigned index = 0; index < info_.num_inputs; ++index) all.push_back(operand(index));
    return all;
  }

  Id constant(double value) {
    const uint64_t bits =
        kind_ == Kind::real
            ? nir_const_value_as_uint(nir_const_value_for_float(value, bit_size()), bit_size())
            : uint64_t(value);
    return module_.constant(kind_, bit_size(), bits);
  }

  Id compute() {
    if (source(0).def->bit_size == 1) {
      if (const auto opcode = logical_opcode(alu_->op)) {
        return module_.value(*opcode, type(), operands());
      }
    }
    switch (alu_->op) {
      case nir_op_bcsel: return select();
      case nir_op_ishl:
      case nir_op_ishr:
      case nir_op_ushr: return shift();
      case nir_op_imul_high:
      case nir_op_umul_high: return high_product();
      case nir_op_feq:
      case nir_op_fneu:
        if (nir_scalar_equal(source(0), source(1))) return test_for_nan();
        break;
      case nir_op_frcp: return module_.value(SpvOpFDiv, type(), {constant(1), operand(0)});
      case nir_op_pack_32_2x16_split:
      case nir_op_pack_64_2x32_split: return pack();
      case nir_op_unpack_32_2x16_split_x:
      case nir_op_unpack_64_2x32_split_x: return unpack(0);
      case nir_op_unpack_32_2x16_split_y:
      case nir_op_unpack_64_2x32_split_y: return unpack(1);
      case nir_op_ineg:
      case nir_op_iadd:
      case nir_op_isub:
      case nir_op_imul: return wrapping_operation();
      default: break;
    }
    if (info_.is_conversion) return convert();
    if (const auto opcode = opcode_of(alu_->op)) return module_.value(*opcode, type(), operands());
    if (const auto function = function_of(alu_->op)) {
      return module_.standard_function(*function, type(), operands());
    }
    refuse(info_.name);
  }

  // NVIDIA's compiler assumes that an operation on a signed type does not overflow.
  Id wrapping_operation() {
    if (!alu_->no_signed_wrap) kind_ = Kind::natural;
    Words terms;
    for (unsigned index = 0; index < info_.num_inputs; ++index) {
      terms.push_back(values_.get(source(index), kind_));
    }
    return module_.value(*opcode_of(alu_->op), type(), terms);
  }

  Id select() {
    selects_ = true;
    const auto first = values_.kind(source(1)), second = values_.kind(source(2));
    // A driver may flush or quieten what passes a selection as a float.
    if (first == second || !first || !second) kind_ = first.value_or(second.value_or(kind_));
    return module_.value(
        SpvOpSelect, type(),
        {operand(0), values_.get(source(1), kind_), values_.get(source(2), kind_)});
  }

  // NIR takes the count modulo the size.
  Id shift() {
    const uint32_t mask = bit_size() - 1;
    const Id count = nir_scalar_is_const(source(1))
                         ? module_.number(nir_scalar_as_uint(source(1)) & mask)
                         : module_.value(SpvOpBitwiseAnd, module_.type(Kind::natural, 32),
                                         {operand(1), module_.number(mask)});
    if (alu_->op == nir_op_ishl) kind_ = Kind::natural;
    return module_.value(*opcode_of(alu_->op), type(), {values_.get(source(0), kind_), count});
  }

  Id high_product() {
    const Id halves = module_.value(kind_ == Kind::integer ? SpvOpSMulExtended : SpvOpUMulExtended,
                                    module_.type(SpvOpTypeStruct, {type(), type()}), operands());
    return module_.value(SpvOpCompositeExtract, type(), {halves, 1});
  }

  Id test_for_nan() {
    const Id is_nan = module_.value(SpvOpIsNan, type(), {operand(0)});
    return alu_->op == nir_op_fneu ? is_nan : module_.value(SpvOpLogicalNot, type(), {is_nan});
  }

  Id pack() {
    const Id pair = module_.type(Kind::natural, bit_size() / 2, 2);
    return module_.value(SpvOpBitcast, type(),
                         {module_.value(SpvOpCompositeConstruct, pair, operands())});
  }

  Id unpack(uint32_t half) {
    const Id pair =
        module_.value(SpvOpBitcast, module_.type(Kind::natural, bit_size(), 2), {operand(0)});
    return module_.value(SpvOpCompositeExtract, type(), {pair, half});
  }

  Id convert() {
    const Kind from = kind_of(info_.input_types[0]);
    if (from == Kind::boolean) {
      selects_ = true;
      if (kind_ == Kind::boolean) refuse(info_.name);
      return module_.value(SpvOpSelect, type(), {operand(0), constant(1), constant(0)});
    }
    if (from == kind_ && source(0).def->bit_size == bit_size()) return operand(0);
    const auto opcode = [&](SpvOp if_real, SpvOp if_signed, SpvOp if_unsigned, Kind kind) {
      return kind == Kind::real ? if_real : kind == Kind::integer ? if_signed : if_unsigned;
    };
    return module_.value(
        from == Kind::real    ? opcode(SpvOpFConvert, SpvOpConvertFToS, SpvOpConvertFToU, kind_)
        : kind_ == Kind::real ? opcode(SpvOpFConvert, SpvOpConvertSToF, SpvOpConvertUToF, from)
                              : opcode(SpvOpFConvert, SpvOpSConvert, SpvOpUConvert, from),
        type(), {operand(0)});
  }

  Module& module_;
  Values& values_;
  nir_scalar result_;
  const nir_alu_instr* alu_;
  const nir_op_info& info_;
  Kind kind_;
  bool selects_ = false;
};

bool regroups_bits(nir_op operation) {
  constexpr std::array all{nir_op_pack_32_2x16,   nir_op_pack_32_4x8,    nir_op_pack_64_2x32,
                           nir_op_pack_64_4x16,   nir_op_unpack_32_2x16, nir_op_unpack_32_4x8,
                           nir_op_unpack_64_2x32, nir_op_unpack_64_4x16};
  return std::ranges::count(all, operation) != 0;
}

void write_cast(Writing& writing, nir_alu_instr* alu) {
  Module& module = writing.module;
  nir_def* source = alu->src[0].src.ssa;
  Words parts;
  for (unsigned index = 0; index < nir_op_infos[alu->op].input_sizes[0]; ++index) {
    parts.push_back(writing.values.get({source, alu->src[0].swizzle[index]}, Kind::natural));
  }
  const Id whole =
      parts.size() == 1
          ? parts[0]
          : module.value(SpvOpCompositeConstruct,
                         module.type(Kind::natural, source->bit_size, parts.size()), parts);
  const Id type = module.type(Kind::natural, alu->def.bit_size, alu->def.num_components);
  writing.values.scatter(&alu->def, module.value(SpvOpBitcast, type, {whole}), Kind::natural);
}

}  // namespace

void write_arithmetic(Writing& writing, nir_alu_instr* alu) {
  // Values looks through these.
  if (nir_op_is_vec_or_mov(alu->op)) return;
  if (regroups_bits(alu->op)) return write_cast(writing, alu);
  const nir_op_info& info = nir_op_infos[alu->op];
  if (info.output_size != 0 && (info.output_size != 1 || info.input_sizes[0] != 1)) {
    refuse(info.name);
  }
  for (unsigned component = 0; component < alu->def.num_components; ++component) {
    Operation(writing, {&alu->def, component}).write();
  }
}

}  // namespace trefoil::device::vulkan
