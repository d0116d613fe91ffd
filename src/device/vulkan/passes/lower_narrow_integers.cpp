#include <array>
#include <unordered_map>

#include "device/vulkan/passes/passes.h"

namespace trefoil::device::vulkan {
namespace {

// GPUs compare 32 bits, and would extend each narrow minimum or maximum again for the next.
void widen_extremes(nir_shader* shader) {
  // A narrow result and its extension, by signedness.
  std::array<std::unordered_map<const nir_def*, nir_def*>, 2> extended;
  for_each_instruction(shader, nir_instr_type_alu, [&](nir_instr* instruction) {
    nir_alu_instr* alu = nir_instr_as_alu(instruction);
    const bool is_signed = alu->op == nir_op_imin || alu->op == nir_op_imax;
    if (!is_signed && alu->op != nir_op_umin && alu->op != nir_op_umax) return;
    if (alu->def.bit_size >= 32) return;
    nir_builder b = nir_builder_at(nir_before_instr(instruction));
    auto& known = extended.at(is_signed);
    const auto operand = [&](unsigned index) {
      nir_def* narrow = nir_ssa_for_alu_src(&b, alu, index);
      if (known.contains(narrow)) return known.at(narrow);
      return is_signed ? nir_i2i32(&b, narrow) : nir_u2u32(&b, narrow);
    };
    nir_def* wide = nir_build_alu2(&b, alu->op, operand(0), operand(1));
    nir_def* result = nir_u2uN(&b, wide, alu->def.bit_size);
    known.emplace(result, wide);
    nir_def_rewrite_uses(&alu->def, result);
  });
}

// The low byte of a signed texel keeps its sign when it is cut off and extended again.
void mask_instead_of_cutting(nir_shader* shader) {
  for_each_instruction(shader, nir_instr_type_alu, [](nir_instr* instruction) {
    nir_alu_instr* extension = nir_instr_as_alu(instruction);
    if (extension->op != nir_op_u2u32 || extension->def.num_components != 1) return;
    const nir_scalar cut =
        nir_scalar_chase_movs(nir_scalar_chase_alu_src(nir_get_scalar(&extension->def, 0), 0));
    if (!nir_scalar_is_alu(cut)) return;
    const nir_op operation = nir_scalar_alu_op(cut);
    if (operation != nir_op_u2u8 && operation != nir_op_i2i8 && operation != nir_op_u2u16 &&
        operation != nir_op_i2i16) {
      return;
    }
    const nir_scalar whole = nir_scalar_chase_alu_src(cut, 0);
    if (whole.def->bit_size != 32) return;
    nir_builder b = nir_builder_at(nir_before_instr(instruction));
    nir_def_rewrite_uses(&extension->def, nir_iand_imm(&b, nir_channel(&b, whole.def, whole.comp),
                                                       BITFIELD_MASK(cut.def->bit_size)));
  });
}

}  // namespace

void lower_narrow_integers(nir_shader* shader) {
  widen_extremes(shader);
  nir_lower_alu_to_scalar(shader, nullptr, nullptr);
  mask_instead_of_cutting(shader);
}

}  // namespace trefoil::device::vulkan
