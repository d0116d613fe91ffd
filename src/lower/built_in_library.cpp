#include "lower/built_in_library.h"

#include <map>
#include <mutex>

#include "lower/passes/passes.h"
#include "lower/serialise.h"
#include "lower/translate.h"
#include "util/cache.h"
#include "util/concat.h"

// Defined in libraries.S.
extern "C" {
extern const uint32_t trefoil_own_library[], trefoil_own_library_end[];
extern const uint32_t trefoil_libclc[], trefoil_libclc_end[];
}

namespace trefoil::lower {
namespace {

// These are never destroyed, since kernels may be built while the process exits.
const spirv::Module& module_of(Library library) {
  if (library == Library::own) {
    static const auto* own = new spirv::Module({trefoil_own_library, trefoil_own_library_end});
    return *own;
  }
  static const auto* libclc = new spirv::Module({trefoil_libclc, trefoil_libclc_end});
  return *libclc;
}

// A shader whose entry point is the function, with all that it calls inlined.
Shader build(const LibraryFunction& function, const Target& target) {
  const spirv::Module& module = module_of(function.library);
  Shader shader = translate(module, module.exported(function.name).value(),
                            {.target = target, .library_function = &function});
  inline_functions(shader.get(), false);
  optimise(shader.get());
  return shader;
}

Shader load_or_build(const LibraryFunction& function, const std::string& label,
                     const Target& target) {
  const Digest key = digest_of({"built-in", label, target.name});
  if (const auto cached = Cache::instance().get(key)) {
    return deserialise(*cached, target).shader;
  }
  LoweredKernel built{build(function, target)};
  Cache::instance().put(key, serialise(built));
  return std::move(built.shader);
}

nir_shader* shader_of(const LibraryFunction& function, const std::string& label,
                      const Target& target) {
  struct Loaded {
    std::mutex mutex;
    std::map<std::pair<std::string, std::string>, Shader> shaders;
  };
  static auto* loaded = new Loaded;
  const std::pair key(label, target.name);
  {
    const std::lock_guard lock(loaded->mutex);
    const auto found = loaded->shaders.find(key);
    if (found != loaded->shaders.end()) return found->second.get();
  }
  // No lock is held here, since one built-in may call another.
  Shader shader = load_or_build(function, label, target);
  const std::lock_guard lock(loaded->mutex);
  return loaded->shaders.try_emplace(key, std::move(shader)).first->second.get();
}

}  // namespace

bool exists(const LibraryFunction& function) {
  return module_of(function.library).exported(function.name).has_value();
}

nir_function* import(nir_shader* shader, const LibraryFunction& function, const Target& target) {
  const std::string label =
      concat(function.library == Library::own ? "trefoil." : "libclc.", function.name);
  if (nir_function* present = nir_shader_get_function_for_name(shader, label.c_str())) {
    return present;
  }
  const nir_function_impl* original = nir_shader_get_entrypoint(shader_of(function, label, target));
  nir_function* copy = nir_function_clone(shader, original->function);
  copy->name = ralloc_strdup(copy, label.c_str());
  copy->is_entrypoint = false;

  nir_builder b = nir_builder_at(nir_after_impl(nir_function_impl_create(copy)));
  std::vector<nir_def*> parameters;
  for (unsigned i = 0; i < copy->num_params; ++i) parameters.push_back(nir_load_param(&b, i));
  hash_table* copied_variables = _mesa_pointer_hash_table_create(nullptr);
  nir_inline_function_impl(&b, original, parameters.data(), copied_variables);
  ralloc_free(copied_variables);
  nir_index_ssa_defs(copy->impl);
  return copy;
}

}  // namespace trefoil::lower
