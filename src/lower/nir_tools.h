#pragma once

// What the passes and the expansions share.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "compiler/nir/nir_builder.h"
#include "lower/shader.h"

namespace trefoil::lower {

// Calls `rewrite(builder, instruction)` for each instruction of a type, with the cursor before it.
// `rewrite` returns whether it changed anything, and must not add control flow or throw.
template <typename Instruction, nir_instr_type type, typename Rewrite>
bool rewrite_all(nir_shader* shader, Rewrite rewrite) {
  return nir_shader_instructions_pass(
      shader,
      [](nir_builder* b, nir_instr* instruction, void* data) {
        if (instruction->type != type) return false;
        b->cursor = nir_before_instr(instruction);
        return (*static_cast<Rewrite*>(data))(b, reinterpret_cast<Instruction*>(instruction));
      },
      nir_metadata_control_flow, &rewrite);
}

template <typename Rewrite>
bool rewrite_intrinsics(nir_shader* shader, Rewrite rewrite) {
  return rewrite_all<nir_intrinsic_instr, nir_instr_type_intrinsic>(shader, rewrite);
}

template <typename Rewrite>
bool rewrite_alus(nir_shader* shader, Rewrite rewrite) {
  return rewrite_all<nir_alu_instr, nir_instr_type_alu>(shader, rewrite);
}

// Calls `rewrite(function)`, which returns whether it changed anything.
template <typename Rewrite>
bool rewrite_functions(nir_shader* shader, nir_metadata kept, Rewrite rewrite) {
  bool progress = false;
  nir_foreach_function_impl(function, shader) {
    const bool changed = rewrite(function);
    nir_metadata_preserve(function, changed ? kept : nir_metadata_all);
    progress |= changed;
  }
  return progress;
}

// The entry point. Unlike a kernel's, that of a library function has parameters.
nir_function_impl* root_function(nir_shader* shader);

// A list that stays valid while control flow is added.
std::vector<nir_instr*> instructions_of(nir_function_impl* function, nir_instr_type type);

// Takes a reference, never given back, on the table of types that every shader points into.
void hold_types();

// Reads from the argument block.
nir_def* load_argument(nir_builder* b, size_t offset, unsigned bit_size);
// The offset that an instruction reads, if it is such a load from a known place.
std::optional<size_t> argument_offset(const nir_intrinsic_instr* load);

nir_deref_instr* local_variable(nir_builder* b, const glsl_type* type);
void work_group_barrier(nir_builder* b, nir_variable_mode modes);
// Of vectors with a component for each of the three axes.
nir_def* linear_index(nir_builder* b, nir_def* id, nir_def* size);
nir_def* volume(nir_builder* b, nir_def* size);
nir_def* local_linear_id(nir_builder* b);
nir_def* work_group_item_count(nir_builder* b);
nir_def* sub_group_count(nir_builder* b, nir_def* item_count);
// The last sub-group of a work-group may be short.
nir_def* sub_group_item_count(nir_builder* b);

// `for (index = first; index < end; index += step) body(index);` on unsigned integers.
template <typename Body>
void build_for(nir_builder* b, nir_def* first, nir_def* end, nir_def* step, Body body) {
  nir_deref_instr* counter = local_variable(b, glsl_uintN_t_type(first->bit_size));
  nir_store_deref(b, counter, first, 1);
  nir_loop* loop = nir_push_loop(b);
  nir_def* index = nir_load_deref(b, counter);
  nir_break_if(b, nir_uge(b, index, end));
  body(index);
  nir_store_deref(b, counter, nir_iadd(b, index, step), 1);
  nir_pop_loop(b, loop);
}

}  // namespace trefoil::lower
