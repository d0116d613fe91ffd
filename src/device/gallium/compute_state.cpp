#include "device/compute_state.h"

#include <algorithm>
#include <memory>

#include "device/failure.h"
#include "device/gallium/driver.h"
#include "device/gallium/pipe.h"
#include "device/screen.h"
#include "nir.h"
#include "pipe/p_state.h"
#include "util/concat.h"
#include "util/working.h"

namespace trefoil::device {
namespace {

void* create(const Screen& screen, pipe_context* context, nir_shader* shader) {
  const pipe_compute_state description{
      .ir_type = PIPE_SHADER_IR_NIR, .prog = shader, .static_shared_mem = shader->info.shared_size};
  void* state = context->create_compute_state(context, &description);
  if (!state) throw CodeFailure("the driver could not compile the kernel");
  const char* refusal = screen.driver().refusal(screen.pipe(), state);
  if (!refusal) return state;
  context->delete_compute_state(context, state);
  throw CodeFailure(refusal);
}

}  // namespace

ComputeState::ComputeState(Screen& screen, nir_shader* shader) : pipe_(screen.shared_pipe()) {
  const Caps& caps = screen.caps();
  std::unique_ptr<nir_shader, void (*)(void*)> owned(shader, ralloc_free);
  if (shader->scratch_size > caps.private_memory) {
    throw CodeFailure(concat("it needs ", shader->scratch_size,
                             " bytes of private memory for each work-item, and the device has ",
                             caps.private_memory));
  }
  const Driver& driver = screen.driver();
  const uint32_t private_bytes = shader->scratch_size;
  const uint32_t largest_group = screen.largest_group(private_bytes);
  // A kernel with more is never launched, but its queries need a state that the driver accepts.
  shader->info.shared_size = std::min<uint64_t>(shader->info.shared_size, caps.local_memory);
  const auto context = pipe_.lock();
  state_ = create(screen, context.get(), owned.release());
  pipe_compute_state_object_info info{};
  context->get_compute_state_info(context.get(), state_, &info);
  limits_ = {std::min(info.max_threads, largest_group), info.preferred_simd_size, info.simd_sizes,
             info.private_memory};
  driver.amend_limits(limits_, private_bytes);
}

ComputeState::~ComputeState() {
  if (libraries_are_closed()) return;
  const auto context = pipe_.lock();
  context->delete_compute_state(context.get(), state_);
}

uint32_t ComputeState::subgroup_size(const std::array<uint32_t, 3>& block) const {
  if (util_bitcount(limits_.simd_sizes) <= 1) return limits_.preferred_simd_size;
  const auto context = pipe_.lock();
  return context->get_compute_state_subgroup_size(context.get(), state_, block.data());
}

}  // namespace trefoil::device
