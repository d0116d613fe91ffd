#include "drivers/lanepipe/runtime/specialization.h"

#include <cstdio>
#include <cstring>
#include <utility>

#include "drivers/lanepipe/passes/passes.h"
#include "nir.h"
#include "util/cache.h"
#include "util/concat.h"
#include "util/default_arithmetic.h"
#include "util/settings.h"
#include "util/stage.h"

namespace trefoil::lanepipe {
namespace {

void report(const nir_shader& shader, const Variant& variant, const Plan& plan, Style style,
            const Emitted& emitted) {
  // Narrow code only runs edges, and would say the same again.
  if (style == Style::narrow) return;
  std::string text =
      concat("trefoil: kernel '", shader.info.name ? shader.info.name : "", "' runs ",
             plan.gang.rows, " x ", plan.gang.columns, " vectors of ", plan.gang.lanes, " lanes\n");
  if (variant.waits)
    text += "its groups run in order, because a loop may wait for other work-items\n";
  for (const auto& note : emitted.slow_accesses) text += note + "\n";
  std::fputs(text.c_str(), stderr);
}

}  // namespace

Specialization::Specialization(const nir_shader& shader, const Digest& digest, Variant variant)
    : variant(std::move(variant)), shader_(shader), digest_(digest) {}

bool Specialization::flushes_denormals() const {
  return nir_is_denorm_flush_to_zero(shader_.info.float_controls_execution_mode, 32);
}

// The result, as the cache holds it, is the outline and then the object file.
std::string Specialization::compile(Style style,
                                    const std::function<void(const Outline&)>& outlined) const {
  const DefaultArithmetic arithmetic;
  const std::string_view name = shader_.info.name ? shader_.info.name : "";
  constexpr std::array stage_names{"vectorising, optimistic", "vectorising, narrow",
                                   "vectorising, careful"};
  std::optional<Stage> stage(std::in_place, name, stage_names.at(size_t(style)));
  const Shader shader(nir_shader_clone(nullptr, &shader_), ralloc_free);
  Variant chosen = variant;
  const bool ordered = specialize(shader.get(), chosen);
  if (settings().debug.nir) nir_print_shader(shader.get(), stderr);
  Outline outline{plan_for(shader.get(), chosen)};
  const auto emit = [&](llvm::Module& module) {
    const Emitted emitted = emit_kernel(module, shader.get(), chosen, outline.plan.gang, style);
    outline.footprint = emitted.footprint;
    outline.gives_up = emitted.gives_up;
    if (settings().debug.perf) report(*shader, chosen, outline.plan, style, emitted);
    stage.reset();
    if (outlined) outlined(outline);
  };
  const std::string object = compile_object({chosen.scalar, ordered, name}, emit);
  return std::string(reinterpret_cast<const char*>(&outline), sizeof outline) + object;
}

const Code& Specialization::make(Style style, const std::function<void(const Outline&)>& outlined) {
  StyleSlot& slot = slots_.at(size_t(style));
  const std::scoped_lock lock(slot.mutex);
  if (slot.code) return *slot.code;

  const DebugTopics& debug = settings().debug;
  const bool watched = debug.nir || debug.llvm || debug.assembly || debug.perf;
  const Digest key = digest_of({bytes_of(digest_), variant.text(), concat(int(style))});
  std::optional<std::string> entry = watched ? std::nullopt : Cache::instance().get(key);
  if (!entry) {
    entry = compile(style, outlined);
    Cache::instance().put(key, *entry);
  }
  Outline outline;
  std::memcpy(static_cast<void*>(&outline), entry->data(), sizeof outline);
  slot.code = Code{outline, LoadedObject(std::string_view(*entry).substr(sizeof outline))};
  slot.made = &*slot.code;
  return *slot.code;
}

}  // namespace trefoil::lanepipe
