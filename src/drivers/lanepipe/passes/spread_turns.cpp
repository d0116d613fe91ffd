// A kernel that is written for processors has few work-items and long loops. The lanes can then be
// the turns of a loop. What those do independently moves to a function that runs a vector of them,
// and leaves in private memory what the rest needs:
//
//   loop
//     every so many turns: call the function for the next ones
//     go on with the sums, in the kernel's own order

#include <algorithm>

#include "drivers/lanepipe/analysis/independent_turns.h"
#include "drivers/lanepipe/analysis/streams.h"
#include "drivers/lanepipe/passes/passes.h"
#include "drivers/lanepipe/passes/rewrite.h"
#include "drivers/lanepipe/target.h"
#include "llvm/ADT/SetVector.h"

namespace trefoil::lanepipe {
namespace {

using Role = IndependentTurns::Role;

// Less is not worth the trip through memory.
constexpr unsigned least_work = 12;
constexpr unsigned work_for_each_word = 3;

unsigned words_of(const nir_def* value) {
  return value->num_components * (value->bit_size == 64 ? 2 : 1);
}

nir_def* word_of(nir_builder* b, nir_def* value, unsigned index) {
  if (value->bit_size == 1) return nir_b2i32(b, nir_channel(b, value, index));
  if (value->bit_size < 64) return nir_u2uN(b, nir_channel(b, value, index), 32);
  return nir_u2u32(b, nir_ushr_imm(b, nir_channel(b, value, index / 2), index % 2 * 32));
}

nir_def* from_words(nir_builder* b, llvm::ArrayRef<nir_def*> words, const nir_def* like) {
  llvm::SmallVector<nir_def*, 4> components;
  for (unsigned index = 0; index < like->num_components; ++index) {
    components.push_back(like->bit_size == 1 ? nir_i2b(b, words[index])
                         : like->bit_size < 64
                             ? nir_u2uN(b, words[index], like->bit_size)
                             : nir_pack_64_2x32_split(b, words[2 * index], words[2 * index + 1]));
  }
  return nir_vec(b, components.data(), components.size());
}

class Spreader {
 public:
  explicit Spreader(IndependentTurns turns)
      : turns_(std::move(turns)), header_(nir_loop_first_block(turns_.loop)) {
    for_each_instruction(&turns_.loop->cf_node, [this](nir_instr* each) { note(each); });
    nir_foreach_block_in_cf_node(block, &turns_.loop->cf_node) {
      nir_if* branch = nir_block_get_following_if(block);
      if (branch && is_copied(branch)) note_input(branch->condition.ssa);
    }
  }

  bool pays() const {
    const nir_loop_info& info = *turns_.loop->info;
    const bool short_loop =
        info.max_trip_count != 0 && info.max_trip_count < host_target().lanes() / 2;
    return !short_loop && turns_.parallel_work >= std::max(least_work, work_for_each_word * words_);
  }

  void spread(nir_shader* shader) {
    const unsigned start = align(shader->scratch_size, 4 * host_target().lanes());
    shader->scratch_size = start + 4 * host_target().lanes() * words_;
    call(outline(shader), start);
    for (nir_instr* store : stores_) nir_instr_remove(store);
  }

 private:
  Role role_of(const nir_instr* instruction) const { return turns_.roles.lookup(instruction); }

  bool is_copied(nir_if* branch) const {
    return branch != turns_.exit && role_of(branch->condition.ssa->parent_instr) != Role::serial;
  }

  void note_input(nir_def* value) {
    const nir_instr* maker = value->parent_instr;
    const bool is_counter = maker->type == nir_instr_type_phi && maker->block == header_;
    if ((is_counter || !turns_.roles.count(maker)) && maker->type != nir_instr_type_load_const &&
        maker->type != nir_instr_type_undef) {
      inputs_.insert(value);
    }
  }

  bool is_needed_by_the_rest(nir_def* value) const {
    nir_foreach_use_including_if(use, value) {
      if (nir_src_is_if(use)) {
        if (nir_if_first_then_block(nir_src_parent_if(use))->index > last_block_) return true;
        continue;
      }
      const nir_instr* user = nir_src_parent_instr(use);
      if (role_of(user) != Role::parallel) return true;
    }
    return false;
  }

  void note(nir_instr* instruction) {
    const bool at_top = instruction->type == nir_instr_type_phi && instruction->block == header_;
    if (role_of(instruction) == Role::serial || at_top) return;
    const auto each = [](nir_src* used, void* self) {
      static_cast<Spreader*>(self)->note_input(used->ssa);
      return true;
    };
    nir_foreach_src(instruction, each, this);
    if (role_of(instruction) != Role::parallel) return;
    nir_def* value = nir_instr_def(instruction);
    if (!value) {
      stores_.push_back(instruction);
    } else if (is_needed_by_the_rest(value)) {
      results_.push_back(value);
      words_ += words_of(value);
    }
  }

  nir_def* copy_of(nir_builder* b, nir_def* value) {
    if (copies_.count(value)) return copies_.lookup(value);
    // A constant, which goes where any later use can see it.
    nir_instr* copy = nir_instr_clone(b->shader, value->parent_instr);
    nir_instr_insert(nir_before_impl(b->impl), copy);
    return copies_[value] = nir_instr_def(copy);
  }

  void copy(nir_builder* b, nir_instr* instruction) {
    if (role_of(instruction) == Role::serial) return;
    if (instruction->type == nir_instr_type_phi) {
      if (instruction->block == header_) return;
      nir_phi_instr* phi = nir_instr_as_phi(instruction);
      nir_if* branch = nir_cf_node_as_if(nir_cf_node_prev(&instruction->block->cf_node));
      const auto from = [&](nir_block* way) {
        return copy_of(b, nir_phi_get_src_from_block(phi, way)->src.ssa);
      };
      nir_def* first = from(nir_if_last_then_block(branch));
      nir_def* merged = nir_if_phi(b, first, from(nir_if_last_else_block(branch)));
      copies_[&phi->def] = merged;
      return;
    }
    nir_instr* clone = nir_instr_clone(b->shader, instruction);
    std::pair context{this, b};
    const auto remap = [](nir_src* used, void* data) {
      const auto& [self, builder] = *static_cast<decltype(context)*>(data);
      used->ssa = self->copy_of(builder, used->ssa);
      return true;
    };
    nir_foreach_src(clone, remap, &context);
    nir_builder_instr_insert(b, clone);
    if (nir_def* value = nir_instr_def(instruction)) copies_[value] = nir_instr_def(clone);
  }

  void copy(nir_builder* b, exec_list* list) {
    foreach_list_typed(nir_cf_node, node, node, list) {
      if (node->type == nir_cf_node_block) {
        nir_foreach_instr(instruction, nir_cf_node_as_block(node)) copy(b, instruction);
      } else if (nir_if* branch = nir_cf_node_as_if(node); is_copied(branch)) {
        nir_if* own = nir_push_if(b, copy_of(b, branch->condition.ssa));
        copy(b, &branch->then_list);
        nir_push_else(b, own);
        copy(b, &branch->else_list);
        nir_pop_if(b, own);
      }
    }
  }

  nir_def* in_lane(nir_builder* b, nir_def* input, nir_def* first, nir_def* lane) const {
    if (!turns_.roles.count(input->parent_instr)) return first;
    if (shifts_out_a_bit(nir_instr_as_phi(input->parent_instr), turns_.loop)) {
      return nir_ushr(b, first, nir_u2u32(b, lane));
    }
    const uint64_t step = step_of({input, 0}, turns_.loop).value();
    return nir_iadd(b, first, nir_imul_imm(b, nir_u2uN(b, lane, first->bit_size), step));
  }

  nir_function* outline(nir_shader* shader) {
    nir_function* function = nir_function_create(shader, turns_function);
    function->num_params = inputs_.size() + turns_parameters;
    function->params = rzalloc_array(shader, nir_parameter, function->num_params);
    for (unsigned index = 0; index < function->num_params; ++index) {
      const nir_def* input = index < turns_parameters ? nullptr : inputs_[index - turns_parameters];
      function->params[index].num_components = input ? input->num_components : 1;
      function->params[index].bit_size = input ? input->bit_size : 32;
    }
    nir_builder builder = nir_builder_at(nir_before_impl(nir_function_impl_create(function)));
    nir_builder* b = &builder;
    nir_def* lane = nir_channel(b, nir_load_global_invocation_id(b, 64), 0);
    for (unsigned index = 0; index < inputs_.size(); ++index) {
      nir_def* first = nir_load_param(b, index + turns_parameters);
      copies_[inputs_[index]] = in_lane(b, inputs_[index], first, lane);
    }
    copy(b, &turns_.loop->body);
    int offset = 0;
    for (nir_def* result : results_) {
      for (unsigned index = 0; index < words_of(result); ++index, offset += 4) {
        nir_def* word = word_of(b, copies_.lookup(result), index);
        _nir_build_store_scratch(b, word, nir_imm_int(b, offset),
                                 {.align_mul = 4, .write_mask = 1});
      }
    }
    return function;
  }

  // The turns from this one on, up to a vector of them.
  nir_def* turns_left(nir_builder* b) const {
    nir_def* counter = nullptr;
    nir_foreach_phi(phi, nir_loop_first_block(turns_.loop)) {
      const auto lead = lead_over(turns_.counter, {&phi->def, 0});
      if (lead) counter = nir_iadd_imm(b, &phi->def, *lead);
    }
    nir_def* bound = value_of(b, turns_.bound);
    nir_def* room = nir_umin_imm(b, nir_isub(b, bound, counter), host_target().lanes());
    room = nir_u2uN(b, room, 32);
    if (turns_.tests_first) return room;
    nir_def* goes_on = turns_.is_signed ? nir_ilt(b, counter, bound) : nir_ult(b, counter, bound);
    room = nir_iadd_imm(b, nir_bcsel(b, goes_on, room, nir_imm_int(b, 0)), 1);
    return nir_umin_imm(b, room, host_target().lanes());
  }

  void call(nir_function* function, unsigned start) {
    const unsigned lanes = host_target().lanes();
    nir_builder builder = nir_builder_at(nir_before_cf_node(&turns_.loop->cf_node));
    nir_builder* b = &builder;
    nir_def* place = nir_decl_reg(b, 1, 32, 0);
    nir_store_reg(b, nir_imm_int(b, 0), place);
    b->cursor = turns_.tests_first ? nir_after_cf_node_and_phis(&turns_.exit->cf_node)
                                   : nir_after_phis(header_);
    nir_def* offset = nir_load_reg(b, place);
    nir_store_reg(b, nir_iand_imm(b, nir_iadd_imm(b, offset, 4), 4 * lanes - 1), place);
    nir_push_if(b, nir_ieq_imm(b, offset, 0));
    std::vector<nir_def*> arguments{turns_left(b), nir_imm_int(b, int(start))};
    arguments.insert(arguments.end(), inputs_.begin(), inputs_.end());
    nir_build_call(b, function, arguments.size(), arguments.data());
    nir_pop_if(b, nullptr);
    for (nir_def* result : results_) {
      llvm::SmallVector<nir_def*, 8> words;
      for (; words.size() < words_of(result); start += 4 * lanes) {
        words.push_back(
            _nir_build_load_scratch(b, 1, 32, nir_iadd_imm(b, offset, start), {.align_mul = 4}));
      }
      nir_def_rewrite_uses(result, from_words(b, words, result));
    }
  }

  IndependentTurns turns_;
  nir_block* header_;
  unsigned last_block_ = nir_loop_last_block(turns_.loop)->index;
  llvm::SetVector<nir_def*> inputs_;  // Values from outside, and counters.
  std::vector<nir_def*> results_;
  std::vector<nir_instr*> stores_;
  unsigned words_ = 0;
  llvm::DenseMap<nir_def*, nir_def*> copies_;
};

}  // namespace

bool spread_turns(nir_shader* shader, const Variant& variant) {
  nir_function_impl* kernel = nir_shader_get_entrypoint(shader);
  if (sink_sums(shader)) nir_opt_dce(shader);
  std::vector<nir_loop*> loops;
  nir_foreach_block(block, kernel) {
    if (nir_loop* loop = nir_block_get_following_loop(block)) loops.push_back(loop);
  }
  bool progress = false;
  for (nir_loop* loop : loops) {
    nir_metadata_require(kernel, nir_metadata_loop_analysis, nir_variable_mode(0), int{false});
    nir_metadata_require(kernel, nir_metadata_block_index);
    auto turns = independent_turns_of(loop, variant);
    if (!turns) continue;
    Spreader spreader(std::move(*turns));
    if (!spreader.pays()) continue;
    spreader.spread(shader);
    nir_metadata_preserve(kernel, nir_metadata_none);
    nir_lower_reg_intrinsics_to_ssa_impl(kernel);
    progress = true;
  }
  while (progress && (nir_opt_dce(shader) || nir_opt_dead_cf(shader))) continue;
  return progress;
}

}  // namespace trefoil::lanepipe
