#include "device/gallium/bindless.h"

#include "device/failure.h"
#include "device/gallium/driver.h"
#include "device/gallium/passes/passes.h"
#include "pipe/p_context.h"
#include "pipe/p_state.h"

namespace trefoil::device {
namespace {

constexpr unsigned handle_buffer = 1;

// Null if the variable has a slot.
nir_def* load_handle(nir_builder* b, const nir_src& source, unsigned first) {
  const nir_variable* variable = nir_deref_instr_get_variable(nir_src_as_deref(source));
  if (!variable->data.bindless) return nullptr;
  return _nir_build_load_ubo(
      b, 1, 64, nir_imm_int(b, handle_buffer),
      nir_imm_int(b, int((first + variable->data.binding) * sizeof(uint64_t))),
      {.align_mul = sizeof(uint64_t), .range = ~0U});
}

bool use_handle(nir_builder* b, nir_instr* instruction, void*) {
  b->cursor = nir_before_instr(instruction);
  if (instruction->type == nir_instr_type_tex) {
    nir_tex_instr* read = nir_instr_as_tex(instruction);
    nir_tex_src& texture = read->src[nir_tex_instr_src_index(read, nir_tex_src_texture_deref)];
    nir_def* handle = load_handle(b, texture.src, 0);
    if (!handle) return false;
    texture.src_type = nir_tex_src_texture_handle;
    nir_src_rewrite(&texture.src, handle);
    return true;
  }
  if (instruction->type != nir_instr_type_intrinsic) return false;
  nir_intrinsic_instr* access = nir_instr_as_intrinsic(instruction);
  if (!nir_intrinsic_has_image_dim(access)) return false;
  nir_def* handle = load_handle(b, access->src[0], Handles::most_textures);
  if (handle) nir_rewrite_image_intrinsic(access, handle, true);
  return handle != nullptr;
}

}  // namespace

bool use_handles_beyond_slots(nir_shader* shader, const Quirks& quirks) {
  bool any = false;
  nir_foreach_variable_with_modes(variable, shader, nir_var_image | nir_var_uniform) {
    const bool is_image = glsl_type_is_image(variable->type);
    if (!is_image && !glsl_type_is_texture(variable->type)) continue;
    const bool is_written = is_image && !(variable->data.access & ACCESS_NON_WRITEABLE);
    variable->data.bindless =
        variable->data.binding >= (is_written ? quirks.image_slots : quirks.texture_slots);
    any |= variable->data.bindless;
  }
  if (!any) return false;
  nir_shader_instructions_pass(shader, use_handle, nir_metadata_control_flow, nullptr);
  nir_remove_dead_derefs(shader);
  nir_foreach_variable_with_modes_safe(variable, shader, nir_var_image | nir_var_uniform) {
    if (variable->data.bindless) exec_node_remove(&variable->node);
  }
  shader->info.num_ubos = handle_buffer + 1;
  BITSET_CLEAR_RANGE(shader->info.textures_used, quirks.texture_slots, Handles::most_textures - 1);
  BITSET_CLEAR_RANGE(shader->info.images_used, quirks.image_slots, Handles::most_images - 1);
  return true;
}

Handles::~Handles() {
  context_->set_constant_buffer(context_, PIPE_SHADER_COMPUTE, handle_buffer, false, nullptr);
  for (unsigned index = 0; index < handles_.size(); ++index) {
    const uint64_t handle = handles_[index];
    if (handle == 0) continue;
    if (index < most_textures) {
      context_->make_texture_handle_resident(context_, handle, false);
      context_->delete_texture_handle(context_, handle);
    } else {
      context_->make_image_handle_resident(context_, handle, 0, false);
      context_->delete_image_handle(context_, handle);
    }
  }
}

void Handles::add_texture(unsigned slot, pipe_sampler_view* view) {
  if (!view) return;
  const pipe_sampler_state unused{};  // Samplers keep their own slots.
  const uint64_t handle = handles_.at(slot) =
      context_->create_texture_handle(context_, view, &unused);
  if (handle == 0) throw Failure("the driver could not make a handle for an image");
  context_->make_texture_handle_resident(context_, handle, true);
}

void Handles::add_image(unsigned slot, const pipe_image_view& view) {
  if (!view.resource) return;
  const uint64_t handle = handles_.at(most_textures + slot) =
      context_->create_image_handle(context_, &view);
  if (handle == 0) throw Failure("the driver could not make a handle for an image");
  context_->make_image_handle_resident(context_, handle, view.shader_access, true);
}

void Handles::bind() const {
  const pipe_constant_buffer buffer{.buffer_size = sizeof handles_, .user_buffer = handles_.data()};
  context_->set_constant_buffer(context_, PIPE_SHADER_COMPUTE, handle_buffer, false, &buffer);
}

}  // namespace trefoil::device
