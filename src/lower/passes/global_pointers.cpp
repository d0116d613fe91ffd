// A generic pointer leads to local or private memory only if it was made from the address of such
// an object in this very launch. SYCL and HIP kernels get generic pointers in their arguments, and
// load more from buffers. Those are global, unless such an address can have been stored there.

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "lower/passes/passes.h"
#include "nir/access.h"

namespace trefoil::lower {
namespace {

constexpr unsigned inner_spaces = nir_var_function_temp | nir_var_mem_shared;

// The values that may hold any bits of an inner address.
class InnerAddresses {
 public:
  InnerAddresses(nir_shader* shader, const compiler::KernelInfo& kernel) : kernel_(kernel) {
    std::vector<nir_instr*> all;
    nir_foreach_function_impl(function, shader) {
      nir_foreach_block(block, function) {
        nir_foreach_instr(instruction, block) all.push_back(instruction);
      }
    }
    while (std::exchange(changed_, false)) {
      for (nir_instr* instruction : all) visit(instruction);
    }
  }

  bool may_be_in(const nir_def* value) const { return values_.contains(value); }

 private:
  void visit(nir_instr* instruction) {
    const nir_def* value = nir_instr_def(instruction);
    // Each store must be seen, whether or not it has a result.
    const bool gives_address = passes_on_address(instruction);
    if (gives_address && value != nullptr && value->bit_size != 1) {
      changed_ |= values_.insert(value).second;
    }
  }

  bool passes_on_address(nir_instr* instruction) {
    if (const auto access = MemoryAccess::of(instruction)) return visit(*access);
    if (const nir_deref_instr* pointer = addressed_by(instruction)) {
      if ((pointer->modes & inner_spaces) != 0) return true;
    }
    if (instruction->type == nir_instr_type_intrinsic &&
        nir_instr_as_intrinsic(instruction)->intrinsic == nir_intrinsic_load_param) {
      return true;
    }
    const auto is_clear = [](nir_src* source, void* self) {
      return !static_cast<InnerAddresses*>(self)->may_be_in(source->ssa);
    };
    return !nir_foreach_src(instruction, is_clear, this);
  }

  bool visit(const MemoryAccess& access) {
    const ObjectPlace place = access.place();
    if (place.object != nullptr && place.spaces == nir_var_uniform) {
      return kernel_.arguments.at(place.object->data.location).kind ==
             compiler::ArgumentKind::local_pointer;
    }
    const unsigned spaces = place.object != nullptr || may_be_in(place.offset) ||
                                    (place.spaces & nir_var_mem_global) == 0
                                ? place.spaces
                                : nir_var_mem_global;
    const nir_intrinsic_instr* own = access.instruction();
    const unsigned last = nir_intrinsic_infos[own->intrinsic].num_srcs - 1;
    if (!access.is_load() && may_be_in(own->src[access.is_store() ? 0 : last].ssa)) {
      changed_ |= (spaces & ~holders_) != 0;
      holders_ |= spaces;
    }
    return (spaces & holders_) != 0;
  }

  const compiler::KernelInfo& kernel_;
  std::unordered_set<const nir_def*> values_;
  unsigned holders_ = 0;  // The address spaces in which one may have been stored.
  bool changed_ = true;
};

std::vector<MemoryAccess> generic_accesses(nir_function_impl* function) {
  std::vector<MemoryAccess> accesses = accesses_of(function);
  std::erase_if(accesses, [](const MemoryAccess& access) {
    const unsigned spaces = access.place().spaces;
    return (spaces & nir_var_mem_global) == 0 || (spaces & inner_spaces) == 0;
  });
  return accesses;
}

}  // namespace

bool find_global_pointers(nir_shader* shader, const compiler::KernelInfo& kernel) {
  std::optional<InnerAddresses> inner;
  return rewrite_functions(shader, nir_metadata_control_flow, [&](nir_function_impl* function) {
    nir_builder b = nir_builder_create(function);
    bool progress = false;
    for (const MemoryAccess& access : generic_accesses(function)) {
      if (!inner) inner.emplace(shader, kernel);
      ObjectPlace place = access.place();
      if (inner->may_be_in(place.offset)) continue;
      place.spaces = nir_var_mem_global;
      access.move_to(&b, place);
      progress = true;
    }
    return progress;
  });
}

}  // namespace trefoil::lower
