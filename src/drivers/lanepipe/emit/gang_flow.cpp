// Control flow within a gang, with paths of their own for when every lane is active.

#include <utility>

#include "drivers/lanepipe/emit/flow.h"
#include "drivers/lanepipe/emit/program.h"
#include "nir/probe.h"

namespace trefoil::lanepipe {
namespace {

constexpr unsigned trivial_instructions = 4;

class GangFlow : public Flow {
 public:
  explicit GangFlow(Emitter& emitter) : Flow(emitter, within_gang) {}

 private:
  bool owns(const nir_cf_node* /*node*/) const override { return true; }
  Mask full_mask() override { return b.full_mask(); }
  Value* any(const Mask& mask) override { return b.any(mask); }

  void run(nir_cf_node* first, nir_cf_node* /*last*/, const Mask& mask) override {
    emitter_.mask = mask;
    emitter_.emit_block(nir_cf_node_as_block(first));
  }

  Value* uniform_condition(const nir_if* branch) override {
    return emitter_.get(branch->condition).first();
  }

  Mask takers(const nir_if* branch, const Mask& mask) override {
    Mask taken = emitter_.get(branch->condition).all_parts(b);
    for (size_t part = 0; part < taken.size(); ++part)
      taken[part] = b.both(mask[part], taken[part]);
    return taken;
  }

  bool is_trivial(exec_list* side) const override {
    if (!exec_list_is_singular(side)) return false;
    auto* block = nir_cf_node_as_block(exec_node_data(nir_cf_node, exec_list_get_head(side), node));
    unsigned count = 0;
    return !any_instruction(&block->cf_node, [&](nir_instr* instruction) {
      if (instruction->type == nir_instr_type_alu) return ++count > trivial_instructions;
      return instruction->type == nir_instr_type_intrinsic ||
             instruction->type == nir_instr_type_call;
    });
  }

  // The lanes are known to agree, without a look at any vector, and the first says on what.
  Value* agreement(const Lanes& condition) {
    Value* agreed = b.getTrue();
    for (const Line& line : condition.lines) {
      agreed = b.both(agreed, line.guard);
      if (line.first != condition.first()) {
        agreed = b.both(agreed, b.CreateICmpEQ(line.first, condition.first()));
      }
    }
    return agreed;
  }

  // Masks cost little in arithmetic. They cost much in memory access, and in loops.
  bool worth_second_copy(nir_cf_node* node) {
    // Only the first few arms would get their copies, and each would repeat all the others.
    if (node->type == nir_cf_node_if && holds_long_chain(node)) return false;
    unsigned size = 0;
    bool accesses = false;
    for_each_instruction(node, [&](nir_instr* instruction) {
      size += b.gang.parts();
      const auto access = access_of(instruction);
      accesses |= access && access->space != Space::arguments && access->space != Space::images;
    });
    return accesses && emitter_.program.afford_copy(size);
  }

  // A bare `if (…) break`, whose copies to the phis after the loop any later exit overwrites.
  bool is_plain_exit(nir_if* branch, const Scope& scope) const {
    nir_block* leaving = nir_if_first_then_block(branch);
    if (!scope.loop || !scope.loop->live || scope.divergent || scope.loop->running ||
        emitter_.audit || !nir_block_ends_in_break(leaving) ||
        !exec_list_is_singular(&leaving->instr_list)) {
      return false;
    }
    nir_foreach_phi(phi, leaving->successors[0]) {
      if (emitter_.brings_zero(&phi->def, leaving)) continue;
      nir_foreach_phi_src(way, phi) {
        if (!nir_src_is_undef(way->src) && emitter_.brings_zero(&phi->def, way->pred)) return false;
      }
    }
    return true;
  }

  // All active lanes make the copies, so no mask is needed of just those that leave. There are too
  // few registers for masks.
  Mask emit_plain_exit(nir_if* branch, const Mask& mask, const Scope& scope) {
    nir_cf_node* leaving = &nir_if_first_then_block(branch)->cf_node;
    run(leaving, leaving, mask);
    Mask staying = emitter_.get(branch->condition).all_parts(b);
    for (size_t part = 0; part < staying.size(); ++part) {
      staying[part] = b.both(mask[part], b.CreateNot(staying[part]));
    }
    scope.loop->live.store(b, staying);
    b.continue_if(b.any(staying), scope.deserted);
    return emit(&branch->else_list, staying, scope);
  }

  Mask emit_if(nir_if* branch, const Mask& mask, const Scope& scope) override {
    emitter_.forget_phis(nir_cf_node_as_block(nir_cf_node_next(&branch->cf_node)));
    if (!mask.empty() && diverges(branch) && is_plain_exit(branch, scope)) {
      return emit_plain_exit(branch, mask, scope);
    }
    if (!mask.empty() || !diverges(branch)) return Flow::emit_if(branch, mask, scope);

    const Lanes condition = emitter_.get(branch->condition);
    BasicBlock* escape = jumps_out(&branch->cf_node) ? masked_loop_ : emitter_.restart;
    if (condition.shape.regular && escape) {
      b.continue_if(agreement(condition), escape);
      return emit_uniform_if(branch, condition.first(), mask, scope);
    }
    if (!falls_through(nir_if_last_then_block(branch)) ||
        !falls_through(nir_if_last_else_block(branch)) || !worth_second_copy(&branch->cf_node)) {
      return Flow::emit_if(branch, mask, scope);
    }
    const bool regular = condition.shape.regular;
    const ValueList parts = regular ? ValueList{} : condition.all_parts(b);
    Value* first = regular ? condition.first() : b.any(parts);
    BasicBlock* restart = emitter_.restart;
    b.either(
        regular ? agreement(condition) : b.CreateICmpEQ(first, b.all(parts)),
        [&] { return emit_uniform_if(branch, first, mask, scope); },
        [&] {
          emitter_.restart = restart;
          return Flow::emit_if(branch, mask, scope);
        });
    return mask;
  }

  // Whether a turn can be begun again, under a mask, wherever its lanes would part ways.
  bool can_restart_turns(nir_loop* loop) const {
    bool changed = false;
    nir_foreach_block_in_cf_node(block, &loop->cf_node) {
      changed |= any_instruction(&block->cf_node, [](nir_instr* instruction) {
        const auto access = access_of(instruction);
        return instruction->type == nir_instr_type_call || is_probe(instruction) ||
               (access && access->kind != AccessInfo::Kind::load);
      });
      nir_if* branch = nir_block_get_following_if(block);
      if (branch && loop_of(&block->cf_node) == loop && diverges(branch) &&
          jumps_out(&branch->cf_node) &&
          (changed || !emitter_.shapes[source(branch->condition)].regular)) {
        return false;
      }
    }
    return true;
  }

  void emit_loop(nir_loop* loop, const Mask& mask) override {
    emitter_.forget_phis(nir_cf_node_as_block(nir_cf_node_next(&loop->cf_node)));
    if (any_instruction(&loop->cf_node,
                        [&](nir_instr* each) { return emitter_.program.has_effect(each); })) {
      emitter_.restart = nullptr;
    }
    if (!mask.empty() || !diverges(emitter_.shapes.exits(loop)) || !can_restart_turns(loop) ||
        !worth_second_copy(&loop->cf_node)) {
      return Flow::emit_loop(loop, mask);
    }
    // The turns that all lanes take need no mask. A masked copy of the loop does the rest.
    BasicBlock* masked = b.block("masked_loop");
    BasicBlock* done = b.block("end_loops");
    BasicBlock* outer = std::exchange(masked_loop_, masked);
    Flow::emit_loop(loop, mask, {});
    masked_loop_ = outer;
    b.CreateBr(done);
    b.SetInsertPoint(masked);
    Flow::emit_loop(loop, mask);
    b.enter(done);
  }

  BasicBlock* masked_loop_ = nullptr;
};

}  // namespace

void emit_gang_flow(Emitter& emitter, nir_cf_node* first, nir_cf_node* last) {
  const Mask mask = emitter.mask;
  GangFlow(emitter).emit(first, last, mask);
}

}  // namespace trefoil::lanepipe
