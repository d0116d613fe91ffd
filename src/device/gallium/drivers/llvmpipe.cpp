#include <algorithm>

#include "device/gallium/driver.h"
#include "device/gallium/drivers/mesa_drivers.h"
#include "device/gallium/passes/passes.h"
#include "nir/run_pass.h"
#include "pipe/p_screen.h"
#include "util/digest.h"
#include "util/u_cpu_detect.h"

namespace trefoil::device {
namespace {

// For each work-item. A sub-group of 8 or 16 has its memory in one piece.
constexpr uint32_t most_bytes_on_stack = 16 << 10;
// For each work-item: its other values that live across a barrier.
constexpr uint64_t frame_reserve = 64 << 10;
// The size of all a group's frames is an int, and llvmpipe does not check it.
constexpr uint64_t most_frame_bytes = INT32_MAX;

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

// llvmpipe carries a value out of a loop only if it differs from turn to turn. But it jumps over a
// branch that no lane takes, so any other that is made in one is garbage after the loop.
void close_loops(nir_shader* shader) {
  nir_foreach_function_impl(function, shader) {
    nir_foreach_block(block, function) {
      if (block == nir_start_block(function)) continue;
      nir_foreach_instr_safe(instruction, block) {
        // These would no longer be seen as constants.
        if (instruction->type == nir_instr_type_load_const) {
          nir_instr_move(nir_before_impl(function), instruction);
        }
      }
    }
  }
  nir_convert_to_lcssa(shader, false, false);
}

class Llvmpipe final : public Driver {
 public:
  constexpr Llvmpipe() : Driver("llvmpipe", {.cpu = true}) {}

  pipe_screen* create_screen() const override { return trefoil_create_llvmpipe(); }

  void amend_caps(Caps& caps, pipe_screen* screen) const override {
    // Its own is Mesa's version.
    std::copy_n(digest_of({name()}).begin(), caps.device_uuid.size(), caps.device_uuid.begin());
    // For these it answers with constants.
    caps.global_memory = uint64_t{screen->caps.video_memory} << 20;
    caps.max_allocation = caps.global_memory / 2;
    caps.compute_units = util_get_cpu_caps()->nr_cpus;
    // It counts a launch's groups in an int.
    caps.max_grid = {65535, 1024, 32};
    caps.private_memory = most_frame_bytes / caps.subgroup_sizes - frame_reserve;
    caps.vector_bytes = caps.subgroup_sizes * sizeof(float);
    caps.fp32_denormals = caps.uses_gallivm = true;
  }

  // It leaves ffma to LLVM, which fuses it wherever the processor can.
  void amend_options(nir_shader_compiler_options& options) const override {
    if (DETECT_ARCH_AARCH64 || util_get_cpu_caps()->has_fma) {
      options.lower_ffma32 = options.lower_ffma64 = false;
    }
  }

  void lower(nir_shader* shader, const Caps& caps) const override {
    Driver::lower(shader, caps);
    RUN_PASS(keep_private_memory_off_stack, shader);
  }

  void lower_last(nir_shader* shader) const override { RUN_PASS(close_loops, shader); }

  uint32_t largest_group(uint64_t private_bytes, const Caps& caps) const override {
    const uint64_t lanes = caps.subgroup_sizes;
    const uint64_t sub_groups = most_frame_bytes / lanes / (private_bytes + frame_reserve);
    return std::min<uint64_t>(sub_groups * lanes, caps.max_block_threads);
  }
};

constexpr Llvmpipe the_llvmpipe;

}  // namespace

const Driver& llvmpipe_driver() { return the_llvmpipe; }

}  // namespace trefoil::device
