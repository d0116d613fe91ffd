// In `rotate(a, 5) + f + e + w`, the term that is ready last is added first, and every addition
// waits for it. Hashes are long chains of such sums.

#include <algorithm>
#include <vector>

#include "drivers/lanepipe/instructions.h"
#include "drivers/lanepipe/passes/passes.h"
#include "drivers/lanepipe/passes/rewrite.h"
#include "llvm/ADT/DenseMap.h"

namespace trefoil::lanepipe {
namespace {

// All terms are kept until the sum is made.
constexpr size_t most_balanced_terms = 8;
// Addresses are shallower than this, and keep the form that other passes look for.
constexpr unsigned shallowest = 12;

bool is_link(const nir_alu_instr* outer, nir_scalar inner) {
  return operation_of(inner) == outer->op && list_is_singular(&inner.def->uses) &&
         inner.def->parent_instr->block == outer->instr.block;
}

bool is_end_of_chain(nir_alu_instr* alu) {
  if (alu->op != nir_op_iadd && alu->op != nir_op_ixor) return false;
  nir_foreach_use(use, &alu->def) {
    nir_instr* user = nir_src_parent_instr(use);
    if (user->type == nir_instr_type_alu && is_link(nir_instr_as_alu(user), {&alu->def, 0})) {
      return false;
    }
  }
  return true;
}

class Balancer {
 public:
  nir_def* visit(nir_builder* b, nir_instr* instruction) {
    if (instruction->type != nir_instr_type_alu) return nullptr;
    nir_alu_instr* alu = nir_instr_as_alu(instruction);
    const unsigned before = note(&alu->def);
    if (before < shallowest || !is_end_of_chain(alu)) return nullptr;

    std::vector<nir_scalar> terms{operand(alu, 0), operand(alu, 1)};
    for (size_t index = 0; index < terms.size() && terms.size() <= most_balanced_terms;) {
      if (is_link(alu, terms[index])) {
        terms.push_back(operand(terms[index], 1));
        terms[index] = operand(terms[index], 0);
      } else {
        ++index;
      }
    }
    if (terms.size() > most_balanced_terms) return nullptr;
    std::ranges::stable_sort(terms, {}, [&](nir_scalar term) { return depths_.lookup(term.def); });
    unsigned after = depths_.lookup(terms[0].def);
    for (size_t index = 1; index < terms.size(); ++index) {
      after = std::max(after, depths_.lookup(terms[index].def)) + 1;
    }
    if (after >= before) return nullptr;

    nir_def* sum = value_of(b, terms[0]);
    for (size_t index = 1; index < terms.size(); ++index) {
      sum = nir_build_alu2(b, alu->op, sum, value_of(b, terms[index]));
    }
    depths_[sum] = after;
    return sum;
  }

 private:
  unsigned note(nir_def* value) {
    unsigned deepest = 0;
    for_each_operand(value->parent_instr, [&](nir_scalar used) {
      deepest = std::max(deepest, depths_.lookup(used.def));
    });
    return depths_[value] = deepest + 1;
  }

  llvm::DenseMap<const nir_def*, unsigned> depths_;  // The longest chain of arithmetic to each.
};

}  // namespace

bool balance_sums(nir_shader* shader) {
  Balancer balancer;
  return replace_values(shader, [&](nir_builder* b, nir_instr* instruction) {
    return balancer.visit(b, instruction);
  });
}

}  // namespace trefoil::lanepipe
