#include <algorithm>
#include <memory>
#include <optional>
#include <vector>

#include "device/vulkan/passes/passes.h"
#include "util/hash_table.h"

namespace trefoil::device::vulkan {
namespace {

constexpr unsigned turns = 4;
constexpr unsigned most_counted_instructions = 96;
constexpr int64_t largest_step = 1 << 16;

// loop { head; if (exit) break; body }
struct LoopShape {
  nir_block* before;
  nir_block* head;
  nir_block* body;
  nir_def* exit;
};

// The loop goes on while `counter` is below `limit`, or with `inclusive`, not above it.
struct Count {
  nir_phi_instr* counter;
  nir_def* limit;
  int64_t step;
  bool is_signed;
  bool inclusive;
  bool tests_next;  // It tests the next turn's counter, and so always has one more turn.
};

std::optional<LoopShape> shape_of(nir_loop* loop) {
  if (exec_list_length(&loop->body) != 3) return std::nullopt;
  nir_block* head = nir_loop_first_block(loop);
  nir_block* body = nir_loop_last_block(loop);
  nir_if* test = nir_block_get_following_if(head);
  if (!test || nir_block_ends_in_jump(body) || !exec_list_is_singular(&test->then_list) ||
      !nir_cf_list_is_empty_block(&test->else_list)) {
    return std::nullopt;
  }
  nir_block* leave = nir_if_first_then_block(test);
  if (!nir_block_ends_in_break(leave) || !exec_list_is_singular(&leave->instr_list)) {
    return std::nullopt;
  }
  return LoopShape{nir_cf_node_as_block(nir_cf_node_prev(&loop->cf_node)), head, body,
                   test->condition.ssa};
}

bool is_inside(const nir_def* value, const LoopShape& loop) {
  return value->parent_instr->block == loop.head || value->parent_instr->block == loop.body;
}

bool is_plain_load(const nir_instr* instruction) {
  if (instruction->type != nir_instr_type_intrinsic) return false;
  const nir_intrinsic_instr* load = nir_instr_as_intrinsic(instruction);
  if (load->intrinsic == nir_intrinsic_load_shared) return true;
  return load->intrinsic == nir_intrinsic_load_global &&
         !(nir_intrinsic_access(load) & (ACCESS_VOLATILE | ACCESS_COHERENT));
}

bool is_pure(const nir_instr* instruction) {
  return instruction->type == nir_instr_type_alu ||
         instruction->type == nir_instr_type_load_const ||
         (instruction->type == nir_instr_type_intrinsic &&
          nir_instr_as_intrinsic(instruction)->intrinsic == nir_intrinsic_load_ubo);
}

// All of a turn but the counter's and the other phis at its start.
std::vector<nir_instr*> work_of(const LoopShape& loop) {
  std::vector<nir_instr*> work;
  for (nir_block* block : {loop.head, loop.body}) {
    nir_foreach_instr(instruction, block) {
      if (block != loop.head || instruction->type != nir_instr_type_phi)
        work.push_back(instruction);
    }
  }
  return work;
}

// After a store, which may alias, the next turn's loads could not start early.
bool only_loads(const std::vector<nir_instr*>& work) {
  return std::ranges::any_of(work, is_plain_load) &&
         std::ranges::all_of(work, [](const nir_instr* instruction) {
           return is_pure(instruction) || is_plain_load(instruction);
         });
}

// The head runs at least once and the loop stores nothing, so even a load may move.
void hoist_from_head(LoopShape& loop) {
  nir_foreach_instr_safe(instruction, loop.head) {
    const auto is_outside = [](nir_src* source, void* shape) {
      return !is_inside(source->ssa, *static_cast<const LoopShape*>(shape));
    };
    if (instruction->type != nir_instr_type_phi &&
        nir_foreach_src(instruction, is_outside, &loop)) {
      nir_instr_move(nir_after_block(loop.before), instruction);
    }
  }
}

// Zero unless each turn adds a constant.
int64_t step_of(nir_phi_instr* counter, const LoopShape& loop) {
  const nir_scalar next =
      nir_get_scalar(nir_phi_get_src_from_block(counter, loop.body)->src.ssa, 0);
  if (!nir_scalar_is_alu(next) || nir_scalar_alu_op(next) != nir_op_iadd) return 0;
  for (const unsigned side : {0U, 1U}) {
    const nir_scalar step = nir_scalar_chase_alu_src(next, side);
    if (nir_scalar_is_const(step) &&
        nir_scalar_chase_alu_src(next, 1 - side).def == &counter->def) {
      return nir_scalar_as_int(step);
    }
  }
  return 0;
}

std::optional<Count> count_of(const LoopShape& loop) {
  const nir_scalar exit = nir_get_scalar(loop.exit, 0);
  if (!nir_scalar_is_alu(exit)) return std::nullopt;
  const nir_op test = nir_scalar_alu_op(exit);
  const bool inclusive = test == nir_op_ilt || test == nir_op_ult;
  if (!inclusive && test != nir_op_ige && test != nir_op_uge) return std::nullopt;
  nir_def* counter = nir_scalar_chase_alu_src(exit, inclusive ? 1 : 0).def;
  nir_def* limit = nir_scalar_chase_alu_src(exit, inclusive ? 0 : 1).def;
  bool tests_next = false;
  nir_foreach_phi(phi, loop.head) {
    if (!tests_next && nir_phi_get_src_from_block(phi, loop.body)->src.ssa == counter &&
        step_of(phi, loop) != 0) {
      tests_next = true;
      counter = &phi->def;
    }
  }
  if (counter->parent_instr->type != nir_instr_type_phi || !is_inside(counter, loop) ||
      is_inside(limit, loop) || counter->num_components != 1 || limit->num_components != 1 ||
      counter->bit_size < 32) {
    return std::nullopt;
  }
  nir_phi_instr* phi = nir_instr_as_phi(counter->parent_instr);
  const int64_t step = step_of(phi, loop);
  if (step <= 0 || step > largest_step) return std::nullopt;
  return Count{phi, limit, step, test == nir_op_ilt || test == nir_op_ige, inclusive, tests_next};
}

// The counter must be below this for all the turns to be due. It saturates, so nothing wraps.
nir_def* early_limit(nir_builder* b, const Count& count) {
  const unsigned bits = count.limit->bit_size;
  const int64_t margin = (turns - 1 + count.tests_next) * count.step - count.inclusive;
  nir_def* least = nir_imm_intN_t(b, (count.is_signed ? u_intN_min(bits) : 0) + margin, bits);
  nir_def* limit = (count.is_signed ? nir_imax : nir_umax)(b, count.limit, least);
  return nir_iadd_imm(b, limit, -margin);
}

// A value that goes from turn to turn.
struct Carried {
  nir_phi_instr* phi;
  nir_src* first;
  nir_def* next;
  nir_def* holder;  // A register of the new loop.
  nir_def* now = nullptr;
};

void copy_turn(nir_builder* b, const std::vector<nir_instr*>& work, std::vector<Carried>& values) {
  const std::unique_ptr<hash_table, void (*)(void*)> copies(
      _mesa_pointer_hash_table_create(nullptr), ralloc_free);
  for (const Carried& value : values) {
    _mesa_hash_table_insert(copies.get(), &value.phi->def, value.now);
  }
  for (const nir_instr* instruction : work) {
    nir_builder_instr_insert(b, nir_instr_clone_deep(b->shader, instruction, copies.get()));
  }
  for (Carried& value : values) {
    const hash_entry* copy = _mesa_hash_table_search(copies.get(), value.next);
    value.now = copy ? static_cast<nir_def*>(copy->data) : value.next;
  }
}

void prepend_unrolled(const LoopShape& loop, const Count& count) {
  nir_builder b = nir_builder_at(nir_after_block(loop.before));
  std::vector<Carried> values;
  nir_foreach_phi(phi, loop.head) {
    nir_src* first = &nir_phi_get_src_from_block(phi, loop.before)->src;
    values.push_back({phi, first, nir_phi_get_src_from_block(phi, loop.body)->src.ssa,
                      nir_decl_reg(&b, phi->def.num_components, phi->def.bit_size, 0)});
    nir_store_reg(&b, first->ssa, values.back().holder);
  }
  nir_def* limit = early_limit(&b, count);

  nir_loop* unrolled = nir_push_loop(&b);
  for (Carried& value : values) value.now = nir_load_reg(&b, value.holder);
  nir_def* counter = std::ranges::find(values, count.counter, &Carried::phi)->now;
  nir_break_if(&b, (count.is_signed ? nir_ige : nir_uge)(&b, counter, limit));
  const std::vector<nir_instr*> work = work_of(loop);
  for (unsigned turn = 0; turn < turns; ++turn) copy_turn(&b, work, values);
  for (const Carried& value : values) nir_store_reg(&b, value.now, value.holder);
  nir_pop_loop(&b, unrolled);

  for (const Carried& value : values) nir_src_rewrite(value.first, nir_load_reg(&b, value.holder));
}

}  // namespace

bool unroll_counted_loops(nir_shader* shader) {
  nir_function_impl* function = nir_shader_get_entrypoint(shader);
  std::vector<nir_loop*> loops;
  nir_foreach_block(block, function) {
    nir_loop* loop = nir_block_get_following_loop(block);
    if (loop && loop->control != nir_loop_control_dont_unroll) loops.push_back(loop);
  }
  bool progress = false;
  for (nir_loop* loop : loops) {
    std::optional<LoopShape> shape = shape_of(loop);
    if (!shape) continue;
    const std::vector<nir_instr*> work = work_of(*shape);
    if (work.size() > most_counted_instructions || !only_loads(work)) continue;
    hoist_from_head(*shape);
    if (const std::optional<Count> count = count_of(*shape)) {
      prepend_unrolled(*shape, *count);
      loop->control = nir_loop_control_dont_unroll;
    }
    progress = true;
  }
  nir_metadata_preserve(function, nir_metadata_none);
  if (progress) nir_lower_reg_intrinsics_to_ssa_impl(function);
  return progress;
}

}  // namespace trefoil::device::vulkan
