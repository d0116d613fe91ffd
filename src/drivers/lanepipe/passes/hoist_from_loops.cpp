// LLVM moves scalars and plain vectors out of loops by itself, but not the many loads and shuffles
// that an access with a stride becomes, nor one that has a fallback.

#include <algorithm>
#include <map>
#include <vector>

#include "drivers/lanepipe/analysis/objects.h"
#include "drivers/lanepipe/analysis/shapes.h"
#include "drivers/lanepipe/passes/loops.h"
#include "drivers/lanepipe/passes/passes.h"
#include "drivers/lanepipe/passes/rewrite.h"
#include "drivers/lanepipe/target.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"

namespace trefoil::lanepipe {
namespace {

// Each is compared with every other.
constexpr size_t most_loop_accesses = 200;

using Instructions = llvm::DenseSet<const nir_instr*>;

struct Access {
  nir_intrinsic_instr* instruction;
  AccessInfo info;

  explicit Access(nir_instr* own)
      : instruction(nir_instr_as_intrinsic(own)), info(*access_of(own)) {}

  bool stores() const { return info.kind == AccessInfo::Kind::store; }
  bool is_same_place(const Access& other) const {
    return info.has_form_of(other.info) && nir_scalar_equal(info.address, other.info.address);
  }
};

class LoopHoister {
 public:
  LoopHoister(nir_loop* loop, const Variant& variant, const Instructions& spread)
      : loop_(loop), header_(nir_loop_first_block(loop)), variant_(variant), spread_(spread) {}

  bool hoist_arithmetic() {
    bool progress = false;
    nir_foreach_block_in_cf_node(block, &loop_->cf_node) {
      const bool every_turn = block->cf_node.parent == &loop_->cf_node;
      nir_foreach_instr_safe(instruction, block) {
        const bool cheap =
            instruction->type != nir_instr_type_alu || is_cheap(nir_instr_as_alu(instruction)->op);
        if (is_movable(instruction) && (every_turn || cheap) &&
            uses_only_earlier(instruction, header_)) {
          nir_instr_move(nir_before_cf_node(&loop_->cf_node), instruction);
          progress = true;
        }
      }
    }
    return progress;
  }

  bool hoist_memory() {
    if (!find_accesses()) return false;
    find_certain_blocks();
    std::vector<Place> places;
    for (const Access& access : accesses_) {
      const bool known = std::ranges::any_of(
          places, [&](const Place& place) { return place.first->is_same_place(access); });
      if (known || !is_certain(access) || !spread_.contains(&access.instruction->instr) ||
          access.info.address.def->parent_instr->block->index >= header_->index) {
        continue;
      }
      if (const auto place = place_for(access)) places.push_back(*place);
    }
    if (!places.empty()) promote(places);
    return !places.empty();
  }

 private:
  struct Place {
    const Access* first;
    const Access* store = nullptr;  // One that the first turn is sure to make.
    nir_def* holder = nullptr;
  };

  // Fails if the loop may learn of what other work-items do, or let them know of its own.
  bool find_accesses() {
    return !any_instruction(&loop_->cf_node, [&](nir_instr* instruction) {
      if (instruction->type == nir_instr_type_call) return true;
      if (instruction->type != nir_instr_type_intrinsic || is_movable(instruction)) return false;
      const auto access = access_of(instruction);
      if (!access) return true;
      accesses_.emplace_back(instruction);
      return access->kind == AccessInfo::Kind::atomic || access->coherent ||
             accesses_.size() > most_loop_accesses;
    });
  }

  // The test at the top, if it can be made before the loop too.
  bool has_entry_test() const {
    nir_if* test = nir_block_get_following_if(header_);
    return test && exec_list_is_singular(&test->then_list) &&
           nir_block_ends_in_break(nir_if_first_then_block(test)) &&
           !jumps_out_of(&test->else_list) &&
           !any_instruction(&header_->cf_node, [](nir_instr* instruction) {
             return instruction->type != nir_instr_type_phi && !is_movable(instruction);
           });
  }

  static bool jumps_out_of(exec_list* list) {
    foreach_list_typed(nir_cf_node, node, node, list) {
      if (node->type != nir_cf_node_loop && jumps_out(node)) return true;
    }
    return false;
  }

  // Those that the first turn runs, once it is past the test at the top.
  void find_certain_blocks() {
    tested_ = has_entry_test();
    foreach_list_typed(nir_cf_node, node, node, &loop_->body) {
      if (node->type == nir_cf_node_block) certain_.push_back(nir_cf_node_as_block(node));
      const bool is_test = tested_ && nir_cf_node_prev(node) == &header_->cf_node;
      if (node->type == nir_cf_node_if && !is_test && jumps_out(node)) break;
    }
  }

  bool is_certain(const Access& access) const {
    return llvm::is_contained(certain_, access.instruction->instr.block);
  }

  // A work-item that takes no turn comes by there too, and has nothing in the registers.
  bool is_on_way_out(const Access& access) const {
    return tested_ && access.instruction->instr.block ==
                          nir_if_first_then_block(nir_block_get_following_if(header_));
  }

  // A store that the kernel might not have made could undo another work-item's.
  std::optional<Place> place_for(const Access& access) const {
    Place place{&access};
    bool written = false;
    for (const Access& other : accesses_) {
      if (!other.is_same_place(access)) continue;
      if (is_on_way_out(other)) return std::nullopt;
      if (!other.stores()) continue;
      written = true;
      if (is_certain(other)) place.store = &other;
    }
    const bool disturbed = std::ranges::any_of(accesses_, [&](const Access& other) {
      return !other.is_same_place(access) && (written || other.stores()) &&
             may_meet(access.info, other.info, variant_);
    });
    // Only a load can serve as the one before the loop.
    if (disturbed || (written && !place.store) || access.stores()) return std::nullopt;
    return place;
  }

  nir_def* takes_a_turn(nir_builder* b) const {
    if (!tested_) return nullptr;
    std::map<nir_def*, nir_def*> copies;
    nir_foreach_instr(instruction, header_) {
      nir_def*& copy = copies[nir_instr_def(instruction)];
      if (instruction->type == nir_instr_type_phi) {
        copy = nir_phi_get_src_from_block(nir_instr_as_phi(instruction),
                                          nir_cursor_current_block(b->cursor))
                   ->src.ssa;
        continue;
      }
      nir_instr* clone = nir_instr_clone(b->shader, instruction);
      const auto remap = [](nir_src* used, void* known) {
        const auto& found = *static_cast<std::map<nir_def*, nir_def*>*>(known);
        if (found.contains(used->ssa)) used->ssa = found.at(used->ssa);
        return true;
      };
      nir_foreach_src(clone, remap, &copies);
      nir_builder_instr_insert(b, clone);
      copy = nir_instr_def(clone);
    }
    nir_def* leaves = nir_block_get_following_if(header_)->condition.ssa;
    return nir_inot(b, copies.contains(leaves) ? copies.at(leaves) : leaves);
  }

  static nir_intrinsic_instr* copy_of(nir_builder* b, const Access& access) {
    nir_instr* copy = nir_instr_clone(b->shader, &access.instruction->instr);
    nir_builder_instr_insert(b, copy);
    return nir_instr_as_intrinsic(copy);
  }

  void promote(std::vector<Place>& places) {
    nir_builder builder = nir_builder_at(nir_before_cf_node(&loop_->cf_node));
    nir_builder* b = &builder;
    nir_def* runs = takes_a_turn(b);
    if (runs) nir_push_if(b, runs);
    for (Place& place : places) {
      nir_def* value = &copy_of(b, *place.first)->def;
      place.holder = nir_decl_reg(b, value->num_components, value->bit_size, 0);
      nir_store_reg(b, value, place.holder);
    }
    b->cursor = nir_after_cf_node_and_phis(&loop_->cf_node);
    if (runs) nir_push_if(b, runs);
    for (const Place& place : places) {
      if (!place.store) continue;
      nir_def* value = nir_load_reg(b, place.holder);
      nir_src_rewrite(&copy_of(b, *place.store)->src[0], value);
    }
    for (const Access& access : accesses_) {
      const auto place = std::ranges::find_if(
          places, [&](const Place& each) { return each.first->is_same_place(access); });
      if (place == places.end()) continue;
      b->cursor = nir_before_instr(&access.instruction->instr);
      if (access.stores()) {
        nir_store_reg(b, access.instruction->src[0].ssa, place->holder);
      } else {
        nir_def_rewrite_uses(&access.instruction->def, nir_load_reg(b, place->holder));
      }
      nir_instr_remove(&access.instruction->instr);
    }
  }

  nir_loop* loop_;
  nir_block* header_;
  const Variant& variant_;
  const Instructions& spread_;
  std::vector<Access> accesses_;
  std::vector<const nir_block*> certain_;
  bool tested_ = false;
};

// The accesses whose address differs between lanes. Any other is cheap, and would lose its shape.
Instructions spread_accesses(nir_function_impl* function, const Variant& variant) {
  const Shapes shapes(function, variant, {.lanes = host_target().lanes()});
  Instructions spread;
  for_each_instruction(&function->cf_node, [&](nir_instr* instruction) {
    const auto access = access_of(instruction);
    if (access && (shapes[access->address].has(by_lane) || variant.scalar)) {
      spread.insert(instruction);
    }
  });
  return spread;
}

}  // namespace

bool hoist_from_loops(nir_shader* shader, const Variant& variant) {
  nir_function_impl* function = nir_shader_get_entrypoint(shader);
  // Inner loops end first. What leaves a loop with a barrier would have to be kept in memory.
  std::vector<nir_loop*> loops;
  nir_foreach_block(block, function) {
    nir_cf_node* before = nir_cf_node_prev(&block->cf_node);
    if (before && before->type == nir_cf_node_loop && !any_instruction(before, is_group_barrier)) {
      loops.push_back(nir_cf_node_as_loop(before));
    }
  }
  if (loops.empty()) return false;
  if (split_offsets(shader)) nir_opt_cse(shader);
  index_function(function);
  const Instructions spread = spread_accesses(function, variant);
  for (nir_loop* loop : loops) LoopHoister(loop, variant, spread).hoist_arithmetic();
  nir_opt_cse(shader);
  for (nir_loop* loop : loops) {
    nir_metadata_require(function, nir_metadata_block_index);
    if (!LoopHoister(loop, variant, spread).hoist_memory()) continue;
    nir_metadata_preserve(function, nir_metadata_none);
    nir_lower_reg_intrinsics_to_ssa_impl(function);
  }
  nir_metadata_preserve(function, nir_metadata_none);
  return true;
}

}  // namespace trefoil::lanepipe
