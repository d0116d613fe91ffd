#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "drivers/lanepipe/instructions.h"
#include "drivers/lanepipe/passes/passes.h"
#include "drivers/lanepipe/passes/rewrite.h"
#include "llvm/ADT/DenseSet.h"

namespace trefoil::lanepipe {
namespace {

// The operand through which `value` is `sum` plus some terms.
std::optional<unsigned> way_to(nir_scalar sum, nir_scalar value, unsigned depth = 0) {
  constexpr unsigned deepest = 4;
  const nir_op operation = operation_of(value);
  const bool adds = operation == nir_op_fadd || operation == nir_op_iadd;
  if ((!adds && operation != nir_op_ffma) || depth == deepest) return std::nullopt;
  for (unsigned index = adds ? 0 : 2; index < nir_op_infos[operation].num_inputs; ++index) {
    const nir_scalar used = operand(value, index);
    if (nir_scalar_equal(used, sum) || way_to(sum, used, depth + 1)) return index;
  }
  return std::nullopt;
}

// Whether the bits may be those of a signalling NaN, as an integer's in a union can be.
bool may_signal(nir_scalar sum) {
  llvm::DenseSet<const nir_def*> seen;
  std::vector<nir_scalar> pending{sum};
  while (!pending.empty()) {
    const nir_scalar value = pending.back();
    pending.pop_back();
    if (!seen.insert(value.def).second || nir_scalar_is_undef(value)) continue;
    nir_instr* maker = value.def->parent_instr;
    const nir_op operation = operation_of(value);
    if (nir_scalar_is_const(value)) {
      if (std::isnan(nir_scalar_as_float(value))) return true;
    } else if (maker->type == nir_instr_type_phi) {
      nir_foreach_phi_src(way, nir_instr_as_phi(maker)) pending.push_back(source(way->src));
    } else if (operation == nir_op_bcsel) {
      pending.insert(pending.end(), {operand(value, 1), operand(value, 2)});
    } else if (operation == nir_op_fneg || operation == nir_op_fabs || operation == nir_op_fmin ||
               operation == nir_op_fmax || !gives_float(operation)) {
      return true;
    }
  }
  return false;
}

// Adding minus zero changes no float but a signalling NaN, not even a zero.
nir_def* nothing_to_add(nir_builder* b, nir_op operation, unsigned index, unsigned bits) {
  if (operation == nir_op_iadd) return nir_imm_intN_t(b, 0, bits);
  return nir_imm_floatN_t(b, operation == nir_op_ffma && index == 1 ? 0.0 : -0.0, bits);
}

bool sink_last_term(nir_phi_instr* phi) {
  if (exec_list_length(&phi->srcs) != 2) return false;
  auto* adding = exec_node_data(nir_phi_src, exec_list_get_head(&phi->srcs), node);
  auto* idle = exec_node_data(nir_phi_src, exec_list_get_tail(&phi->srcs), node);
  if (!way_to(source(idle->src), source(adding->src))) std::swap(adding, idle);
  const nir_scalar value = source(adding->src);
  const auto way = way_to(source(idle->src), value);
  const nir_op operation = operation_of(value);
  if (!way || (gives_float(operation) && may_signal(source(idle->src)))) return false;

  nir_builder builder = nir_builder_at(nir_after_phis(phi->instr.block));
  nir_builder* b = &builder;
  std::array<nir_def*, 3> operands{};
  for (unsigned index = 0; index < nir_op_infos[operation].num_inputs; ++index) {
    b->cursor = nir_after_block(adding->pred);
    nir_def* own = value_of(b, operand(value, index));
    if (index == *way && own == idle->src.ssa) {
      operands.at(index) = own;
      continue;
    }
    b->cursor = nir_after_block(idle->pred);
    nir_phi_instr* merged = nir_phi_instr_create(b->shader);
    nir_def_init(&merged->instr, &merged->def, 1, own->bit_size);
    nir_phi_instr_add_src(merged, adding->pred, own);
    nir_phi_instr_add_src(
        merged, idle->pred,
        index == *way ? idle->src.ssa : nothing_to_add(b, operation, index, own->bit_size));
    nir_instr_insert_before(&phi->instr, &merged->instr);
    operands.at(index) = &merged->def;
  }
  b->cursor = nir_after_phis(phi->instr.block);
  b->exact = true;
  nir_def_replace(&phi->def, nir_build_alu_src_arr(b, operation, operands.data()));
  return true;
}

}  // namespace

bool sink_sums(nir_shader* shader) {
  // There the addition would flush a denormal that the kernel leaves alone.
  if (nir_is_denorm_flush_to_zero(shader->info.float_controls_execution_mode, 32)) return false;
  nir_function_impl* function = nir_shader_get_entrypoint(shader);
  bool progress = false;
  nir_foreach_block(block, function) {
    const nir_cf_node* before = nir_cf_node_prev(&block->cf_node);
    if (!before || before->type != nir_cf_node_if || !loop_of(before)) continue;
    for (bool changed = true; std::exchange(changed, false);) {
      nir_foreach_phi_safe(phi, block) {
        if (!sink_last_term(phi)) continue;
        changed = progress = true;
        break;
      }
    }
  }
  nir_metadata_preserve(function, nir_metadata_control_flow);
  return progress;
}

}  // namespace trefoil::lanepipe
