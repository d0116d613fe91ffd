// All that reaches past Gallium into radeonsi. It depends on Mesa's version.

#include <errno.h>

#include "amdgpu/drm/amdgpu_cs.h"
#include "device/gallium/drivers/mesa_drivers.h"
#include "radeonsi/si_pipe.h"

// What the register for a wave's scratch can hold, less the unit that radeonsi adds.
enum { most_scratch_per_wave = (8 << 20) - 2048 };

void trefoil_adapt_radeonsi(struct pipe_screen* screen) {
  struct si_screen* radeonsi = (struct si_screen*)screen;
  // It would choose by the size of the group, and the groups of one launch must agree.
  if (trefoil_radeonsi_wave_size(screen) == 32) radeonsi->debug_flags |= DBG(W32_CS);
}

unsigned trefoil_radeonsi_wave_size(struct pipe_screen* screen) {
  const struct si_screen* radeonsi = (struct si_screen*)screen;
  return radeonsi->info.gfx_level < GFX10 || (radeonsi->debug_flags & DBG(W64_CS)) ? 64 : 32;
}

uint64_t trefoil_radeonsi_resident_memory(struct pipe_screen* screen) {
  const struct radeon_info* info = &((struct si_screen*)screen)->info;
  return ((uint64_t)info->vram_size_kb + info->gart_size_kb) << 10;
}

bool trefoil_radeonsi_has_wide_addresses(struct pipe_screen* screen) {
  const struct radeon_info* info = &((struct si_screen*)screen)->info;
  return info->is_amdgpu && info->gfx_level >= GFX10;
}

static bool change_mapping(struct si_resource* buffer, uint64_t address, uint32_t operation) {
  struct amdgpu_winsys_bo* object = amdgpu_winsys_bo(buffer->buf);
  const struct amdgpu_winsys* winsys = amdgpu_winsys(((struct si_screen*)buffer->b.b.screen)->ws);
  return is_real_bo(object) &&
         ac_drm_bo_va_op_raw(winsys->dev, get_real_bo(object)->kms_handle, 0, buffer->b.b.width0,
                             address, AMDGPU_VM_PAGE_READABLE | AMDGPU_VM_PAGE_WRITEABLE,
                             operation) == 0;
}

// radeonsi uses only the upper half of the GPU's addresses, and a process only the lower half of
// the host's.
bool trefoil_radeonsi_place(struct pipe_resource* buffer, const void* address) {
  if (!change_mapping(si_resource(buffer), (uintptr_t)address, AMDGPU_VA_OP_MAP)) return false;
  si_resource(buffer)->gpu_address = (uintptr_t)address;
  return true;
}

void trefoil_radeonsi_unplace(struct pipe_resource* buffer) {
  change_mapping(si_resource(buffer), si_resource(buffer)->gpu_address, AMDGPU_VA_OP_UNMAP);
}

const char* trefoil_radeonsi_refusal(struct pipe_screen* screen, void* compute_state) {
  (void)screen;
  struct si_compute* program = compute_state;
  util_queue_fence_wait(&program->sel.ready);
  if (program->shader.compilation_failed) return "the driver could not compile the kernel";
  if (program->shader.config.scratch_bytes_per_wave > most_scratch_per_wave) {
    return "it needs more private memory than a wave can have";
  }
  return NULL;
}

// radeonsi gives scratch to every wave that the chip can hold, and multiplies in 32 bits. The
// hardware starts only as many as there is scratch for, so a kernel that needs much gets fewer.
bool trefoil_radeonsi_reserve_scratch(struct pipe_context* context) {
  const unsigned budget = 1 << 30;
  struct si_context* radeonsi = (struct si_context*)context;
  struct radeon_info* info = &radeonsi->screen->info;
  unsigned bytes = radeonsi->cs_shader_state.program->shader.config.scratch_bytes_per_wave;
  if (bytes == 0) return true;
  bytes |= info->gfx_level >= GFX11 ? 256 : 1024;

  // Each shader engine must have room for the largest group.
  const unsigned least_waves = 32 * info->max_se;
  const unsigned most_waves = 32 * info->min_good_cu_per_sa * info->max_sa_per_se * info->num_se;
  const unsigned waves = MAX2(MIN2(budget / bytes, most_waves), least_waves);
  if (bytes <= radeonsi->max_seen_compute_scratch_bytes_per_wave &&
      waves < 2 * info->max_scratch_waves) {
    return true;
  }
  if ((uint64_t)bytes * waves > UINT32_MAX) return false;
  struct si_resource* scratch =
      si_aligned_buffer_create(context->screen,
                               PIPE_RESOURCE_FLAG_UNMAPPABLE | SI_RESOURCE_FLAG_DRIVER_INTERNAL |
                                   SI_RESOURCE_FLAG_DISCARDABLE,
                               PIPE_USAGE_DEFAULT, bytes * waves, info->pte_fragment_size);
  if (!scratch) return false;
  si_resource_reference(&radeonsi->compute_scratch_buffer, NULL);
  radeonsi->compute_scratch_buffer = scratch;
  radeonsi->max_seen_compute_scratch_bytes_per_wave = bytes;
  radeonsi->cs_shader_state.emitted_program = NULL;
  info->max_scratch_waves = waves;
  return true;
}

// The fence of a submission that hung is signalled like any other. Only Linux knows its error.
bool trefoil_radeonsi_dropped_work(struct pipe_context* context, uint64_t* checked) {
  struct si_context* radeonsi = (struct si_context*)context;
  if (!radeonsi->screen->info.is_amdgpu) return false;
  const struct amdgpu_cs* stream = amdgpu_cs(&radeonsi->gfx_cs);
  for (;; ++*checked) {
    uint32_t ended = false;
    const int error =
        ac_drm_cs_query_fence_status(stream->aws->dev, stream->ctx->ctx_handle, stream->ip_type, 0,
                                     0, *checked + 1, 0, 0, &ended);
    // That error is for a submission that has not been made yet.
    if (error != 0 || !ended) return error != 0 && error != -EINVAL;
  }
}
