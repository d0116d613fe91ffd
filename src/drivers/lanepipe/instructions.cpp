#include "drivers/lanepipe/instructions.h"

#include <memory>
#include <set>
#include <vector>

#include "llvm/ADT/StringRef.h"

namespace trefoil::lanepipe {

std::optional<AccessInfo> access_of(const nir_intrinsic_instr* intrinsic) {
  using enum AccessInfo::Kind;
  const auto describe = [intrinsic](AccessInfo::Kind kind, Space space, unsigned address) {
    const nir_def& data = kind == store ? *intrinsic->src[0].ssa : intrinsic->def;
    const unsigned flags =
        nir_intrinsic_has_access(intrinsic) ? nir_intrinsic_access(intrinsic) : 0;
    return AccessInfo{.kind = kind,
                      .space = space,
                      .address = source(intrinsic->src[address]),
                      .components = data.num_components,
                      .bit_size = data.bit_size,
                      .base = nir_intrinsic_has_base(intrinsic) ? nir_intrinsic_base(intrinsic) : 0,
                      .constant = intrinsic->intrinsic == nir_intrinsic_load_global_constant ||
                                  intrinsic->intrinsic == nir_intrinsic_load_ubo,
                      .coherent = (flags & (ACCESS_VOLATILE | ACCESS_COHERENT)) != 0};
  };
  switch (intrinsic->intrinsic) {
    case nir_intrinsic_load_global:
    case nir_intrinsic_load_global_constant: return describe(load, Space::global, 0);
    case nir_intrinsic_load_shared: return describe(load, Space::shared, 0);
    case nir_intrinsic_load_scratch: return describe(load, Space::scratch, 0);
    case nir_intrinsic_load_ubo: {
      const bool images = nir_scalar_as_uint(source(intrinsic->src[0])) == image_block;
      return describe(load, images ? Space::images : Space::arguments, 1);
    }
    case nir_intrinsic_store_global: return describe(store, Space::global, 1);
    case nir_intrinsic_store_shared: return describe(store, Space::shared, 1);
    case nir_intrinsic_store_scratch: return describe(store, Space::scratch, 1);
    case nir_intrinsic_global_atomic:
    case nir_intrinsic_global_atomic_swap: return describe(atomic, Space::global, 0);
    case nir_intrinsic_shared_atomic:
    case nir_intrinsic_shared_atomic_swap: return describe(atomic, Space::shared, 0);
    default: return std::nullopt;
  }
}

std::optional<AccessInfo> access_of(const nir_instr* instruction) {
  if (instruction->type != nir_instr_type_intrinsic) return std::nullopt;
  return access_of(nir_instr_as_intrinsic(instruction));
}

Displaced displaced(const AccessInfo& access) {
  const nir_scalar address = access.address;
  for (unsigned side = 0; side < 2 && operation_of(address) == nir_op_iadd; ++side) {
    if (!nir_scalar_is_const(operand(address, 1 - side))) continue;
    const uint64_t offset = uint64_t(nir_scalar_as_int(operand(address, 1 - side))) + access.base;
    // Offsets into the small spaces wrap there, and in the global one this only errs towards
    // overlap.
    return {operand(address, side), int32_t(offset)};
  }
  return {address, access.base};
}

bool is_division(nir_op operation) {
  return operation == nir_op_idiv || operation == nir_op_udiv || operation == nir_op_irem ||
         operation == nir_op_umod || operation == nir_op_imod;
}

bool gives_float(nir_op operation) {
  return nir_alu_type_get_base_type(nir_op_infos[operation].output_type) == nir_type_float;
}

bool is_cheap(nir_op operation) { return !is_division(operation) && !gives_float(operation); }

bool is_group_barrier(const nir_instr* instruction) {
  if (instruction->type != nir_instr_type_intrinsic) return false;
  const auto* intrinsic = nir_instr_as_intrinsic(instruction);
  return intrinsic->intrinsic == nir_intrinsic_barrier &&
         nir_intrinsic_execution_scope(intrinsic) >= SCOPE_WORKGROUP;
}

bool is_fence(const nir_instr* instruction) {
  if (instruction->type != nir_instr_type_intrinsic) return false;
  const auto* intrinsic = nir_instr_as_intrinsic(instruction);
  return intrinsic->intrinsic == nir_intrinsic_barrier &&
         nir_intrinsic_execution_scope(intrinsic) < SCOPE_SUBGROUP;
}

bool is_patience(const nir_instr* instruction) {
  return instruction->type == nir_instr_type_intrinsic &&
         nir_instr_as_intrinsic(instruction)->intrinsic == patience_intrinsic;
}

bool is_turns_function(const nir_function* function) {
  return function->name && llvm::StringRef(function->name) == turns_function;
}

bool is_refill(const nir_instr* instruction) {
  if (instruction->type != nir_instr_type_intrinsic) return false;
  const nir_intrinsic_op operation = nir_instr_as_intrinsic(instruction)->intrinsic;
  return operation == next_item_intrinsic || operation == refill_intrinsic;
}

bool is_subgroup_operation(const nir_intrinsic_instr* intrinsic) {
  switch (intrinsic->intrinsic) {
    case nir_intrinsic_load_subgroup_id:
    case nir_intrinsic_load_subgroup_invocation:
    case nir_intrinsic_load_num_subgroups:
    case nir_intrinsic_ballot:
    case nir_intrinsic_vote_any:
    case nir_intrinsic_vote_all:
    case nir_intrinsic_read_invocation:
    case nir_intrinsic_shuffle:
    case nir_intrinsic_reduce:
    case nir_intrinsic_inclusive_scan:
    case nir_intrinsic_exclusive_scan: return true;
    case nir_intrinsic_barrier: return nir_intrinsic_execution_scope(intrinsic) == SCOPE_SUBGROUP;
    default: return false;
  }
}

nir_scalar source(const nir_src& used, unsigned component) {
  return nir_scalar_resolved(used.ssa, component);
}

nir_scalar operand(const nir_alu_instr* alu, unsigned index) {
  return source(alu->src[index].src, alu->src[index].swizzle[0]);
}

nir_op operation_of(nir_scalar value) {
  return nir_scalar_is_alu(value) ? nir_scalar_alu_op(value) : nir_op_mov;
}

nir_scalar operand(nir_scalar value, unsigned index) {
  return nir_scalar_chase_movs(nir_scalar_chase_alu_src(value, index));
}

bool any_instruction(nir_cf_node* node, llvm::function_ref<bool(nir_instr*)> matches) {
  nir_foreach_block_in_cf_node(block, node) {
    nir_foreach_instr(instruction, block) {
      if (matches(instruction)) return true;
    }
  }
  return false;
}

void for_each_instruction(nir_cf_node* node, llvm::function_ref<void(nir_instr*)> visit) {
  any_instruction(node, [visit](nir_instr* instruction) {
    visit(instruction);
    return false;
  });
}

void for_each_reached_instruction(nir_cf_node* node, llvm::function_ref<void(nir_instr*)> visit) {
  std::set<const nir_function_impl*> reached;
  for (std::vector pending{node}; !pending.empty();) {
    node = pending.back();
    pending.pop_back();
    for_each_instruction(node, [&](nir_instr* instruction) {
      visit(instruction);
      if (instruction->type != nir_instr_type_call) return;
      nir_function_impl* callee = nir_instr_as_call(instruction)->callee->impl;
      if (callee && reached.insert(callee).second) pending.push_back(&callee->cf_node);
    });
  }
}

void for_each_operand(nir_instr* instruction, llvm::function_ref<void(nir_scalar)> visit) {
  if (instruction->type == nir_instr_type_alu) {
    const auto* alu = nir_instr_as_alu(instruction);
    if (nir_op_is_vec_or_mov(alu->op)) return;
    for (unsigned index = 0; index < nir_op_infos[alu->op].num_inputs; ++index) {
      visit(operand(alu, index));
    }
    return;
  }
  const auto each_component = [](nir_src* used, void* data) {
    for (unsigned component = 0; component < used->ssa->num_components; ++component) {
      (*static_cast<decltype(visit)*>(data))(source(*used, component));
    }
    return true;
  };
  nir_foreach_src(instruction, each_component, &visit);
}

void index_function(nir_function_impl* function) {
  nir_index_ssa_defs(function);
  nir_metadata_require(function, nir_metadata_control_flow);
  nir_index_instrs(function);
}

std::string text_of(const nir_instr* instruction) {
  const std::unique_ptr<char, void (*)(void*)> text(nir_instr_as_str(instruction, nullptr),
                                                    ralloc_free);
  return llvm::StringRef(text.get()).trim().str();
}

nir_loop* loop_of(const nir_cf_node* node) {
  nir_cf_node* outer = node->parent;
  while (outer && outer->type != nir_cf_node_loop) outer = outer->parent;
  return outer ? nir_cf_node_as_loop(outer) : nullptr;
}

bool jumps_out(nir_cf_node* node) {
  const nir_loop* outer = loop_of(node);
  nir_foreach_block_in_cf_node(block, node) {
    if (nir_block_ends_in_jump(block) && loop_of(&block->cf_node) == outer) return true;
  }
  return false;
}

bool holds_long_chain(nir_cf_node* node) {
  constexpr unsigned longest_ordinary = 8;
  // In the order of blocks, each `if` is entered before its first side and left after its second.
  unsigned depth = 0;
  nir_foreach_block_in_cf_node(block, node) {
    const nir_cf_node* before = nir_cf_node_prev(&block->cf_node);
    if (before && before->type == nir_cf_node_if) --depth;
    if (nir_block_get_following_if(block) && ++depth > longest_ordinary) return true;
  }
  return false;
}

bool falls_through(nir_block* block) {
  return nir_block_is_reachable(block) && !nir_block_ends_in_jump(block);
}

}  // namespace trefoil::lanepipe
