#include "device/gallium/drivers/private_memory.h"

#include <algorithm>

#include "compiler/nir/nir_builder.h"
#include "device/failure.h"
#include "util/concat.h"

namespace trefoil::gallium {
namespace {

// For each work-item. A sub-group of 8 or 16 has its memory in one piece.
constexpr uint32_t most_bytes_on_stack = 16 << 10;
// For each work-item: its other values that live across a barrier.
constexpr uint64_t frame_reserve = 64 << 10;
// lavapipe takes half a minute to compile an array of 32 KiB, and ever longer for each further
// byte.
constexpr uint64_t most_bytes_on_lavapipe = 64 << 10;

}  // namespace

bool provide_private_memory(nir_shader* shader) {
  constexpr uint32_t widest_access = 16 * sizeof(uint64_t);
  if (shader->scratch_size != 0) return false;
  const auto note_access = [](nir_builder* b, nir_intrinsic_instr* access, void*) {
    if (access->intrinsic == nir_intrinsic_load_scratch ||
        access->intrinsic == nir_intrinsic_store_scratch) {
      b->shader->scratch_size = widest_access;
    }
    return false;
  };
  nir_shader_intrinsics_pass(shader, note_access, nir_metadata_all, nullptr);
  return shader->scratch_size != 0;
}

// Each sub-group is a coroutine, which a barrier suspends. What is used on both sides of a
// suspension lies in the coroutine's frame, and llvmpipe allocates the frames.
bool keep_private_memory_off_stack(nir_shader* shader) {
  if (shader->scratch_size <= most_bytes_on_stack) return false;
  nir_function_impl* kernel = nir_shader_get_entrypoint(shader);
  nir_builder b = nir_builder_at(nir_before_impl(kernel));
  nir_def* zero = nir_imm_int(&b, 0);
  _nir_build_store_scratch(&b, zero, zero, {.align_mul = 4, .write_mask = 1});
  _nir_build_barrier(&b, {.execution_scope = SCOPE_WORKGROUP});
  nir_metadata_preserve(kernel, nir_metadata_control_flow);
  return true;
}

uint32_t largest_group_with(uint64_t private_bytes, const Caps& caps) {
  const auto require_at_most = [&](uint64_t limit) {
    if (private_bytes <= limit) return;
    throw Failure(concat("the kernel needs ", private_bytes,
                         " bytes of private memory for each work-item, and the device has ",
                         limit));
  };
  if (caps.over_lavapipe) require_at_most(most_bytes_on_lavapipe);
  if (caps.driver != Driver::llvmpipe) return caps.max_block_threads;
  // The size of all a group's frames is an int.
  const uint64_t lanes = caps.subgroup_sizes;
  require_at_most(INT32_MAX / lanes - frame_reserve);
  const uint64_t sub_groups = INT32_MAX / lanes / (private_bytes + frame_reserve);
  return std::min<uint64_t>(sub_groups * lanes, caps.max_block_threads);
}

}  // namespace trefoil::gallium
