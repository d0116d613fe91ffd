#include "drivers/lanepipe/runtime/specialization.h"

#include <cstdio>
#include <cstring>
#include <utility>

#include "drivers/lanepipe/analysis/order.h"
#include "drivers/lanepipe/passes/passes.h"
#include "util/cache.h"
#include "util/default_arithmetic.h"
#include "util/settings.h"
#include "util/stage.h"

namespace trefoil::lanepipe {
namespace {

Standings first_standings(std::string_view name, const Specialized& specialized) {
  const Stage stage(name, "planning");
  const std::vector<Plan> plans = plans_for(*specialized.shader, specialized.variant);
  for (size_t index = 0; settings().debug.plan && index < plans.size(); ++index) {
    std::fprintf(stderr, "trefoil: kernel '%s' has plan %zu, at %.3g cycles: %s\n",
                 std::string(name).c_str(), index, plans[index].cycles,
                 plans[index].text().c_str());
  }
  Standings standings{.count = uint8_t(std::min(plans.size(), Standings::most_plans))};
  std::copy_n(plans.begin(), standings.count, standings.plans.begin());
  // With another plan, launches would no longer repeat bit for bit.
  const Variant& variant = specialized.variant;
  if (variant.waits || plans[0].is_required || sees_order_of_atomics(specialized.shader.get())) {
    standings.next = standings.count;
  } else if (variant.fixed.empty()) {
    standings.arguments = FixedArguments::worth_fixing(specialized.shader.get());
  }
  return standings;
}

}  // namespace

Specialization::Specialization(std::shared_ptr<const nir_shader> shader, const Digest& digest,
                               Variant variant)
    : variant(std::move(variant)),
      shader_(std::move(shader)),
      digest_(digest_of({bytes_of(digest), this->variant.text()})) {}

std::shared_ptr<Specialization> Specialization::for_arguments(const FixedArguments& fixed) const {
  Variant narrower = variant;
  narrower.fixed = fixed;
  return std::make_shared<Specialization>(shader_, digest_, std::move(narrower));
}

std::string_view Specialization::name() const {
  return shader_->info.name ? shader_->info.name : "";
}

bool Specialization::flushes_denormals() const {
  return nir_is_denorm_flush_to_zero(shader_->info.float_controls_execution_mode, 32);
}

std::shared_ptr<const Specialized> Specialization::specialized() {
  const std::scoped_lock lock(specializing_);
  if (auto held = specialized_.lock()) return held;
  const DefaultArithmetic arithmetic;
  const Stage stage(name(), "specializing");
  const auto made = std::make_shared<Specialized>(
      Specialized{Shader(nir_shader_clone(nullptr, shader_.get()), ralloc_free), variant});
  specialize(made->shader.get(), made->variant);
  specialized_ = made;
  return made;
}

std::shared_ptr<const Specialized> Specialization::make_tuner() {
  const std::scoped_lock lock(planning_);
  if (tuner_) return nullptr;
  const DefaultArithmetic arithmetic;
  std::shared_ptr<const Specialized> held;
  Standings standings;
  if (const auto entry = recall(Standings::subject)) {
    std::memcpy(static_cast<void*>(&standings), entry->data(), sizeof standings);
  } else {
    held = specialized();
    standings = first_standings(name(), *held);
    remember(Standings::subject, standings.bytes());
  }
  made_ = &tuner_.emplace(*this, standings);
  return held;
}

std::optional<std::string> Specialization::recall(std::string_view subject) const {
  const DebugTopics& debug = settings().debug;
  if (debug.nir || debug.llvm || debug.assembly || debug.perf || debug.plan) return std::nullopt;
  return Cache::instance().get(digest_of({bytes_of(digest_), subject}));
}

void Specialization::remember(std::string_view subject, std::string_view entry) const {
  Cache::instance().put(digest_of({bytes_of(digest_), subject}), entry);
}

}  // namespace trefoil::lanepipe
