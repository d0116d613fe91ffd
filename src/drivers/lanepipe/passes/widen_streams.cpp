// A work-item that walks along a row of its own makes every load a gather. Several turns of the
// loop at once can share one wide load for each lane, and a transposition.

#include <algorithm>
#include <map>
#include <vector>

#include "drivers/lanepipe/analysis/objects.h"
#include "drivers/lanepipe/analysis/streams.h"
#include "drivers/lanepipe/analysis/turns.h"
#include "drivers/lanepipe/passes/passes.h"
#include "drivers/lanepipe/passes/rewrite.h"
#include "drivers/lanepipe/target.h"

namespace trefoil::lanepipe {
namespace {

constexpr unsigned turns = 8;
constexpr unsigned most_widened_instructions = 80;

// A loop of two blocks with one exit between them, which compares a rising counter with a bound.
class CountedLoop {
 public:
  CountedLoop(nir_loop* loop, const Variant& variant)
      : loop_(loop),
        first_(nir_loop_first_block(loop)),
        last_(nir_loop_last_block(loop)),
        variant_(variant) {}

  bool find_streams(const Shapes& shapes) {
    if (!find_counter()) return false;
    ragged_ = ends_by_data(loop_, shapes);
    unsigned size = 0;
    std::vector<AccessInfo> stores;
    const bool unfit = any_instruction(&loop_->cf_node, [&](nir_instr* instruction) {
      if (instruction->type == nir_instr_type_alu) return ++size > most_widened_instructions;
      if (instruction->type != nir_instr_type_intrinsic) {
        return instruction->type == nir_instr_type_call;
      }
      const auto access = access_of(instruction);
      if (!access || access->kind == AccessInfo::Kind::atomic || access->coherent) return true;
      if (access->kind == AccessInfo::Kind::store) {
        stores.push_back(*access);
      } else if (access->components <= 2 && is_stream(instruction, shapes, variant_)) {
        streams_.emplace(instruction, nullptr);
      }
      return false;
    });
    // A wide load runs ahead of the stores of the turns that it serves.
    std::erase_if(streams_, [&](const auto& stream) {
      return std::ranges::any_of(stores, [&](const AccessInfo& store) {
        return may_overlap(store, *access_of(stream.first), variant_);
      });
    });
    return !unfit && !streams_.empty();
  }

  // Puts a loop of whole batches of turns first. The old loop does what is left.
  void widen(Turns& expected) {
    nir_builder builder = nir_builder_at(nir_before_cf_node(&loop_->cf_node));
    b = &builder;
    std::vector<std::pair<nir_phi_instr*, nir_def*>> registers;
    nir_foreach_phi(phi, first_) {
      registers.emplace_back(phi, nir_decl_reg(b, 1, phi->def.bit_size, 0));
      nir_store_reg(b, entry_of(phi)->ssa, registers.back().second);
    }
    nir_loop* batches = nir_push_loop(b);
    expected.set(batches, expected[loop_] / turns);
    expected.set(loop_, ragged_ ? turns - 1 : 1);
    for (const auto& [phi, place] : registers) copies_[&phi->def] = nir_load_reg(b, place);
    nir_def* counter = nir_iadd_imm(b, copies_.at(counter_), lead_);
    nir_def* bound = value_of(b, {copy_of(bound_.def), bound_.comp});
    nir_def* below =
        is_signed(operation_of(test_)) ? nir_ilt(b, counter, bound) : nir_ult(b, counter, bound);
    nir_def* room = nir_uge_imm(b, nir_isub(b, bound, counter), turns * rise_);
    nir_break_if(b, nir_inot(b, nir_iand(b, below, room)));
    for (unsigned turn = 0; turn < turns; ++turn) copy_turn(turn);
    for (const auto& [phi, place] : registers) nir_store_reg(b, copies_.at(&phi->def), place);
    nir_pop_loop(b, batches);
    for (const auto& [phi, place] : registers)
      nir_src_rewrite(entry_of(phi), nir_load_reg(b, place));
  }

 private:
  bool is_inside(nir_scalar value) const {
    const nir_block* block = value.def->parent_instr->block;
    return (block == first_ || block == last_) && !nir_scalar_is_const(value);
  }

  nir_src* entry_of(nir_phi_instr* phi) const {
    return &nir_phi_get_src_from_block(phi, nir_cf_node_as_block(nir_cf_node_prev(&loop_->cf_node)))
                ->src;
  }

  bool find_counter() {
    nir_if* exit = nir_block_get_following_if(first_);
    if (!exit || nir_cf_node_next(&exit->cf_node) != &last_->cf_node ||
        nir_block_ends_in_jump(last_) || last_->index != first_->index + 3) {
      return false;
    }
    const bool leaves_if_true = nir_block_ends_in_break(nir_if_first_then_block(exit));
    nir_block* leaving =
        leaves_if_true ? nir_if_first_then_block(exit) : nir_if_first_else_block(exit);
    nir_block* staying =
        leaves_if_true ? nir_if_first_else_block(exit) : nir_if_first_then_block(exit);
    if (!nir_block_ends_in_break(leaving) || !exec_list_is_singular(&leaving->instr_list) ||
        !exec_list_is_empty(&staying->instr_list)) {
      return false;
    }
    test_ = source(exit->condition);
    const nir_op test = operation_of(test_);
    const bool less = test == nir_op_ilt || test == nir_op_ult;
    if (!less && test != nir_op_ige && test != nir_op_uge) return false;
    // The loop goes on while this operand is the lesser one.
    const unsigned side = less == leaves_if_true ? 1 : 0;
    bound_ = operand(test_, 1 - side);
    nir_foreach_phi(phi, first_) {
      const auto lead = lead_over(operand(test_, side), {&phi->def, 0});
      const uint64_t rise = step_of({&phi->def, 0}, loop_).value_or(0);
      if (lead && rise > 0 && rise <= 16 && phi->def.bit_size >= 32) {
        counter_ = &phi->def;
        lead_ = *lead;
        rise_ = rise;
      }
    }
    return counter_ && !is_inside(bound_);
  }

  nir_def* copy_of(nir_def* value) {
    if (value->parent_instr->type == nir_instr_type_load_const) {
      return nir_build_imm(b, value->num_components, value->bit_size,
                           nir_instr_as_load_const(value->parent_instr)->value);
    }
    return copies_.contains(value) ? copies_.at(value) : value;
  }

  nir_def* copy_instruction(nir_instr* instruction, unsigned turn) {
    const auto stream = streams_.find(instruction);
    const unsigned components =
        stream == streams_.end() ? 0 : nir_instr_def(instruction)->num_components;
    if (stream == streams_.end() || turn == 0) {
      nir_instr* copy = nir_instr_clone(b->shader, instruction);
      const auto remap = [](nir_src* used, void* self) {
        used->ssa = static_cast<CountedLoop*>(self)->copy_of(used->ssa);
        return true;
      };
      nir_foreach_src(copy, remap, this);
      nir_builder_instr_insert(b, copy);
      if (stream == streams_.end()) return nir_instr_def(copy);
      stream->second = nir_instr_def(copy);
      stream->second->num_components = nir_instr_as_intrinsic(copy)->num_components =
          components * turns;
    }
    return nir_channels(b, stream->second, nir_component_mask(components) << (turn * components));
  }

  void copy_turn(unsigned turn) {
    for (nir_block* block : {first_, last_}) {
      nir_foreach_instr(instruction, block) {
        if (instruction->type == nir_instr_type_phi) continue;
        nir_def* copy = copy_instruction(instruction, turn);
        if (copy) copies_[nir_instr_def(instruction)] = copy;
      }
    }
    std::vector<std::pair<nir_def*, nir_def*>> next;
    nir_foreach_phi(phi, first_)
        next.emplace_back(&phi->def, copy_of(nir_phi_get_src_from_block(phi, last_)->src.ssa));
    for (const auto& [phi, value] : next) copies_[phi] = value;
  }

  nir_loop* loop_;
  nir_block* first_;
  nir_block* last_;
  const Variant& variant_;
  nir_scalar test_{};
  nir_scalar bound_{};
  nir_def* counter_ = nullptr;
  bool ragged_ = false;
  int64_t lead_ = 0;
  uint64_t rise_ = 0;
  std::map<nir_instr*, nir_def*> streams_;  // Each with its wide load.
  std::map<nir_def*, nir_def*> copies_;
  nir_builder* b = nullptr;
};

}  // namespace

bool widen_streams(nir_shader* shader, const Variant& variant, Turns& expected) {
  nir_function_impl* function = nir_shader_get_entrypoint(shader);
  index_function(function);
  const Shapes shapes(function, variant, {.lanes = host_target().lanes()});
  std::vector<CountedLoop> loops;
  nir_foreach_block(block, function) {
    nir_loop* loop = nir_block_get_following_loop(block);
    if (!loop) continue;
    if (CountedLoop counted(loop, variant); counted.find_streams(shapes)) loops.push_back(counted);
  }
  if (loops.empty()) return false;
  for (CountedLoop& loop : loops) loop.widen(expected);
  nir_metadata_preserve(function, nir_metadata_none);
  nir_lower_reg_intrinsics_to_ssa_impl(function);
  return true;
}

}  // namespace trefoil::lanepipe
