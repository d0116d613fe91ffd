#include <algorithm>
#include <string_view>
#include <unordered_map>

#include "lower/passes/passes.h"
#include "nir/access.h"
#include "nir/stepping.h"
#include "util/concat.h"

namespace trefoil::lower {
namespace {

// All in NIR instructions.
constexpr uint64_t inlining_budget = 20'000;
constexpr uint64_t smallest_kept_function = 200;
constexpr uint64_t largest_function = 2'000'000;

constexpr unsigned most_parameters = 30;  // llvmpipe overruns an array with more.

struct FunctionFacts {
  nir_function_impl* code = nullptr;
  std::vector<FunctionFacts*> callees;  // One for each call.
  unsigned callers = 0;
  uint64_t own_size = 0;
  uint64_t size = 0;  // With the calls that are to be inlined.
  bool must_inline = false;
  bool kept = false;
};

// Drivers resolve these only in the kernel itself: barriers, images and sub-group operations.
bool needs_inlining(nir_instr* instruction) {
  if (instruction->type == nir_instr_type_tex) return true;
  if (instruction->type == nir_instr_type_deref) {
    const glsl_type* type = nir_instr_as_deref(instruction)->type;
    return glsl_type_is_image(type) || glsl_type_is_sampler(type) || glsl_type_is_texture(type);
  }
  if (instruction->type != nir_instr_type_intrinsic || MemoryAccess::of(instruction) ||
      addressed_by(instruction) != nullptr || is_debugger_mark(instruction)) {
    return false;
  }
  switch (nir_instr_as_intrinsic(instruction)->intrinsic) {
    case nir_intrinsic_load_param:
    case nir_intrinsic_memcpy_deref:
    case nir_intrinsic_convert_alu_types:
    case nir_intrinsic_load_ubo:
    case nir_intrinsic_store_global:
    case nir_intrinsic_global_atomic:
    case nir_intrinsic_load_global_invocation_id:
    case nir_intrinsic_load_local_invocation_id:
    case nir_intrinsic_load_workgroup_id:
    case nir_intrinsic_load_workgroup_size: return false;
    default: return true;
  }
}

// The functions that the entry point reaches, each after those that it calls.
class CallGraph {
 public:
  explicit CallGraph(nir_function_impl* entry_point) {
    std::vector<std::pair<FunctionFacts*, size_t>> path{{read(entry_point), 0}};
    while (!path.empty()) {
      auto& [function, next] = path.back();
      if (next == function->callees.size()) {
        order_.push_back(function);
        path.pop_back();
      } else if (FunctionFacts* callee = function->callees[next++]; callee->callers++ == 0) {
        path.emplace_back(read(callee->code), 0);
      }
    }
  }

  const std::vector<FunctionFacts*>& order() const { return order_; }
  FunctionFacts& of(nir_function_impl* code) {
    FunctionFacts& function = functions_[code];
    function.code = code;
    return function;
  }

 private:
  FunctionFacts* read(nir_function_impl* code) {
    FunctionFacts& function = of(code);
    nir_foreach_block(block, code) {
      nir_foreach_instr(instruction, block) {
        ++function.own_size;
        function.must_inline |= needs_inlining(instruction);
        if (instruction->type != nir_instr_type_call) continue;
        function.callees.push_back(&of(nir_instr_as_call(instruction)->callee->impl));
      }
    }
    return &function;
  }

  std::unordered_map<nir_function_impl*, FunctionFacts> functions_;
  std::vector<FunctionFacts*> order_;
};

enum class Keep { none, library, rare, large };

bool has_prefix(const nir_function* function, std::string_view prefix) {
  return function->name != nullptr && std::string_view(function->name).starts_with(prefix);
}

// The library gives this prefix to long paths that ordinary arguments never take.
bool is_rare(const nir_function* function) { return has_prefix(function, "trefoil.rare_"); }

// Returns the size of the entry point.
uint64_t plan(const CallGraph& graph, Keep keep) {
  for (FunctionFacts* function : graph.order()) {
    function->size = function->own_size;
    for (const FunctionFacts* callee : function->callees) {
      function->must_inline |= callee->must_inline;
      if (!callee->kept) function->size += callee->size;
    }
    function->size = std::min(function->size, largest_function);
    const nir_function* declaration = function->code->function;
    const bool large = function->callers > 1 && function->size >= smallest_kept_function;
    const bool asks = is_rare(declaration) || (large && declaration->dont_inline);
    function->kept = !function->must_inline && declaration->num_params <= most_parameters &&
                     ((keep >= Keep::rare && asks) || (keep == Keep::large && large));
    if (keep == Keep::library) function->kept = has_prefix(declaration, "trefoil.");
  }
  return graph.order().back()->size;
}

// Mesa's way splits and rejoins the caller's block, which is quadratic in long straight code.
void inline_block(nir_builder* b, nir_function_impl* callee, nir_def* const* arguments) {
  hash_table* copies = _mesa_pointer_hash_table_create(nullptr);
  nir_foreach_function_temp_variable(variable, callee) {
    nir_variable* copy = nir_variable_clone(variable, b->shader);
    nir_function_impl_add_variable(b->impl, copy);
    _mesa_hash_table_insert(copies, variable, copy);
  }
  nir_foreach_instr(instruction, nir_start_block(callee)) {
    if (instruction->type == nir_instr_type_intrinsic) {
      nir_intrinsic_instr* load = nir_instr_as_intrinsic(instruction);
      if (load->intrinsic == nir_intrinsic_load_param) {
        _mesa_hash_table_insert(copies, &load->def, arguments[nir_intrinsic_param_idx(load)]);
        continue;
      }
    }
    nir_builder_instr_insert(b, nir_instr_clone_deep(b->shader, instruction, copies));
  }
  ralloc_free(copies);
}

void inline_calls(nir_function_impl* caller, CallGraph& graph, SourceMap& map) {
  nir_builder b = nir_builder_create(caller);
  for (nir_instr* instruction : instructions_of(caller, nir_instr_type_call)) {
    const nir_call_instr* call = nir_instr_as_call(instruction);
    nir_function_impl* callee = call->callee->impl;
    if (graph.of(callee).kept) continue;
    std::vector<nir_def*> arguments;
    for (unsigned i = 0; i < call->num_params; ++i) arguments.push_back(call->params[i].ssa);
    const InlinedPositions positions(map, callee, position_of(instruction));
    b.cursor = nir_instr_remove(instruction);
    if (exec_list_is_singular(&callee->body)) {
      inline_block(&b, callee, arguments.data());
    } else {
      nir_inline_function_impl(&b, callee, arguments.data(), nullptr);
    }
  }
  nir_index_ssa_defs(caller);
  nir_metadata_preserve(caller, nir_metadata_none);
}

void inline_all_but(nir_shader* shader, Keep keep) {
  tidy(shader);
  CallGraph graph(root_function(shader));
  uint64_t size = plan(graph, keep);
  if (keep == Keep::rare && size > inlining_budget) size = plan(graph, Keep::large);
  if (size == largest_function) {
    throw CodeFailure(concat("with its calls inlined, as this device needs, the kernel has over ",
                             largest_function, " instructions"));
  }

  SourceMap map(shader);
  // Passes see only the functions on the shader's list, so each is tidied on its own.
  exec_list_make_empty(&shader->functions);
  for (const FunctionFacts* function : graph.order()) {
    inline_calls(function->code, graph, map);
    if (function->callers < 2 || function->callees.empty()) continue;
    exec_list_push_tail(&shader->functions, &function->code->function->node);
    tidy(shader);
    exec_list_make_empty(&shader->functions);
  }
  unsigned index = 0;
  for (const FunctionFacts* function : graph.order()) {
    nir_function* declaration = function->code->function;
    if (!function->kept && !declaration->is_entrypoint) continue;
    if (declaration->name == nullptr) {
      declaration->name = ralloc_asprintf(declaration, "function.%u", index++);
    }
    exec_list_push_head(&shader->functions, &declaration->node);
  }
  map.store(shader);
  nir_sweep(shader);
}

}  // namespace

void inline_functions(nir_shader* shader, bool may_keep_calls) {
  inline_all_but(shader, may_keep_calls ? Keep::rare : Keep::none);
}

void inline_own_functions(nir_shader* shader) { inline_all_but(shader, Keep::library); }

}  // namespace trefoil::lower
