// Filters of images add, compare and divide bytes as ints, though nothing on the way needs more
// than 16 bits. A register holds twice as many of those.

#include <algorithm>
#include <array>
#include <vector>

#include "drivers/lanepipe/analysis/short_ranges.h"
#include "drivers/lanepipe/analysis/turns.h"
#include "drivers/lanepipe/instructions.h"
#include "drivers/lanepipe/passes/passes.h"
#include "drivers/lanepipe/passes/retype.h"
#include "drivers/lanepipe/passes/rewrite.h"
#include "llvm/ADT/IntEqClasses.h"

namespace trefoil::lanepipe {
namespace {

// In operations on a register. Widening a result costs as much as two save.
constexpr double widening = 2;

bool is_shift(nir_op operation) {
  return operation == nir_op_ishl || operation == nir_op_ishr || operation == nir_op_ushr;
}

bool is_leaf(nir_scalar value) { return is_promoted(value) || operation_of(value) == nir_op_b2i32; }

// The operands that become shorts.
llvm::SmallVector<nir_scalar, 2> narrowed_operands(nir_def* value) {
  llvm::SmallVector<nir_scalar, 2> operands;
  if (value->parent_instr->type == nir_instr_type_phi) {
    nir_foreach_phi_src(way, nir_instr_as_phi(value->parent_instr)) {
      operands.push_back(source(way->src));
    }
  } else if (!is_leaf({value, 0})) {
    const nir_op operation = operation_of({value, 0});
    const unsigned end = is_shift(operation) ? 1 : nir_op_infos[operation].num_inputs;
    for (unsigned index = operation == nir_op_bcsel; index < end; ++index) {
      operands.push_back(operand({value, 0}, index));
    }
  }
  return operands;
}

// What gives the same on shorts, or nir_op_mov if nothing does.
nir_op on_shorts(nir_op operation, bool all_signed, bool all_unsigned) {
  constexpr std::array<std::array<nir_op, 2>, 9> twins{{{nir_op_imin, nir_op_umin},
                                                        {nir_op_imax, nir_op_umax},
                                                        {nir_op_ishr, nir_op_ushr},
                                                        {nir_op_idiv, nir_op_udiv},
                                                        {nir_op_irem, nir_op_umod},
                                                        {nir_op_ilt, nir_op_ult},
                                                        {nir_op_ige, nir_op_uge},
                                                        {nir_op_ieq, nir_op_ieq},
                                                        {nir_op_ine, nir_op_ine}}};
  for (const auto& [with_sign, without] : twins) {
    if (operation != with_sign && operation != without) continue;
    return all_unsigned ? without : all_signed && operation == with_sign ? with_sign : nir_op_mov;
  }
  if (operation == nir_op_iabs) return all_signed ? operation : nir_op_mov;
  const bool keeps_low_bits = operation == nir_op_iadd || operation == nir_op_ineg ||
                              operation == nir_op_imul || operation == nir_op_ishl ||
                              operation == nir_op_iand || operation == nir_op_bcsel;
  return keeps_low_bits ? operation : nir_op_mov;
}

class Shortener : Retyping {
 public:
  explicit Shortener(nir_function_impl* function)
      : Retyping(function, 16),
        ranges_(function),
        in_address_(function->ssa_alloc),
        can_narrow_(function->ssa_alloc) {}

  bool run() {
    for_each_instruction(&b->impl->cf_node, [&](nir_instr* instruction) {
      if (const auto access = access_of(instruction)) note_address(access->address);
    });
    std::vector<nir_def*> values;
    for_each_instruction(&b->impl->cf_node, [&](nir_instr* instruction) {
      nir_def* value = nir_instr_def(instruction);
      if (!value || !can_narrow(value)) return;
      can_narrow_[value->index] = true;
      values.push_back(value);
    });
    keep_those_that_pay(values);
    retype(values);
    return !values.empty();
  }

 private:
  // Strides and the bounds of tables are found on ints.
  void note_address(nir_scalar address) {
    for (std::vector pending{address}; !pending.empty();) {
      const nir_scalar value = pending.back();
      pending.pop_back();
      if (in_address_[value.def->index] || !nir_scalar_is_alu(value)) continue;
      in_address_[value.def->index] = true;
      for_each_operand(value.def->parent_instr, [&](nir_scalar used) { pending.push_back(used); });
    }
  }

  nir_op short_operation(nir_def* value) const {
    const auto operands = narrowed_operands(value);
    const auto all = [&](bool (*fits)(Range)) {
      return std::ranges::all_of(operands, [&](nir_scalar used) { return fits(ranges_[used]); });
    };
    return on_shorts(operation_of({value, 0}), all(fits_short), all(fits_unsigned_short));
  }

  bool can_narrow(nir_def* value) const {
    const nir_scalar own{value, 0};
    if (value->num_components != 1 || in_address_[value->index]) return false;
    const bool known = ranges_[own].is_known();
    if (!nir_scalar_is_alu(own)) return known && value->parent_instr->type == nir_instr_type_phi;
    if (is_leaf(own)) return known;
    const nir_op operation = operation_of(own);
    if ((is_shift(operation) || is_division(operation)) &&
        (!nir_scalar_is_const(operand(own, 1)) ||
         (is_shift(operation) && nir_scalar_as_uint(operand(own, 1)) >= 16))) {
      return false;
    }
    const bool compares = value->bit_size == 1 && operation != nir_op_bcsel &&
                          nir_op_infos[operation].output_type == nir_type_bool1;
    return (known || compares) && short_operation(value) != nir_op_mov;
  }

  // How often the value has to be widened again, for each time that it is made.
  double share_needed_wide(nir_def* value) const {
    if (value->bit_size == 1) return 0;
    double most = 0;
    nir_foreach_use(use, value) {
      nir_instr* user = nir_src_parent_instr(use);
      const nir_def* result = nir_instr_def(user);
      const bool cuts =
          user->type == nir_instr_type_alu && result->bit_size != 1 && result->bit_size <= 16;
      if (!cuts && !(result && can_narrow_[result->index]))
        most = std::max(most, weight(user->block));
    }
    return std::min(1.0, most / weight(value->parent_instr->block));
  }

  double gain_of(nir_def* value) const {
    const nir_scalar own{value, 0};
    if (is_promoted(own)) {
      // The bytes of a pixel come packed in a word, which holds each as an int for free.
      const unsigned together = operand(own, 0).def->num_components;
      return together > 1 && together <= 4 ? -1 : 0.5 * (1 - share_needed_wide(value));
    }
    const nir_op operation = operation_of(own);
    double gain = is_division(operation)     ? 8
                  : operation == nir_op_imul ? 3
                                             : nir_scalar_is_alu(own);
    for (const nir_scalar used : narrowed_operands(value)) {
      if (!nir_scalar_is_const(used) && !can_narrow_[used.def->index]) gain -= widening;
    }
    return gain - widening * share_needed_wide(value);
  }

  // Values that feed each other are narrowed together or not at all.
  void keep_those_that_pay(std::vector<nir_def*>& values) const {
    llvm::IntEqClasses families(can_narrow_.size());
    for (nir_def* value : values) {
      for (const nir_scalar used : narrowed_operands(value)) {
        if (can_narrow_[used.def->index]) families.join(value->index, used.def->index);
      }
    }
    std::vector<double> gains(can_narrow_.size());
    for (nir_def* value : values) {
      const unsigned family = families.findLeader(value->index);
      gains[family] += weight(value->parent_instr->block) * gain_of(value);
    }
    std::erase_if(values, [&](const nir_def* value) {
      const unsigned family = families.findLeader(value->index);
      return gains[family] < least_gain;
    });
  }

  nir_def* cut(nir_def* value) override { return nir_u2u16(b, value); }

  nir_def* remake(nir_scalar value) override {
    const nir_op operation = operation_of(value);
    if (is_leaf(value)) {
      nir_def* original = value_of(b, operand(value, 0));
      return operation == nir_op_b2i32   ? nir_b2i16(b, original)
             : operation == nir_op_u2u32 ? nir_u2uN(b, original, 16)
                                         : nir_i2iN(b, original, 16);
    }
    std::array<nir_def*, 3> operands{};
    for (unsigned index = 0; index < nir_op_infos[operation].num_inputs; ++index) {
      const bool stays = operation == nir_op_bcsel ? index == 0 : is_shift(operation) && index == 1;
      operands.at(index) =
          stays ? value_of(b, operand(value, index)) : narrow(operand(value, index));
    }
    return nir_build_alu_src_arr(b, short_operation(value.def), operands.data());
  }

  nir_def* widen(nir_scalar old, nir_def* made) override {
    if (made->bit_size == 1) return made;
    return ranges_[old].is_natural() ? nir_u2u32(b, made) : nir_i2i32(b, made);
  }

  static constexpr double least_gain = 4;

  ShortRanges ranges_;
  std::vector<bool> in_address_;
  std::vector<bool> can_narrow_;
};

}  // namespace

bool narrow_to_shorts(nir_shader* shader) {
  nir_function_impl* function = nir_shader_get_entrypoint(shader);
  const auto promotes = [](nir_instr* instruction) {
    return instruction->type == nir_instr_type_alu && is_promoted({nir_instr_def(instruction), 0});
  };
  if (!any_instruction(&function->cf_node, promotes)) return false;
  index_function(function);
  return Shortener(function).run();
}

}  // namespace trefoil::lanepipe
