// A kernel that knows only its global ids cannot tell how its work-items are grouped, nor in which
// order their instructions run. So its groups can be those that suit the GPU, and one invocation
// can be several work-items. Their loads are then in flight together, and what is the same for all
// is done once.

#include <algorithm>
#include <memory>
#include <unordered_set>
#include <utility>
#include <vector>

#include "compiler/nir/nir_control_flow.h"
#include "device/vulkan/passes/passes.h"
#include "util/hash_table.h"

namespace trefoil::device::vulkan {
namespace {

bool is_intrinsic(const nir_instr* instruction, nir_intrinsic_op which) {
  return instruction->type == nir_instr_type_intrinsic &&
         nir_instr_as_intrinsic(instruction)->intrinsic == which;
}

bool is_id(const nir_instr* instruction) {
  return is_intrinsic(instruction, nir_intrinsic_load_global_invocation_id);
}

template <typename Test>
bool any_source(nir_instr* instruction, Test test) {
  return !nir_foreach_src(
      instruction,
      [](nir_src* source, void* own) { return !(*static_cast<Test*>(own))(source->ssa); }, &test);
}

bool touches_memory(const nir_instr* instruction) {
  if (instruction->type != nir_instr_type_intrinsic) return instruction->type == nir_instr_type_tex;
  const nir_intrinsic_instr* access = nir_instr_as_intrinsic(instruction);
  if (access->intrinsic == nir_intrinsic_load_ubo) return !nir_src_is_const(access->src[1]);
  return nir_intrinsic_has_access(access);
}

// A branch that is all that is left of `list` after some arithmetic, with one side empty.
struct Guard {
  nir_block* arithmetic;
  nir_if* branch;
  exec_list* rest;
};

// Such branches at a kernel's start check its bounds, and nearly all work-items pass them.
std::vector<Guard> guards_of(exec_list* list) {
  std::vector<Guard> guards;
  while (exec_list_length(list) == 3) {
    auto* first = exec_node_data(nir_block, exec_list_get_head(list), cf_node.node);
    auto* last = exec_node_data(nir_block, exec_list_get_tail(list), cf_node.node);
    nir_cf_node* middle = nir_cf_node_next(&first->cf_node);
    if (middle->type != nir_cf_node_if || !exec_list_is_empty(&last->instr_list)) break;
    nir_foreach_instr(instruction, first) {
      if (touches_memory(instruction)) return guards;
    }
    nir_if* branch = nir_cf_node_as_if(middle);
    const bool skips_then = nir_cf_list_is_empty_block(&branch->then_list);
    if (!skips_then && !nir_cf_list_is_empty_block(&branch->else_list)) break;
    list = skips_then ? &branch->else_list : &branch->then_list;
    guards.push_back({first, branch, list});
  }
  return guards;
}

// What differs between the work-items that pass all guards. The function has registers for phis.
class Variation {
 public:
  explicit Variation(exec_list* body) {
    const std::vector<Guard> guards = guards_of(body);
    do {
      for (const Guard& guard : guards) visit(guard.arithmetic, false);
      visit(guards.empty() ? body : guards.back().rest, false, nullptr);
    } while (std::exchange(changed_, false));
  }

  // A value or a register, or a loop that work-items leave at different times.
  bool varies(const void* part) const { return varying_.contains(part); }
  bool varies(nir_instr* instruction) const {
    return varies(nir_instr_def(instruction)) ||
           any_source(instruction, [&](nir_def* source) { return varies(source); });
  }
  // Whether copies would wait for memory, or turn in a loop, one after another.
  bool serialises() const { return serialises_; }

 private:
  void mark(const void* part) { changed_ |= varying_.insert(part).second; }

  void visit(nir_block* block, bool apart) {
    nir_foreach_instr(instruction, block) {
      if (!apart && !is_id(instruction) && !varies(instruction)) continue;
      if (const nir_def* value = nir_instr_def(instruction)) mark(value);
      if (is_intrinsic(instruction, nir_intrinsic_store_reg)) {
        mark(nir_instr_as_intrinsic(instruction)->src[1].ssa);
      }
      serialises_ |= apart && !in_rare_path_ && touches_memory(instruction) &&
                     nir_instr_def(instruction) != nullptr;
    }
  }

  // NOLINTNEXTLINE(misc-no-recursion): as deep as NIR's own passes go.
  void visit(exec_list* list, bool apart, nir_loop* loop) {
    foreach_list_typed(nir_cf_node, node, node, list) {
      if (node->type == nir_cf_node_block) {
        visit(nir_cf_node_as_block(node), apart);
        if (apart && nir_block_ends_in_jump(nir_cf_node_as_block(node))) mark(loop);
      } else if (node->type == nir_cf_node_if) {
        nir_if* branch = nir_cf_node_as_if(node);
        const bool was_rare = in_rare_path_;
        in_rare_path_ |= branch->control == nir_selection_control_dont_flatten;
        for (exec_list* side : {&branch->then_list, &branch->else_list}) {
          visit(side, apart || varies(branch->condition.ssa), loop);
        }
        in_rare_path_ = was_rare;
      } else {
        nir_loop* inner = nir_cf_node_as_loop(node);
        serialises_ |= varies(inner) && !in_rare_path_;
        visit(&inner->body, apart || varies(inner), inner);
      }
    }
  }

  std::unordered_set<const void*> varying_;
  bool changed_ = false;
  bool in_rare_path_ = false;
  bool serialises_ = false;
};

// One work-item of an invocation, and what the original's values are for it.
struct Copy {
  nir_def* id;
  std::shared_ptr<hash_table> values{_mesa_pointer_hash_table_create(nullptr), ralloc_free};

  nir_def* operator[](const nir_def* original) const {
    return static_cast<nir_def*>(_mesa_hash_table_search(values.get(), original)->data);
  }
};

class Interleaver {
 public:
  Interleaver(nir_builder* b, const Variation& variation) : b_(b), variation_(variation) {}

  void write(nir_block* block, std::span<const Copy> copies) {
    nir_foreach_instr(instruction, block) {
      const nir_def* original = nir_instr_def(instruction);
      const bool varies = variation_.varies(instruction);
      nir_def* value = nullptr;
      for (const Copy& copy : copies) {
        if (varies || &copy == copies.data()) value = write(instruction, copy);
        if (original) _mesa_hash_table_insert(copy.values.get(), original, value);
      }
    }
  }

  // NOLINTNEXTLINE(misc-no-recursion): as deep as NIR's own passes go.
  void write(exec_list* list, std::span<const Copy> copies) {
    foreach_list_typed(nir_cf_node, node, node, list) {
      if (node->type == nir_cf_node_block) {
        write(nir_cf_node_as_block(node), copies);
        continue;
      }
      const bool apart = node->type == nir_cf_node_if
                             ? variation_.varies(nir_cf_node_as_if(node)->condition.ssa)
                             : variation_.varies(nir_cf_node_as_loop(node));
      const size_t together = apart ? 1 : copies.size();
      for (size_t first = 0; first < copies.size(); first += together) {
        write(node, copies.subspan(first, together));
      }
    }
  }

 private:
  nir_def* write(const nir_instr* instruction, const Copy& copy) {
    if (is_id(instruction)) return copy.id;
    if (is_intrinsic(instruction, nir_intrinsic_decl_reg)) {
      const nir_intrinsic_instr* declaration = nir_instr_as_intrinsic(instruction);
      return nir_decl_reg(b_, nir_intrinsic_num_components(declaration),
                          nir_intrinsic_bit_size(declaration), 0);
    }
    nir_instr* clone = nir_instr_clone_deep(b_->shader, instruction, copy.values.get());
    nir_builder_instr_insert(b_, clone);
    return nir_instr_def(clone);
  }

  // NOLINTNEXTLINE(misc-no-recursion)
  void write(nir_cf_node* node, std::span<const Copy> copies) {
    if (node->type == nir_cf_node_loop) {
      nir_loop* loop = nir_push_loop(b_);
      loop->control = nir_cf_node_as_loop(node)->control;
      write(&nir_cf_node_as_loop(node)->body, copies);
      return nir_pop_loop(b_, loop);
    }
    nir_if* original = nir_cf_node_as_if(node);
    nir_if* branch = nir_push_if(b_, copies[0][original->condition.ssa]);
    branch->control = original->control;
    write(&original->then_list, copies);
    nir_push_else(b_, branch);
    write(&original->else_list, copies);
    nir_pop_if(b_, branch);
  }

  nir_builder* b_;
  const Variation& variation_;
};

void replace_phis(nir_function_impl* function) {
  nir_foreach_block(block, function) nir_lower_phis_to_regs_block(block);
}

// Of the copy with that index.
nir_def* global_id(nir_builder* b, const Grouping& grouping, nir_def* copy) {
  std::array<nir_def*, 3> id{};
  for (unsigned axis = 0; axis < 3; ++axis) {
    nir_def* group = nir_channel(b, nir_load_workgroup_id(b), axis);
    if (axis == grouping.axis) group = nir_iadd(b, nir_imul_imm(b, group, grouping.copies), copy);
    id[axis] = nir_imul_imm(b, group, grouping.group[axis]);
    if (grouping.group[axis] == 1) continue;
    id[axis] = nir_iadd(b, id[axis], nir_channel(b, nir_load_local_invocation_id(b), axis));
  }
  return nir_vec(b, id.data(), 3);
}

nir_def* is_in_range(nir_builder* b, nir_def* id) {
  return nir_ball(b, nir_ult(b, id, nir_load_global_size(b, 32)));
}

// Returns whether all copies were within bounds. If not, it has done nothing.
nir_def* run_together(nir_builder* b, Interleaver& interleaver, exec_list* body,
                      const Grouping& grouping) {
  std::vector<Copy> copies;
  for (unsigned index = 0; index < grouping.copies; ++index) {
    copies.push_back({global_id(b, grouping, nir_imm_int(b, index))});
  }
  nir_def* passes = is_in_range(b, copies.back().id);
  for (const Guard& guard : guards_of(body)) {
    interleaver.write(guard.arithmetic, copies);
    body = guard.rest;
    for (const Copy& copy : copies) {
      nir_def* condition = copy[guard.branch->condition.ssa];
      passes = nir_iand(b, passes,
                        body == &guard.branch->then_list ? condition : nir_inot(b, condition));
    }
  }
  nir_push_if(b, passes);
  interleaver.write(body, copies);
  nir_pop_if(b, nullptr);
  return passes;
}

void run_if_in_range(nir_builder* b, Interleaver& interleaver, exec_list* body, nir_def* id) {
  nir_push_if(b, is_in_range(b, id));
  interleaver.write(body, std::array{Copy{id}});
  nir_pop_if(b, nullptr);
}

void run_in_turn(nir_builder* b, Interleaver& interleaver, exec_list* body,
                 const Grouping& grouping) {
  nir_def* counter = nir_decl_reg(b, 1, 32, 0);
  nir_store_reg(b, nir_imm_int(b, 0), counter);
  nir_push_loop(b)->control = nir_loop_control_dont_unroll;
  nir_def* index = nir_load_reg(b, counter);
  nir_break_if(b, nir_uge_imm(b, index, grouping.copies));
  run_if_in_range(b, interleaver, body, global_id(b, grouping, index));
  nir_store_reg(b, nir_iadd_imm(b, index, 1), counter);
  nir_pop_loop(b, nullptr);
}

}  // namespace

unsigned most_copies_of(const nir_shader* shader) {
  bool sees_group = false, must_be_alone = false;
  for_each_intrinsic(shader, [&](const nir_intrinsic_instr* intrinsic) {
    switch (intrinsic->intrinsic) {
      case nir_intrinsic_load_global_invocation_id:
      case nir_intrinsic_load_workgroup_size:
      case nir_intrinsic_load_ubo:
      case nir_intrinsic_image_size: break;
      // A volatile access or an atomic may be part of a lock.
      case nir_intrinsic_load_global:
      case nir_intrinsic_load_global_constant:
      case nir_intrinsic_store_global:
      case nir_intrinsic_image_store:
        must_be_alone |=
            (nir_intrinsic_access(intrinsic) & (ACCESS_VOLATILE | ACCESS_COHERENT)) != 0;
        break;
      case nir_intrinsic_global_atomic:
      case nir_intrinsic_global_atomic_swap:
      case nir_intrinsic_image_load:
      case nir_intrinsic_load_scratch:
      case nir_intrinsic_store_scratch: must_be_alone = true; break;
      default: sees_group = true;
    }
  });
  if (sees_group) return 0;
  // A longer kernel has work enough to hide its waits, and needs its registers.
  constexpr unsigned most_for_four = 120, most_for_two = 400;
  unsigned size = 0, stored_bytes = 0;
  for_each_intrinsic(shader, [&](const nir_intrinsic_instr* store) {
    if (store->intrinsic != nir_intrinsic_store_global) return;
    stored_bytes += store->num_components * nir_src_bit_size(store->src[0]) / 8;
  });
  for (const nir_instr_type type : {nir_instr_type_alu, nir_instr_type_intrinsic}) {
    for_each_instruction(shader, type, [&](nir_instr*) { ++size; });
  }
  if (must_be_alone || size > most_for_two) return 1;
  const std::unique_ptr<nir_shader, void (*)(void*)> copy(nir_shader_clone(nullptr, shader),
                                                          ralloc_free);
  nir_function_impl* function = nir_shader_get_entrypoint(copy.get());
  replace_phis(function);
  if (Variation(&function->body).serialises()) return 1;
  // One that moves wide values already keeps the memory busy.
  return std::clamp(widest_access / std::max(stored_bytes, 1U), 1U, size > most_for_four ? 2U : 4U);
}

void regroup(nir_shader* shader, const Grouping& grouping) {
  std::ranges::copy(grouping.group, shader->info.workgroup_size);
  shader->info.workgroup_size_variable = false;
  nir_function_impl* function = nir_shader_get_entrypoint(shader);
  if (!grouping.is_padded) {
    nir_builder b = nir_builder_at(nir_before_impl(function));
    nir_def* id = global_id(&b, grouping, nir_imm_int(&b, 0));
    for_each_intrinsic(shader, [&](nir_intrinsic_instr* load) {
      if (is_id(&load->instr)) nir_def_replace(&load->def, id);
    });
    return nir_metadata_preserve(function, nir_metadata_control_flow);
  }

  replace_phis(function);
  nir_cf_list original;
  nir_cf_list_extract(&original, &function->body);
  const Variation variation(&original.list);
  nir_builder b = nir_builder_at(nir_after_impl(function));
  Interleaver interleaver(&b, variation);
  if (grouping.copies == 1) {
    run_if_in_range(&b, interleaver, &original.list, global_id(&b, grouping, nir_imm_int(&b, 0)));
  } else {
    nir_push_if(&b, nir_inot(&b, run_together(&b, interleaver, &original.list, grouping)));
    run_in_turn(&b, interleaver, &original.list, grouping);
    nir_pop_if(&b, nullptr);
  }
  nir_cf_delete(&original);
  nir_metadata_preserve(function, nir_metadata_none);
  nir_lower_reg_intrinsics_to_ssa_impl(function);
}

}  // namespace trefoil::device::vulkan
