#include <map>
#include <vector>

#include "compiler/nir/nir_builder.h"
#include "drivers/lanepipe/instructions.h"
#include "drivers/lanepipe/passes/passes.h"
#include "nir/waiting_loops.h"

namespace trefoil::lanepipe {
namespace {

class Inliner {
 public:
  // Returns whether any call was inlined.
  bool inline_into(nir_function_impl* caller) {
    std::vector<nir_call_instr*> calls;
    for_each_instruction(&caller->cf_node, [&](nir_instr* instruction) {
      if (instruction->type != nir_instr_type_call) return;
      nir_call_instr* call = nir_instr_as_call(instruction);
      if (call->callee->impl && waits(call->callee->impl)) calls.push_back(call);
    });
    for (nir_call_instr* call : calls) {
      std::vector<nir_def*> arguments(call->num_params);
      for (unsigned index = 0; index < call->num_params; ++index) {
        arguments[index] = call->params[index].ssa;
      }
      nir_builder builder = nir_builder_create(caller);
      builder.cursor = nir_instr_remove(&call->instr);
      nir_inline_function_impl(&builder, call->callee->impl, arguments.data(), nullptr);
    }
    if (calls.empty()) return false;
    nir_index_ssa_defs(caller);
    nir_metadata_preserve(caller, nir_metadata_none);
    return true;
  }

 private:
  bool waits(nir_function_impl* function) {
    if (!waits_.contains(function)) {
      const bool found = inline_into(function) || !waiting_loops_of(function).empty();
      waits_.emplace(function, found);
    }
    return waits_.at(function);
  }

  std::map<nir_function_impl*, bool> waits_;
};

}  // namespace

bool inline_waits(nir_shader* shader) {
  return Inliner().inline_into(nir_shader_get_entrypoint(shader));
}

}  // namespace trefoil::lanepipe
