#include <algorithm>

#include "drivers/lanepipe/instructions.h"
#include "drivers/lanepipe/packs/find_packs.h"
#include "drivers/lanepipe/passes/rewrite.h"
#include "llvm/ADT/DenseMap.h"

namespace trefoil::lanepipe {
namespace {

constexpr size_t most_terms = 64;

bool is_associative(nir_op operation) {
  return (nir_op_infos[operation].algebraic_properties & NIR_OP_IS_ASSOCIATIVE) != 0 &&
         !gives_float(operation);
}

// The one user of `value`, if that goes on with the same operation.
nir_def* next_link(nir_def* value) {
  if (!list_is_singular(&value->uses) || nir_def_used_by_if(value)) return nullptr;
  nir_instr* user = nir_src_parent_instr(list_first_entry(&value->uses, nir_src, use_link));
  const bool goes_on = user->type == nir_instr_type_alu &&
                       user->block == value->parent_instr->block &&
                       nir_instr_as_alu(user)->op == operation_of({value, 0});
  return goes_on ? nir_instr_def(user) : nullptr;
}

Scalars terms_of(nir_scalar sum) {
  Scalars terms{operand(sum, 0), operand(sum, 1)};
  for (size_t index = 0; index < terms.size() && terms.size() < most_terms;) {
    const nir_scalar term = terms[index];
    if (operation_of(term) != operation_of(sum) || !next_link(term.def)) {
      ++index;
      continue;
    }
    terms[index] = operand(term, 0);
    terms.push_back(operand(term, 1));
  }
  return terms;
}

// Takes the members out of `terms`, if all are there.
bool take(Scalars& terms, const Scalars& members) {
  Scalars rest = terms;
  for (const nir_scalar member : members) {
    auto* found =
        std::ranges::find_if(rest, [&](nir_scalar term) { return nir_scalar_equal(term, member); });
    if (found == rest.end()) return false;
    rest.erase(found);
  }
  terms = rest;
  return true;
}

nir_def* by_halves(nir_builder* b, nir_op operation, const Scalars& members) {
  std::vector<nir_def*> values;
  for (const nir_scalar member : members) values.push_back(value_of(b, member));
  for (size_t half = values.size() / 2; half > 0; half /= 2) {
    for (size_t index = 0; index < half; ++index) {
      values[index] = nir_build_alu2(b, operation, values[index], values[index + half]);
    }
  }
  return values.at(0);
}

}  // namespace

bool halve_reductions(nir_function_impl* function, const Packs& packs) {
  llvm::DenseMap<const nir_def*, const Pack*> led_by;
  for (const Pack& pack : packs) {
    if (!pack.is_store() && pack.members.size() >= 4) led_by[pack.members[0].def] = &pack;
  }
  std::vector<nir_def*> sums;
  for_each_instruction(&function->cf_node, [&](nir_instr* instruction) {
    if (instruction->type == nir_instr_type_alu &&
        is_associative(nir_instr_as_alu(instruction)->op) &&
        !next_link(nir_instr_def(instruction))) {
      sums.push_back(nir_instr_def(instruction));
    }
  });
  bool progress = false;
  for (nir_def* sum : sums) {
    const nir_op operation = operation_of({sum, 0});
    Scalars terms = terms_of({sum, 0});
    nir_builder b = nir_builder_at(nir_before_instr(sum->parent_instr));
    nir_def* total = nullptr;
    const auto add = [&](nir_def* term) {
      total = total ? nir_build_alu2(&b, operation, total, term) : term;
    };
    for (const nir_scalar term : Scalars(terms)) {
      const Pack* pack = led_by.lookup(term.def);
      if (pack && take(terms, pack->members)) add(by_halves(&b, operation, pack->members));
    }
    if (!total) continue;
    for (const nir_scalar term : terms) add(value_of(&b, term));
    nir_def_rewrite_uses(sum, total);
    progress = true;
  }
  return progress;
}

}  // namespace trefoil::lanepipe
