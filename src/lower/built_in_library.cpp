#include "lower/built_in_library.h"

#include <map>
#include <mutex>

#include "lower/passes/passes.h"
#include "lower/serialise.h"
#include "lower/translate.h"
#include "util/cache.h"
#include "util/concat.h"

namespace trefoil::lower {
namespace {

constexpr uint32_t float_words[] = {
#include "builtins/library_32.inc"
};
constexpr uint32_t double_words[] = {
#include "builtins/library_64.inc"
};

// These are never destroyed, since kernels may be built while the process exits.
const spirv::ModuleIndex& module_of(const LibraryFunction& function) {
  if (function.bit_size == 32) {
    static const auto* floats = new spirv::ModuleIndex(float_words);
    return *floats;
  }
  static const auto* doubles = new spirv::ModuleIndex(double_words);
  return *doubles;
}

// The branches that survive optimisation are the library's rare paths.
void keep_branches(nir_shader* shader) {
  nir_foreach_block(block, root_function(shader)) {
    if (nir_if* branch = nir_block_get_following_if(block)) {
      branch->control = nir_selection_control_dont_flatten;
    }
  }
}

// Optimisation counts only instructions, and would take a square root on both sides of a branch.
void keep_branches_round_roots(nir_shader* shader) {
  rewrite_alus(shader, [](nir_builder*, nir_alu_instr* alu) noexcept {
    nir_cf_node* outer = alu->instr.block->cf_node.parent;
    if (alu->op == nir_op_fsqrt && outer->type == nir_cf_node_if) {
      nir_cf_node_as_if(outer)->control = nir_selection_control_dont_flatten;
    }
    return false;
  });
}

// A shader whose entry point is the function. All that it calls is inlined, or is a rare path.
Shader build(const LibraryFunction& function, const Target& target) {
  const spirv::ModuleIndex& module = module_of(function);
  Shader shader = translate(module, module.exported(function.name).value(),
                            {.target = target, .library_function = &function})
                      .shader;
  inline_functions(shader.get(), target.has_calls);
  keep_branches_round_roots(shader.get());
  optimise(shader.get());
  keep_branches(shader.get());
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

nir_function* copy_function(nir_shader* shader, const nir_function* original, const char* name) {
  if (nir_function* present = nir_shader_get_function_for_name(shader, name)) return present;
  nir_function* copy = nir_function_clone(shader, original);
  copy->name = ralloc_strdup(copy, name);
  copy->is_entrypoint = false;

  nir_builder b = nir_builder_at(nir_after_impl(nir_function_impl_create(copy)));
  std::vector<nir_def*> parameters;
  for (unsigned i = 0; i < copy->num_params; ++i) parameters.push_back(nir_load_param(&b, i));
  hash_table* copied_variables = _mesa_pointer_hash_table_create(nullptr);
  nir_inline_function_impl(&b, original->impl, parameters.data(), copied_variables);
  ralloc_free(copied_variables);
  nir_index_ssa_defs(copy->impl);

  for (nir_instr* instruction : instructions_of(copy->impl, nir_instr_type_call)) {
    nir_function*& callee = nir_instr_as_call(instruction)->callee;
    callee = copy_function(shader, callee, callee->name);
  }
  return copy;
}

}  // namespace

bool exists(const LibraryFunction& function) {
  return module_of(function).exported(function.name).has_value();
}

nir_function* import(nir_shader* shader, const LibraryFunction& function, const Target& target) {
  const std::string label = concat("trefoil.", function.name, '.', function.bit_size);
  const nir_function_impl* code = root_function(shader_of(function, label, target));
  return copy_function(shader, code->function, label.c_str());
}

}  // namespace trefoil::lower
