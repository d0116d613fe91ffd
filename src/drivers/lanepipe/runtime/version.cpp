#include "drivers/lanepipe/runtime/version.h"

#include <cstdio>
#include <cstring>

#include "drivers/lanepipe/plan/describe.h"
#include "drivers/lanepipe/remarks.h"
#include "drivers/lanepipe/runtime/specialization.h"
#include "nir/positions.h"
#include "util/concat.h"
#include "util/default_arithmetic.h"
#include "util/settings.h"
#include "util/stage.h"

namespace trefoil::lanepipe {
namespace {

// In the cache, this comes before the object file.
struct CodeHeader {
  Outline outline;
  std::chrono::nanoseconds compiling{};
};

}  // namespace

Style first_style(const Variant& variant) {
  return variant.walk == Walk::flat ? Style::optimistic : Style::careful;
}

Treatment treatment_for(const Arrangement& arranged, const Variant& variant) {
  const char* name = arranged.shader->info.name;
  // A launch that has few work-items gives each much to do.
  return {arranged.variant.scalar, variant.scalar && !variant.waits, arranged.ordered,
          is_stepped(arranged.shader.get()), name ? name : ""};
}

std::string Version::text() const {
  return plan.text() + (owner_.variant.fixed.empty() ? "" : ", for these arguments");
}

std::string Version::compile(Style style, const Outlined& outlined) const {
  const DefaultArithmetic arithmetic;
  const auto start = std::chrono::steady_clock::now();
  const auto specialized = owner_.specialized();
  const std::string_view name = owner_.name();
  constexpr std::array stage_names{"vectorising, optimistic", "vectorising, narrow",
                                   "vectorising, careful"};
  std::optional<Stage> stage(std::in_place, name, stage_names.at(size_t(style)));
  const Arrangement arranged =
      arrange(*specialized->shader, specialized->variant, plan.approach).value();
  const DebugTopics& debug = settings().debug;
  // Narrow code only runs edges, and would say the same again.
  const bool speaks = style != Style::narrow;
  if (debug.nir) nir_print_shader(arranged.shader.get(), stderr);
  if (debug.plan && speaks) std::fputs(describe(arranged, plan.gang).c_str(), stderr);
  if (debug.validate) validate(arranged);
  if (debug.perf && speaks) {
    std::fputs(remarks_on(*specialized->shader, specialized->variant, plan, text()).c_str(),
               stderr);
  }
  CodeHeader header;
  const auto emit = [&](llvm::Module& module) {
    const Emitted emitted = emit_kernel(module, arranged.shader.get(), arranged.variant,
                                        arranged.packs, plan.gang, style);
    header.outline = {emitted.footprint, emitted.gives_up};
    stage.reset();
    if (outlined) outlined(header.outline);
  };
  const std::string object = compile_object(treatment_for(arranged, owner_.variant), emit);
  header.compiling = std::chrono::steady_clock::now() - start;
  return std::string(reinterpret_cast<const char*>(&header), sizeof header) + object;
}

const Code& Version::make(Style style, const Outlined& outlined) {
  StyleSlot& slot = slots_.at(size_t(style));
  const std::scoped_lock lock(slot.mutex);
  if (slot.code) return *slot.code;

  const std::string subject = concat(plan.text(), ' ', plan.gang.element_bits, ' ', int(style));
  std::optional<std::string> entry = owner_.recall(subject);
  if (!entry) {
    entry = compile(style, outlined);
    owner_.remember(subject, *entry);
  }
  CodeHeader header;
  std::memcpy(static_cast<void*>(&header), entry->data(), sizeof header);
  slot.code = Code{header.outline, header.compiling,
                   LoadedObject(std::string_view(*entry).substr(sizeof header),
                                concat(owner_.name(), style == Style::narrow ? ", narrow" : ""))};
  slot.made = &*slot.code;
  return *slot.code;
}

}  // namespace trefoil::lanepipe
