#include "drivers/lanepipe/runtime/kernel.h"

#include <algorithm>
#include <utility>

#include "compiler/nir/nir_serialize.h"
#include "drivers/lanepipe/runtime/planned_launch.h"
#include "drivers/lanepipe/target.h"
#include "llvm/Config/llvm-config.h"
#include "nir/positions.h"

namespace trefoil::lanepipe {
namespace {

Digest digest_of_shader(const nir_shader& shader) {
  blob bytes{};
  blob_init(&bytes);
  const std::unique_ptr<blob, void (*)(blob*)> release(&bytes, blob_finish);
  nir_serialize(&bytes, &shader, true);
  if (bytes.out_of_memory) throw std::bad_alloc();
  // The code holds the name and the positions, which were stripped with the other names.
  return digest_of({{reinterpret_cast<const char*>(bytes.data), bytes.size},
                    shader.info.name ? shader.info.name : "",
                    has_source_map(&shader) ? shader.info.label : "",
                    bytes_of(all_positions(&shader)),
                    host_target().processor,
                    host_target().features,
                    LLVM_VERSION_STRING});
}

}  // namespace

ComputeKernel::ComputeKernel(nir_shader* shader)
    : shader_(shader, ralloc_free),
      traits_(traits_of(shader)),
      digest_(digest_of_shader(*shader)) {}

unsigned ComputeKernel::private_bytes() const { return shader_->scratch_size; }

std::shared_ptr<Specialization> ComputeKernel::specialization(Variant variant) {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find(specializations_, variant, &Specialization::variant);
  if (found != specializations_.end()) {
    specializations_.splice(specializations_.begin(), specializations_, found);
  } else {
    specializations_.push_front(
        std::make_shared<Specialization>(shader_, digest_, std::move(variant)));
    if (specializations_.size() > most_variants) specializations_.pop_back();
  }
  return specializations_.front();
}

void ComputeKernel::prepare(const BoundLaunch& launch) {
  make_code(*specialization(variant_for(traits_, launch)), frame_of(launch));
}

std::chrono::nanoseconds ComputeKernel::run(const BoundLaunch& launch) {
  if (launch.items(0) == 0 || launch.items(1) == 0 || launch.items(2) == 0) return {};
  const ImageDescriptors images = descriptors_of(traits_, launch);
  Frame frame = frame_of(launch);
  frame.images = images.data();
  return dispatch(*specialization(variant_for(traits_, launch)), frame, shared_bytes(launch),
                  keeps_to_one_thread() ? 1 : launch.most_threads);
}

Start ComputeKernel::plan(const BoundLaunch& launch, size_t argument_bytes) {
  const auto planned =
      std::make_shared<PlannedLaunch>(specialization(variant_for(traits_, launch)), traits_, launch,
                                      argument_bytes, shared_bytes(launch));
  return [planned, alone = keeps_to_one_thread()](unsigned most_threads) {
    return planned->run(alone ? 1 : most_threads);
  };
}

// Another thread would hit a breakpoint in the middle of a step. But a group may wait for it.
bool ComputeKernel::keeps_to_one_thread() const {
  return is_stepped(shader_.get()) && !traits_.waits;
}

uint64_t ComputeKernel::shared_bytes(const BoundLaunch& launch) const {
  return uint64_t{shader_->info.shared_size} + launch.variable_shared_bytes;
}

}  // namespace trefoil::lanepipe
