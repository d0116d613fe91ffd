#include "lower/flow/build.h"

#include <string_view>
#include <unordered_map>

#include "lower/nir_tools.h"

namespace trefoil::lower::flow {
namespace {

struct NirBlock {
  std::vector<nir_instr*> code;
  nir_def* selector = nullptr;
};

const nir_call_instr* as_end_of_block(nir_instr* instruction) {
  if (instruction->type != nir_instr_type_call) return nullptr;
  const nir_call_instr* call = nir_instr_as_call(instruction);
  const char* name = call->callee->name;
  return name != nullptr && std::string_view(name) == Slice::end_of_block_name ? call : nullptr;
}

class FlowBuilder {
 public:
  explicit FlowBuilder(nir_function_impl* code) : builder_(nir_builder_create(code)) {}

  void build(const Slice& slice) {
    const std::optional<size_t> graph = find_blocks();
    if (!graph) return;
    nir_foreach_instr_safe(instruction, nir_start_block(b->impl)) nir_instr_remove(instruction);
    b->cursor = nir_after_impl(b->impl);
    for (const FlowStep& step : structure(slice.graph(*graph))) take(step);
    insert(blocks_.back());
    nir_metadata_preserve(b->impl, nir_metadata_none);
    repair_values();
  }

 private:
  // Returns the number of the function's graph. What follows the last end is the return.
  std::optional<size_t> find_blocks() {
    std::optional<size_t> graph;
    nir_foreach_instr(instruction, nir_start_block(b->impl)) {
      if (const nir_call_instr* end = as_end_of_block(instruction)) {
        graph = nir_src_as_uint(end->params[0]);
        blocks_.back().selector = end->params[1].ssa;
        blocks_.emplace_back();
      } else {
        blocks_.back().code.push_back(instruction);
      }
    }
    return graph;
  }

  void insert(const NirBlock& block) {
    for (nir_instr* instruction : block.code) nir_builder_instr_insert(b, instruction);
  }

  static unsigned bit_size_of(Selector variable) {
    return variable.kind == Selector::Kind::flag ? 1 : 32;
  }

  nir_def* register_of(Selector variable) {
    nir_def*& declared = registers_[variable.index];
    if (declared == nullptr) declared = nir_decl_reg(b, 1, bit_size_of(variable), 0);
    return declared;
  }

  nir_def* evaluate(const Test& test) {
    nir_def* selector = test.selector.kind == Selector::Kind::block
                            ? blocks_[test.selector.index].selector
                            : nir_load_reg(b, register_of(test.selector));
    if (test.limit) return nir_ult_imm(b, selector, *test.limit);
    if (selector->bit_size == 1) return test.values[0] != 0 ? selector : nir_inot(b, selector);
    nir_def* holds = nullptr;
    for (const uint64_t value : test.values) {
      nir_def* matches = nir_ieq_imm(b, selector, value);
      holds = holds == nullptr ? matches : nir_ior(b, holds, matches);
    }
    return holds;
  }

  void take(const FlowStep& step) {
    switch (step.kind) {
      case FlowStep::Kind::block: return insert(blocks_[step.block]);
      case FlowStep::Kind::assign: {
        const auto [variable, value] = step.assignment;
        nir_def* place = register_of(variable);
        return nir_store_reg(b, nir_imm_intN_t(b, value, bit_size_of(variable)), place);
      }
      case FlowStep::Kind::begin_if: nir_push_if(b, evaluate(step.test)); return;
      case FlowStep::Kind::begin_else: nir_push_else(b, nullptr); return;
      case FlowStep::Kind::end_if: return nir_pop_if(b, nullptr);
      case FlowStep::Kind::begin_loop: {
        nir_loop* loop = nir_push_loop(b);
        if (step.has_one_entry) natural_loops_.push_back(loop);
        return;
      }
      case FlowStep::Kind::leave: return nir_jump(b, nir_jump_break);
      case FlowStep::Kind::end_loop: return nir_pop_loop(b, nullptr);
    }
  }

  // A guard hides from NIR that a value's definition comes before each use, so it gets phis.
  void repair_values() {
    nir_rematerialize_derefs_in_use_blocks_impl(b->impl);
    nir_repair_ssa_impl(b->impl);
    // Those are the only phis yet, and in such a loop no turn uses what an earlier one defined.
    for (nir_loop* loop : natural_loops_) {
      nir_foreach_phi_safe(phi, nir_loop_first_block(loop)) {
        nir_def_replace(&phi->def, nir_undef(b, phi->def.num_components, phi->def.bit_size));
      }
    }
    nir_lower_reg_intrinsics_to_ssa_impl(b->impl);
  }

  nir_builder builder_;
  nir_builder* b = &builder_;
  std::vector<NirBlock> blocks_{1};
  std::unordered_map<size_t, nir_def*> registers_;
  std::vector<nir_loop*> natural_loops_;
};

}  // namespace

void build_control_flow(nir_shader* shader, const Slice& slice) {
  nir_foreach_function_impl(code, shader) FlowBuilder(code).build(slice);
}

}  // namespace trefoil::lower::flow
