#include "device/vulkan/kernel.h"

#include <algorithm>

#include "compiler/nir/nir.h"
#include "device/vulkan/passes/passes.h"
#include "util/stage.h"

namespace trefoil::device::vulkan {

Kernel::Kernel(const Device& device, nir_shader* shader)
    : device_(device),
      shader_(shader, ralloc_free),
      interests_{most_copies_of(shader), pitches_of(shader)} {}

uint32_t Kernel::private_bytes() const { return shader_->scratch_size; }

const Kernel::Compiled& Kernel::compile(Variant variant) {
  const auto known = std::ranges::find(compiled_, variant, &Compiled::variant);
  if (known != compiled_.end()) return *known;
  Compiled made{std::move(variant)};
  try {
    const Stage stage(shader_->info.name, "compiling for Vulkan");
    const decltype(shader_) copy(nir_shader_clone(nullptr, shader_.get()), ralloc_free);
    PushedArguments arguments = lower_for_vulkan(copy.get(), made.variant, device_.features);
    made.pipeline.emplace(device_, copy.get(), std::move(arguments));
  } catch (const CodeFailure& failure) {
    made.failure = failure;
  }
  return compiled_.emplace_back(std::move(made));
}

Kernel::Dispatch Kernel::prepare(const Launch& launch) {
  // A kernel whose arguments differ in ever new ways gets code that serves them all.
  constexpr size_t most_specialised = 8;
  Variant variant(launch, interests_, device_.features);
  if (compiled_.size() >= most_specialised &&
      std::ranges::count(compiled_, variant, &Compiled::variant) == 0) {
    variant.pointers.clear();
    variant.multiples_of_four.clear();
  }
  const Compiled& compiled = compile(std::move(variant));
  if (compiled.failure) throw CodeFailure(*compiled.failure);
  return {*compiled.pipeline, compiled.variant.grouping.grid(range_of(launch))};
}

}  // namespace trefoil::device::vulkan
