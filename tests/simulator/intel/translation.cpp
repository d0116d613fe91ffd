#include "simulator/intel/translation.h"

#include "device/gallium/driver.h"
#include "device/screen.h"
#include "intel/compiler/brw_nir.h"
#include "lower/passes/passes.h"
#include "nir/run_pass.h"
#include "pipe/p_screen.h"

extern "C" const intel_device_info* trefoil_device_of_iris(pipe_screen* screen);

namespace trefoil::simulator {
namespace {

const device::Screen& llvmpipe() {
  const device::Driver& driver = device::llvmpipe_driver();
  static const auto* screen =
      new device::Screen(driver, {driver.create_screen(), [](pipe_screen*) {}});
  return *screen;
}

// Images become slots, as in iris, and the width of a thread a constant.
bool replace_intrinsics(nir_shader* shader) {
  return lower::rewrite_intrinsics(shader, [](nir_builder* b, nir_intrinsic_instr* call) noexcept {
    if (call->intrinsic == nir_intrinsic_load_simd_width_intel) {
      nir_def_replace(&call->def, nir_imm_int(b, int(sub_group_size())));
      return true;
    }
    if (!nir_intrinsic_has_image_dim(call)) return false;
    const nir_variable* image = nir_intrinsic_get_var(call, 0);
    nir_rewrite_image_intrinsic(call, nir_imm_int(b, int(image->data.driver_location)), false);
    return true;
  });
}

// llvmpipe has neither these operations nor a way to lower them.
bool replace_operations(nir_shader* shader) {
  return lower::rewrite_alus(shader, [](nir_builder* b, nir_alu_instr* alu) noexcept {
    const auto source = [&](unsigned which) { return nir_ssa_for_alu_src(b, alu, which); };
    nir_def* result = nullptr;
    switch (alu->op) {
      case nir_op_uclz: result = nir_isub_imm(b, 31, nir_ufind_msb(b, source(0))); break;
      case nir_op_umul_32x16:
        result = nir_imul(b, source(0), nir_iand_imm(b, source(1), 0xffff));
        break;
      case nir_op_imul_32x16:
        result = nir_imul(b, source(0), nir_i2i32(b, nir_i2i16(b, source(1))));
        break;
      case nir_op_extract_u8:
      case nir_op_extract_i8: {
        nir_def* shift = nir_imul_imm(b, nir_u2u32(b, source(1)), 8);
        nir_def* byte = nir_u2u8(b, nir_ushr(b, source(0), shift));
        const unsigned size = alu->def.bit_size;
        result = alu->op == nir_op_extract_u8 ? nir_u2uN(b, byte, size) : nir_i2iN(b, byte, size);
        break;
      }
      default: return false;
    }
    nir_def_replace(&alu->def, result);
    return true;
  });
}

// Intel's threads take turns, and llvmpipe's sub-groups must be made to. That needs a word of local
// memory, which goes after all that a kernel can have.
void interleave_sub_groups(nir_shader* shader) {
  constexpr unsigned most_local_bytes = 128 << 10;
  if (!RUN_PASS(lower::ensure_forward_progress, shader, true)) return;
  RUN_PASS(nir_lower_vars_to_ssa, shader);
  nir_foreach_variable_with_modes(status, shader, nir_var_mem_shared) {
    status->data.driver_location = most_local_bytes;
  }
  shader->info.shared_size = most_local_bytes + sizeof(int);
  RUN_PASS(nir_lower_explicit_io, shader, nir_var_mem_shared,
           nir_address_format_32bit_offset_as_64bit);
}

// A CPU flushes the denormals of floats and doubles together, and Intel's GPUs only the former.
void keep_denormal_doubles(nir_shader* shader) {
  if (!(shader->info.bit_sizes_float & 64)) return;
  shader->info.float_controls_execution_mode &= ~FLOAT_CONTROLS_DENORM_FLUSH_TO_ZERO_FP32;
}

}  // namespace

unsigned sub_group_size() { return llvmpipe().caps().subgroup_sizes; }

void translate_for_llvmpipe(nir_shader* shader, pipe_screen* iris) {
  RUN_PASS(nir_lower_alu_to_scalar, shader, nullptr, nullptr);
  RUN_PASS(nir_lower_doubles, shader, nullptr, shader->options->lower_doubles_options);
  RUN_PASS(brw_nir_lower_cs_intrinsics, shader, trefoil_device_of_iris(iris), nullptr);
  RUN_PASS(replace_intrinsics, shader);
  RUN_PASS(replace_operations, shader);

  shader->options = &llvmpipe().nir_options();
  shader->info.subgroup_size = SUBGROUP_SIZE_VARYING;
  interleave_sub_groups(shader);
  RUN_PASS(lower::work_around_llvmpipe, shader);
  lower::optimise(shader);
  nir_shader_gather_info(shader, nir_shader_get_entrypoint(shader));
  keep_denormal_doubles(shader);
  llvmpipe().finalize(shader);
}

}  // namespace trefoil::simulator
