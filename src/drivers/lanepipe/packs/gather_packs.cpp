#include <algorithm>

#include "drivers/lanepipe/instructions.h"
#include "drivers/lanepipe/packs/find_packs.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/IntEqClasses.h"

namespace trefoil::lanepipe {
namespace {

// Fills in what each pack has to do with the others, and with the scalars round it.
void relate(nir_function_impl* function, Packs& packs) {
  const ScalarIndex index(function);
  llvm::DenseMap<const nir_instr*, unsigned> owners;
  for (unsigned number = 0; number < packs.size(); ++number) {
    Pack& pack = packs[number];
    owners[pack.leader] = number;
    if (pack.is_store()) continue;
    for (const nir_scalar member : pack.members) {
      nir_instr* own = member.def->parent_instr;
      owners[own] = number;
      if (own->index < pack.leader->index) pack.leader = own;
    }
  }
  llvm::DenseSet<size_t> escaping;
  const auto escape = [&](nir_scalar value) { escaping.insert(index(value)); };
  for_each_instruction(&function->cf_node, [&](nir_instr* instruction) {
    if (const auto access = access_of(instruction)) escape(access->address);
    if (owners.count(instruction)) return;
    if (instruction->type != nir_instr_type_phi) return for_each_operand(instruction, escape);
    nir_foreach_phi_src(way, nir_instr_as_phi(instruction)) escape(source(way->src));
  });
  llvm::IntEqClasses families(packs.size());
  for (unsigned number = 0; number < packs.size(); ++number) {
    Pack& pack = packs[number];
    for (const nir_scalar member : pack.members) {
      pack.escaping += !pack.is_store() && escaping.contains(index(member));
    }
    for (const Scalars& input : inputs_of(pack)) {
      for (const nir_scalar value : input) {
        const auto maker = owners.find(value.def->parent_instr);
        if (maker != owners.end()) families.join(number, maker->second);
      }
    }
  }
  for (unsigned number = 0; number < packs.size(); ++number) {
    packs[number].family = families.findLeader(number);
  }
}

}  // namespace

Packs gather_packs(nir_shader* shader, const Variant& variant, const Gang& gang) {
  nir_function_impl* function = nir_shader_get_entrypoint(shader);
  const auto find = [&] {
    index_function(function);
    return find_packs(function, Shapes(function, variant, gang));
  };
  Packs packs = find();
  if (halve_reductions(function, packs)) {
    nir_opt_dce(shader);
    packs = find();
  }
  schedule_packs(function, packs);
  index_function(function);
  relate(function, packs);
  return packs;
}

}  // namespace trefoil::lanepipe
