#include "drivers/lanepipe/runtime/kernel.h"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <utility>

#include "compiler/nir/nir_serialize.h"
#include "drivers/lanepipe/passes/passes.h"
#include "drivers/lanepipe/runtime/dispatch.h"
#include "drivers/lanepipe/target.h"
#include "llvm/Config/llvm-config.h"
#include "nir.h"
#include "util/cache.h"
#include "util/concat.h"
#include "util/default_arithmetic.h"
#include "util/os_time.h"
#include "util/settings.h"

namespace trefoil::lanepipe {
namespace {

thread_local std::chrono::nanoseconds compile_time{};

// A cache entry is this, and then the object file.
struct Header {
  Plan plan;
  Footprint footprint;
};

Digest digest_of_shader(const nir_shader& shader) {
  blob bytes{};
  blob_init(&bytes);
  const std::unique_ptr<blob, void (*)(blob*)> release(&bytes, blob_finish);
  nir_serialize(&bytes, &shader, true);
  if (bytes.out_of_memory) throw std::bad_alloc();
  return digest_of({{reinterpret_cast<const char*>(bytes.data), bytes.size},
                    host_target().processor,
                    host_target().features,
                    LLVM_VERSION_STRING});
}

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

std::string Specialization::compile(Style style) const {
  const DefaultArithmetic arithmetic;  // This may be in the middle of a launch that flushes.
  const Shader shader(nir_shader_clone(nullptr, &shader_), ralloc_free);
  Variant chosen = variant;
  const bool ordered = specialize(shader.get(), chosen);
  if (settings().debug.nir) nir_print_shader(shader.get(), stderr);
  Header header{plan_for(shader.get(), chosen)};
  const std::string object = compile_object({chosen.scalar, ordered}, [&](llvm::Module& module) {
    const Emitted emitted = emit_kernel(module, shader.get(), chosen, header.plan.gang, style);
    header.footprint = emitted.footprint;
    if (settings().debug.perf) report(*shader, chosen, header.plan, style, emitted);
  });
  return std::string(reinterpret_cast<const char*>(&header), sizeof header) + object;
}

const Code& Specialization::code(Style style) {
  if (const Code* made = code_if_made(style)) return *made;
  const std::scoped_lock lock(mutex_);
  auto& code = codes_.at(size_t(style));
  if (code) return *code;

  const int64_t start = os_time_get_nano();
  const DebugTopics& debug = settings().debug;
  const bool watched = debug.nir || debug.llvm || debug.assembly || debug.perf;
  const Digest key = digest_of({bytes_of(digest_), variant.text(), concat(int(style))});
  std::optional<std::string> entry = watched ? std::nullopt : Cache::instance().get(key);
  if (!entry) {
    entry = compile(style);
    Cache::instance().put(key, *entry);
  }
  Header header;
  std::memcpy(static_cast<void*>(&header), entry->data(), sizeof header);
  code = Code{header.plan, header.footprint,
              LoadedObject(std::string_view(*entry).substr(sizeof header))};
  nanoseconds_compiling += os_time_get_nano() - start;
  made_.at(size_t(style)) = &*code;
  return *code;
}

Kernel::Kernel(nir_shader* shader)
    : shader_(shader, ralloc_free),
      traits_(traits_of(shader)),
      digest_(digest_of_shader(*shader)) {}

unsigned Kernel::private_bytes() const { return shader_->scratch_size; }

Specialization& Kernel::specialization(Variant variant) {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find(specializations_, variant, &Specialization::variant);
  if (found != specializations_.end()) return *found;
  return specializations_.emplace_front(*shader_, digest_, std::move(variant));
}

void Kernel::run(const Launch& launch) {
  if (launch.items(0) == 0 || launch.items(1) == 0 || launch.items(2) == 0) return;
  Specialization& chosen = specialization(variant_for(traits_, launch));
  const int64_t before = chosen.nanoseconds_compiling;
  dispatch(chosen, traits_, launch,
           uint64_t{shader_->info.shared_size} + launch.variable_shared_bytes);
  compile_time += std::chrono::nanoseconds(chosen.nanoseconds_compiling - before);
}

std::chrono::nanoseconds take_compile_time() { return std::exchange(compile_time, {}); }

}  // namespace trefoil::lanepipe
