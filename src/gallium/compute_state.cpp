#include "gallium/compute_state.h"

#include "gallium/failure.h"
#include "gallium/pipe.h"
#include "gallium/screen.h"
#include "nir.h"
#include "pipe/p_state.h"

namespace trefoil::gallium {

ComputeState::ComputeState(Screen& screen, nir_shader* shader) : pipe_(screen.shared_pipe()) {
  const pipe_compute_state description{
      .ir_type = PIPE_SHADER_IR_NIR, .prog = shader, .static_shared_mem = shader->info.shared_size};
  const auto context = pipe_.lock();
  state_ = context->create_compute_state(context.get(), &description);
  if (!state_) throw Failure("the driver could not compile the kernel");

  pipe_compute_state_object_info info{};
  context->get_compute_state_info(context.get(), state_, &info);
  limits_ = {info.max_threads, info.preferred_simd_size, info.simd_sizes, info.private_memory};
}

ComputeState::~ComputeState() {
  const auto context = pipe_.lock();
  context->delete_compute_state(context.get(), state_);
}

uint32_t ComputeState::subgroup_size(const std::array<uint32_t, 3>& block) const {
  if (util_bitcount(limits_.simd_sizes) <= 1) return limits_.preferred_simd_size;
  const auto context = pipe_.lock();
  return context->get_compute_state_subgroup_size(context.get(), state_, block.data());
}

}  // namespace trefoil::gallium
