#include <bit>

#include "lower/memory/memory.h"
#include "nir/pointer_tags.h"
#include "nir/run_pass.h"

namespace trefoil::lower {
namespace {

bool is_value_argument(const nir_variable* variable) {
  return !glsl_type_is_sampler(variable->type) && !glsl_type_is_texture(variable->type);
}

std::vector<std::byte> lay_out(nir_shader* shader, const ArgumentLayout& layout) {
  RUN_PASS(nir_remove_dead_variables, shader, nir_var_mem_shared | nir_var_mem_constant, nullptr);
  nir_foreach_uniform_variable(argument, shader) {
    if (is_value_argument(argument)) {
      argument->data.driver_location = layout.offsets.at(argument->data.location);
    }
  }
  nir_foreach_variable_with_modes(object, shader, nir_var_mem_shared) {
    shader->info.shared_size = place_after(shader->info.shared_size, object);
  }
  std::vector<std::byte> constants;
  nir_foreach_variable_with_modes(object, shader, nir_var_mem_constant) {
    constants.resize(place_after(constants.size(), object));
    read_constant(object, 0, std::span(constants).subspan(object->data.driver_location));
  }
  return constants;
}

nir_def* constant_address(nir_builder* b, const nir_variable* object) {
  return nir_iadd_imm(b, load_argument(b, offsetof(HiddenArguments, constant_data), 64),
                      object->data.driver_location);
}

// Both intrinsics say where the object starts and ends.
nir_def* load_read_only(nir_builder* b, const MemoryAccess& load) {
  const auto [object, space, offset, alignment] = load.place();
  const unsigned components = load.value()->num_components;
  const unsigned bit_size = load.value()->bit_size;
  if (space == nir_var_uniform) {
    const unsigned start = object->data.driver_location;
    const auto known = load.constant_offset();
    nir_def* place = known ? nir_imm_intN_t(b, start + *known, 32) : nir_iadd_imm(b, offset, start);
    return _nir_build_load_ubo(b, components, bit_size, nir_imm_int(b, 0), place,
                               {.align_mul = alignment.multiple,
                                .align_offset = alignment.offset,
                                .range_base = start,
                                .range = size_of(object)});
  }
  nir_def* start = constant_address(b, object);
  return _nir_build_load_global_constant_bounded(
      b, components, bit_size, start, offset, nir_imm_intN_t(b, size_of(object), 32),
      {.access = load.flags(), .align_mul = alignment.multiple, .align_offset = alignment.offset});
}

// Tests the pointer's tag for all but the last of `spaces`.
nir_def* access_through_pointer(nir_builder* b, const MemoryAccess& access, unsigned spaces) {
  nir_def* address = access.place().offset;
  if (std::has_single_bit(spaces)) {
    const bool is_offset = spaces == nir_var_function_temp || spaces == nir_var_mem_shared;
    return build_flat_access(b, access, static_cast<nir_variable_mode>(spaces),
                             is_offset ? nir_u2u32(b, address) : address);
  }
  const unsigned space =
      (spaces & nir_var_function_temp) != 0 ? nir_var_function_temp : nir_var_mem_shared;
  const uint64_t tag = space == nir_var_mem_shared ? local_pointer_tag : private_pointer_tag;
  nir_push_if(
      b, nir_ieq_imm(b, nir_ushr_imm(b, address, pointer_tag_shift), tag >> pointer_tag_shift));
  nir_def* there = access_through_pointer(b, access, space);
  nir_push_else(b, nullptr);
  nir_def* elsewhere = access_through_pointer(b, access, spaces & ~space);
  nir_pop_if(b, nullptr);
  return access.is_store() ? nullptr : nir_if_phi(b, there, elsewhere);
}

void bind(nir_builder* b, const MemoryAccess& access) {
  const ObjectPlace place = access.place();
  if (place.object != nullptr && (place.spaces & (nir_var_uniform | nir_var_mem_constant)) == 0) {
    return;
  }
  if (place.object != nullptr && !access.is_load()) {
    throw CodeFailure("the kernel writes to a constant variable");
  }
  nir_def* result = place.object != nullptr ? load_read_only(b, access)
                                            : access_through_pointer(b, access, place.spaces);
  if (result != nullptr) nir_def_rewrite_uses(access.value(), result);
  nir_instr_remove(&access.instruction()->instr);
}

bool bind_function(nir_function_impl* function) {
  nir_builder b = nir_builder_create(function);
  const std::vector<nir_instr*> instructions = instructions_of(function, nir_instr_type_intrinsic);
  for (nir_instr* instruction : instructions) {
    b.cursor = nir_before_instr(instruction);
    if (const auto access = MemoryAccess::of(instruction)) {
      bind(&b, *access);
    } else if (const nir_deref_instr* pointer = addressed_by(instruction)) {
      if (pointer->deref_type != nir_deref_type_var) {
        nir_def_replace(nir_instr_def(instruction), pointer->parent.ssa);
      } else if (pointer->modes == nir_var_mem_constant) {
        nir_def_replace(nir_instr_def(instruction), constant_address(&b, pointer->var));
      } else if ((pointer->modes & (nir_var_function_temp | nir_var_mem_shared)) == 0) {
        throw CodeFailure("an image or a sampler is chosen while the kernel runs");
      }
    }
  }
  nir_remove_dead_derefs_impl(function);
  return true;
}

}  // namespace

std::vector<std::byte> bind_memory(nir_shader* shader, const ArgumentLayout& layout) {
  RUN_PASS(nir_opt_dce, shader);
  std::vector<std::byte> constants = lay_out(shader, layout);
  RUN_PASS(settle_alignments, shader);
  RUN_PASS(split_wide_accesses, shader);
  rewrite_functions(shader, nir_metadata_none, bind_function);
  nir_foreach_variable_with_modes_safe(variable, shader, nir_var_uniform | nir_var_mem_constant) {
    if (is_value_argument(variable)) exec_node_remove(&variable->node);
  }

  nir_variable* block = nir_variable_create(
      shader, nir_var_mem_ubo, glsl_array_type(glsl_uint8_t_type(), layout.size, 1), "arguments");
  block->data.explicit_binding = true;
  shader->num_uniforms = layout.size;
  shader->info.num_ubos = 1;
  shader->info.first_ubo_is_default_ubo = true;
  return constants;
}

}  // namespace trefoil::lower
