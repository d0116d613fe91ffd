// Clang keeps a `bool` variable in a byte. In a vector each test of one would unpack bytes into a
// mask, and each assignment would pack them again.

#include <array>
#include <vector>

#include "drivers/lanepipe/instructions.h"
#include "drivers/lanepipe/passes/passes.h"
#include "drivers/lanepipe/passes/retype.h"
#include "drivers/lanepipe/passes/rewrite.h"

namespace trefoil::lanepipe {
namespace {

// Whether the value is a byte that is zero or one if its operands are.
bool keeps_truth(nir_def* value) {
  const nir_op operation = operation_of({value, 0});
  return value->bit_size == 8 && value->num_components == 1 &&
         (value->parent_instr->type == nir_instr_type_phi || operation == nir_op_bcsel ||
          operation == nir_op_iand || operation == nir_op_ior || operation == nir_op_ixor);
}

class Truths : Retyping {
 public:
  explicit Truths(nir_function_impl* function)
      : Retyping(function, 1), is_truth_(function->ssa_alloc) {}

  bool run() {
    std::vector<nir_def*> values;
    for_each_instruction(&b->impl->cf_node, [&](nir_instr* instruction) {
      nir_def* value = nir_instr_def(instruction);
      if (!value || !keeps_truth(value)) return;
      is_truth_[value->index] = true;
      values.push_back(value);
    });
    const auto is_refuted = [&](nir_def* value) {
      return !(is_truth_[value->index] = has_only_truths(value));
    };
    while (std::erase_if(values, is_refuted) != 0) {
    }
    retype(values);
    return !values.empty();
  }

 private:
  bool has_only_truths(nir_def* value) const {
    bool all = true;
    const auto look = [&](nir_scalar used) {
      all &= used.def->bit_size == 1 || is_truth_[used.def->index] || nir_scalar_is_undef(used) ||
             operation_of(used) == nir_op_b2i8 ||
             (nir_scalar_is_const(used) && nir_scalar_as_uint(used) <= 1);
    };
    if (value->parent_instr->type == nir_instr_type_phi) {
      nir_foreach_phi_src(way, nir_instr_as_phi(value->parent_instr)) look(source(way->src));
    } else {
      for_each_operand(value->parent_instr, look);
    }
    return all;
  }

  nir_def* cut(nir_def* value) override {
    return value->bit_size == 1 ? value : nir_ine_imm(b, value, 0);
  }

  nir_def* remake(nir_scalar value) override {
    std::array<nir_def*, 3> operands{};
    for (unsigned index = 0; index < nir_op_infos[operation_of(value)].num_inputs; ++index) {
      operands.at(index) = narrow(operand(value, index));
    }
    return nir_build_alu_src_arr(b, operation_of(value), operands.data());
  }

  nir_def* widen(nir_scalar /*old*/, nir_def* made) override { return nir_b2i8(b, made); }

  std::vector<bool> is_truth_;
};

}  // namespace

bool restore_booleans(nir_shader* shader) {
  return Truths(nir_shader_get_entrypoint(shader)).run();
}

}  // namespace trefoil::lanepipe
