#include "lower/check/shadow_values.h"

#include <array>

namespace trefoil::lower {
namespace {

// Each bit of the result is a bit of an operand, or zero.
bool moves_bits(nir_op operation) {
  switch (operation) {
    case nir_op_pack_32_2x16:
    case nir_op_pack_32_2x16_split:
    case nir_op_pack_32_4x8:
    case nir_op_pack_32_4x8_split:
    case nir_op_pack_64_2x32:
    case nir_op_pack_64_2x32_split:
    case nir_op_pack_64_4x16:
    case nir_op_unpack_32_2x16:
    case nir_op_unpack_32_2x16_split_x:
    case nir_op_unpack_32_2x16_split_y:
    case nir_op_unpack_32_4x8:
    case nir_op_unpack_64_2x32:
    case nir_op_unpack_64_2x32_split_x:
    case nir_op_unpack_64_2x32_split_y:
    case nir_op_unpack_64_4x16: return true;
    default:
      const nir_op_info& info = nir_op_infos[operation];
      const auto is_integer = [](nir_alu_type type) {
        type = nir_alu_type_get_base_type(type);
        return type == nir_type_int || type == nir_type_uint;
      };
      return info.is_conversion && is_integer(info.input_types[0]) && is_integer(info.output_type);
  }
}

// The second operand says which bits of the first make the result.
bool selects_bits(nir_op operation) {
  switch (operation) {
    case nir_op_ishl:
    case nir_op_ishr:
    case nir_op_ushr:
    case nir_op_urol:
    case nir_op_uror:
    case nir_op_extract_u8:
    case nir_op_extract_i8:
    case nir_op_extract_u16:
    case nir_op_extract_i16: return true;
    default: return false;
  }
}

nir_def* merge(nir_builder* b, nir_def* first, nir_def* second) {
  if (first == nullptr || first == second) return second;
  return second == nullptr ? first : nir_umax(b, first, second);
}

nir_def* merge_components(nir_builder* b, nir_def* source) {
  nir_def* merged = nullptr;
  for (unsigned index = 0; source != nullptr && index < source->num_components; ++index) {
    merged = merge(b, merged, nir_channel(b, source, index));
  }
  return merged;
}

class Operation {
 public:
  Operation(nir_builder* builder, const nir_alu_instr* alu, std::span<const Shadow> operands)
      : b(builder), alu_(alu), operands_(operands) {}

  Shadow shadow() const {
    const nir_op operation = alu_->op;
    if (nir_op_is_vec_or_mov(operation)) {
      return {on_each(&Operation::bits), on_each(&Operation::source_or_zero)};
    }
    if (moves_bits(operation)) return Shadow::of_bits(b, on_each(&Operation::bits), sources());
    if (selects_bits(operation)) {
      nir_def* selected = nir_build_alu2(b, operation, bits(0), value(1));
      return Shadow::of_bits(b, nir_ior(b, selected, spread(1)), sources());
    }
    switch (operation) {
      case nir_op_inot: return {bits(0), source(0)};
      case nir_op_ixor: return {nir_ior(b, bits(0), bits(1)), sources()};
      case nir_op_iand: return masked(value(0), value(1));
      case nir_op_ior: return masked(nir_inot(b, value(0)), nir_inot(b, value(1)));
      case nir_op_bcsel:
        return {nir_ior(b, nir_bcsel(b, value(0), bits(1), bits(2)), spread(0)),
                merge(b, source(0), nir_bcsel(b, value(0), source_or_zero(1), source_or_zero(2)))};
      default: return Shadow::of_source(b, sources(), alu_->def.bit_size);
    }
  }

 private:
  unsigned components(unsigned index) const {
    return nir_ssa_alu_instr_src_components(alu_, index);
  }

  nir_def* swizzled(unsigned index, nir_def* whole) const {
    if (whole == nullptr) return nullptr;
    nir_alu_src operand = alu_->src[index];
    operand.src = nir_src_for_ssa(whole);
    return nir_mov_alu(b, operand, components(index));
  }

  nir_def* value(unsigned index) const { return swizzled(index, alu_->src[index].src.ssa); }
  nir_def* source(unsigned index) const { return swizzled(index, operands_[index].source); }
  nir_def* source_or_zero(unsigned index) const {
    nir_def* own = source(index);
    return own != nullptr ? own : nir_imm_zero(b, components(index), 32);
  }
  nir_def* bits(unsigned index) const {
    nir_def* own = swizzled(index, operands_[index].bits);
    return own != nullptr ? own
                          : nir_imm_zero(b, components(index), alu_->src[index].src.ssa->bit_size);
  }

  // All the result's bits, where the operand has any that is unwritten.
  nir_def* spread(unsigned index) const {
    return Shadow::of_source(b, source_or_zero(index), alu_->def.bit_size).bits;
  }

  // For each component of the result, the source of any operand that it is made from.
  nir_def* sources() const {
    nir_def* merged = nullptr;
    for (unsigned index = 0; index < operands_.size(); ++index) {
      nir_def* own = source(index);
      if (own != nullptr && nir_op_infos[alu_->op].input_sizes[index] != 0) {
        own = nir_replicate(b, merge_components(b, own), alu_->def.num_components);
      }
      merged = merge(b, merged, own);
    }
    return merged;
  }

  nir_def* on_each(nir_def* (Operation::*part)(unsigned) const) const {
    std::array<nir_def*, NIR_ALU_MAX_INPUTS> parts{};
    for (unsigned index = 0; index < operands_.size(); ++index) parts[index] = (this->*part)(index);
    return nir_build_alu_src_arr(b, alu_->op, parts.data());
  }

  // A bit that is written, and that `first` or `second` has as zero, settles that of the result.
  Shadow masked(nir_def* first, nir_def* second) const {
    nir_def* open = nir_iand(b, nir_ior(b, first, bits(0)), nir_ior(b, second, bits(1)));
    return Shadow::of_bits(b, nir_iand(b, open, nir_ior(b, bits(0), bits(1))), sources());
  }

  nir_builder* b;
  const nir_alu_instr* alu_;
  std::span<const Shadow> operands_;
};

}  // namespace

Shadow Shadow::of_source(nir_builder* b, nir_def* source, unsigned bit_size) {
  nir_def* is_unwritten = nir_ine_imm(b, source, 0);
  return {bit_size == 1 ? is_unwritten : nir_ineg(b, nir_b2iN(b, is_unwritten, bit_size)), source};
}

Shadow Shadow::of_bits(nir_builder* b, nir_def* bits, nir_def* source) {
  nir_def* is_unwritten = bits->bit_size == 1 ? bits : nir_ine_imm(b, bits, 0);
  return {bits, nir_bcsel(b, is_unwritten, source, nir_imm_int(b, 0))};
}

nir_def* any_source(nir_builder* b, std::span<const Shadow> shadows) {
  nir_def* merged = nullptr;
  for (const Shadow& shadow : shadows)
    merged = merge(b, merged, merge_components(b, shadow.source));
  return merged;
}

Shadow shadow_of_operation(nir_builder* b, const nir_alu_instr* alu,
                           std::span<const Shadow> operands) {
  return Operation(b, alu, operands).shadow();
}

}  // namespace trefoil::lower
