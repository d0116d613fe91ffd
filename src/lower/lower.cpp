#include "lower/lower.h"

#include <algorithm>

#include "lower/check/check.h"
#include "lower/debug/listings.h"
#include "lower/debug/marks.h"
#include "lower/memory/memory.h"
#include "lower/passes/passes.h"
#include "lower/serialise.h"
#include "lower/translate.h"
#include "nir/run_pass.h"
#include "nir/waiting_loops.h"
#include "util/cache.h"
#include "util/concat.h"
#include "util/settings.h"
#include "util/stage.h"

namespace trefoil::lower {
namespace {

bool reads_argument(nir_shader* shader, size_t offset) {
  bool found = false;
  rewrite_intrinsics(shader, [&](nir_builder*, nir_intrinsic_instr* load) noexcept {
    found |= argument_offset(load) == offset;
    return false;
  });
  return found;
}

// The pipeline, up to where launches start to differ. specialize() is the rest of it.
LoweredKernel lower_kernel(const spirv::ModuleIndex& module, const compiler::KernelInfo& info,
                           const Setting& setting) {
  const Stage stage(info.name, "lowering");
  const ArgumentLayout layout(info);
  Translation translation = translate(module, module.entry_point(info.name).value(), setting);
  LoweredKernel kernel{.shader = std::move(translation.shader),
                       .computes_pointers = translation.computes_pointers};
  nir_shader* shader = kernel.shader.get();
  shader->info.name = ralloc_strdup(shader, info.name.c_str());
  name_arguments(shader, info);
  shader->info.workgroup_size_variable = true;
  shader->info.cs.has_variable_shared_mem =
      std::ranges::count(info.arguments, compiler::ArgumentKind::local_pointer,
                         &compiler::ArgumentInfo::kind) != 0;
  if (info.required_sub_group_size != 0) {
    shader->info.subgroup_size = static_cast<gl_subgroup_size>(info.required_sub_group_size);
  }

  if (setting.target.checks.any()) {
    kernel.checks = add_checks(
        shader, {setting.target.checks, info, module, *setting.storage, kernel.computes_pointers});
  }
  RUN_PASS(inline_functions, shader, setting.target.has_calls);
  require_addressable_variables(shader);  // Each inlined call has its own.
  const Optimisation early{.may_add_tables = true,
                           .keeps_idle_stores = setting.target.prefers_dense_stores};
  optimise(shader, early);
  RUN_PASS(expand_long_copies, shader);
  if (RUN_PASS(find_global_pointers, shader, info)) optimise(shader, early);
  RUN_PASS(lower_conversions, shader);
  kernel.waits = !waiting_loops_of(nir_shader_get_entrypoint(shader)).empty();
  if (!setting.target.interleaves_sub_groups &&
      RUN_PASS(ensure_forward_progress, shader, setting.target.on_llvmpipe)) {
    RUN_PASS(lower_to_bytes, shader);
  }
  tidy(shader);
  if (!setting.target.lowers_all_operations) {
    RUN_PASS(expand_float_atomics, shader);
    RUN_PASS(fence_volatile_local_loads, shader);
  }
  kernel.inline_samplers = RUN_PASS(lower_images, shader, layout, setting.target);
  kernel.constant_data = RUN_PASS(bind_memory, shader, layout);
  tidy(shader);

  kernel.local_memory_size = shader->info.shared_size;
  kernel.private_memory_size = shader->scratch_size;
  kernel.uses_printf = reads_argument(shader, offsetof(HiddenArguments, printf_buffer));
  kernel.uses_program_storage = reads_argument(shader, offsetof(HiddenArguments, program_storage));
  return kernel;
}

}  // namespace

Shader specialize(const LoweredKernel& kernel, const LaunchPromise& variant, const Target& target) {
  Shader copy(nir_shader_clone(nullptr, kernel.shader.get()));
  nir_shader* shader = copy.get();
  RUN_PASS(fold_variant, shader, variant);
  if (!target.lowers_all_operations) RUN_PASS(lower_sub_groups, shader);
  optimise(shader);
  if (!target.lowers_all_operations) {
    bool progress = RUN_PASS(flatten_objects, shader);
    progress |= RUN_PASS(split_unaligned_access, shader);
    if (target.on_llvmpipe) progress |= RUN_PASS(work_around_llvmpipe, shader);
    if (progress) optimise(shader);
  }
  if (!target.options->late_lower_int64 && RUN_PASS(nir_lower_int64, shader)) optimise(shader);
  nir_shader_gather_info(shader, nir_shader_get_entrypoint(shader));
  if (settings().debug.nir) nir_print_shader(shader, stderr);
  return copy;
}

ParsedExecutable::ParsedExecutable(compiler::ModulePointer module)
    : module_(std::move(module)),
      spirv_(std::make_unique<spirv::ModuleIndex>(module_->spirv)),
      storage_(*spirv_) {
  write_listings(*spirv_);  // The cache may have kept the kernels and lost these.
}

ParsedExecutable::~ParsedExecutable() = default;

LoweredKernel ParsedExecutable::lower(const compiler::KernelInfo& kernel,
                                      const Target& target) const {
  if (!kernel.refusal.empty()) throw CodeFailure(kernel.refusal);
  const Cache& cache = Cache::instance();
  const auto [bounds, barriers, races, uninitialised] = target.checks;
  const Digest key = digest_of({"kernel", bytes_of(module_->digest), kernel.name, target.name,
                                concat(bounds, barriers, races, uninitialised)});
  if (!settings().debug.spirv) {
    if (const auto cached = cache.get(key)) return deserialise(*cached, target);
  }
  LoweredKernel lowered = lower_kernel(*spirv_, kernel, {target, module_->options, &storage_});
  cache.put(key, serialise(lowered));
  return lowered;
}

std::string print_nir(const compiler::ModulePointer& module) {
  const ParsedExecutable program(module);
  const Target target = Target::generic();
  std::string text;
  for (const compiler::KernelInfo& kernel : module->kernels) {
    if (!kernel.refusal.empty()) continue;
    LaunchPromise variant{.whole_range = true};
    std::ranges::copy(kernel.required_group_size, variant.group_size.begin());
    const Shader shader = specialize(program.lower(kernel, target), variant, target);
    text += nir_shader_as_str(shader.get(), shader.get());
  }
  return text;
}

}  // namespace trefoil::lower
