#include <algorithm>

#include "drivers/lanepipe/analysis/ranges.h"
#include "drivers/lanepipe/analysis/tables.h"
#include "drivers/lanepipe/analysis/wraps.h"
#include "drivers/lanepipe/passes/passes.h"
#include "drivers/lanepipe/passes/rewrite.h"
#include "drivers/lanepipe/target.h"
#include "llvm/ADT/SmallVector.h"
#include "nir/access.h"
#include "nir/place_objects.h"

namespace trefoil::lanepipe {
namespace {

constexpr unsigned most_bounded_bytes = 1024;
constexpr size_t most_address_terms = 8;

// No kernel's own minimum has this mark, so none is merged with one that may be dropped.
nir_def* bound(nir_builder* b, nir_def* offset, uint64_t last) {
  nir_def* bounded = nir_umin_imm(b, offset, last);
  nir_instr_as_alu(bounded->parent_instr)->no_unsigned_wrap = true;
  return bounded;
}

bool bound_offset(nir_builder* b, nir_intrinsic_instr* intrinsic, void*) {
  nir_src* offset = &intrinsic->src[1];
  uint64_t size = 0;
  if (const auto access = MemoryAccess::of(&intrinsic->instr)) {
    if (access->place().spaces != nir_var_function_temp) return false;
    offset = nir_get_io_offset_src(intrinsic);
    size = size_of(access->place().object);
    if (size > 4 * host_target().lanes()) return false;
  } else if (intrinsic->intrinsic == nir_intrinsic_load_global_constant_bounded &&
             nir_src_is_const(intrinsic->src[2])) {
    size = nir_src_as_uint(intrinsic->src[2]);
  }
  if (size == 0 || size > most_bounded_bytes || nir_src_is_const(*offset)) return false;
  // An access that only begins inside the object stays where it is.
  const uint64_t step = std::min(nir_intrinsic_align(intrinsic), 4U);
  const uint64_t last = (size - 1) & -step;
  if (last == 0) return false;
  b->cursor = nir_before_instr(&intrinsic->instr);
  nir_src_rewrite(offset, bound(b, offset->ssa, last));
  return true;
}

// An address as terms that the whole gang shares, and one more.
struct Terms {
  llvm::SmallVector<nir_scalar, 4> common;
  nir_scalar own;
};

Terms address_terms(nir_scalar address, const Shapes& shapes) {
  Terms terms{.own = address};
  while (operation_of(terms.own) == nir_op_iadd && terms.common.size() < most_address_terms) {
    const unsigned side = shapes[operand(terms.own, 0)].has(within_gang) ? 0 : 1;
    if (shapes[operand(terms.own, 1 - side)].has(within_gang)) break;
    terms.common.push_back(operand(terms.own, 1 - side));
    terms.own = operand(terms.own, side);
  }
  return terms;
}

void mark(nir_intrinsic_instr* intrinsic, const Terms& terms, Range range) {
  nir_builder builder = nir_builder_at(nir_before_instr(&intrinsic->instr));
  nir_builder* b = &builder;
  const unsigned bits = terms.own.def->bit_size;
  nir_def* base = nir_imm_intN_t(b, range.low, bits);
  for (const nir_scalar term : terms.common) base = nir_iadd(b, value_of(b, term), base);
  nir_scalar own = terms.own;
  if (operation_of(own) == nir_op_u2u64) own = operand(own, 0);
  nir_def* offset = nir_iadd_imm(b, nir_u2uN(b, value_of(b, own), 32), -range.low);
  const bool is_bounded =
      operation_of(own) == nir_op_umin && offset == own.def && nir_scalar_is_const(operand(own, 1));
  if (!is_bounded) offset = nir_umin_imm(b, offset, range.high - range.low);
  nir_src_rewrite(nir_get_io_offset_src(intrinsic), nir_iadd(b, base, nir_u2uN(b, offset, bits)));
}

Shapes shapes_for_rows(nir_function_impl* function, const Variant& variant) {
  index_function(function);
  return {function, variant, {.lanes = host_target().lanes(), .rows = 2}};
}

}  // namespace

bool bound_small_objects(nir_shader* shader) {
  return nir_shader_intrinsics_pass(shader, bound_offset, nir_metadata_control_flow, nullptr);
}

bool drop_needless_bounds(nir_shader* shader, const Variant& variant) {
  nir_function_impl* kernel = nir_shader_get_entrypoint(shader);
  const Shapes shapes = shapes_for_rows(kernel, variant);
  return replace_values(shader, [&](nir_builder* b, nir_instr* instruction) -> nir_def* {
    if (instruction->type != nir_instr_type_alu) return nullptr;
    const nir_alu_instr* alu = nir_instr_as_alu(instruction);
    if (alu->op != nir_op_umin || !alu->no_unsigned_wrap || !nir_scalar_is_const(operand(alu, 1)))
      return nullptr;
    const bool needed = b->impl == kernel && !variant.scalar &&
                        !shapes[{const_cast<nir_def*>(&alu->def), 0}].regular;
    return needed ? nullptr : value_of(b, operand(alu, 0));
  });
}

bool mark_tables(nir_shader* shader, const Variant& variant) {
  nir_function_impl* function = nir_shader_get_entrypoint(shader);
  const Shapes shapes = shapes_for_rows(function, variant);
  const Ranges ranges(function, variant);
  bool progress = false;
  for_each_instruction(&function->cf_node, [&](nir_instr* instruction) {
    const auto access = access_of(instruction);
    if (!access || shapes[access->address].regular || wraps_round(*access, shapes)) return;
    const Terms terms = address_terms(access->address, shapes);
    const Range range = ranges[terms.own];
    const int64_t bytes = access->bytes();
    if (!range.is_known() || range.high - range.low + bytes > most_table_bytes(*access, variant) ||
        !is_aligned(terms.own, bytes)) {
      return;
    }
    mark(nir_instr_as_intrinsic(instruction), terms, {range.low & -bytes, range.high & -bytes});
    progress = true;
  });
  nir_metadata_preserve(function, nir_metadata_control_flow);
  return progress;
}

}  // namespace trefoil::lanepipe
