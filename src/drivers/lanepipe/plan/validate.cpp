#include <algorithm>

#include "drivers/lanepipe/instructions.h"
#include "drivers/lanepipe/plan/describe.h"
#include "llvm/ADT/DenseSet.h"
#include "util/code_failure.h"
#include "util/concat.h"

namespace trefoil::lanepipe {
namespace {

void require(bool holds, const char* rule, const nir_instr* instruction) {
  if (!holds)
    throw CodeFailure(concat("internal error, ", rule, ": ", lanepipe::text_of(instruction)));
}

void validate_pack(const Pack& pack, llvm::DenseSet<const nir_instr*>& packed) {
  const nir_instr* leader = pack.leader;
  require(pack.members.size() > 1, "a pack has one member", leader);
  if (const auto access = access_of(leader)) {
    require(packed.insert(leader).second && access->components == pack.members.size(),
            "a pack is not the whole of its access", leader);
    return;
  }
  const nir_scalar first{nir_instr_def(pack.leader), 0};
  for (const nir_scalar member : pack.members) {
    const nir_instr* own = member.def->parent_instr;
    require(packed.insert(own).second, "a value is in two packs", own);
    require(own->type == leader->type && operation_of(member) == operation_of(first) &&
                member.def->bit_size == first.def->bit_size && own->block == leader->block,
            "a pack's members differ", own);
    require(own->type == nir_instr_type_phi || own->index - leader->index < pack.members.size(),
            "a pack's members are apart", own);
  }
  if (leader->type == nir_instr_type_phi) return;
  for (const Scalars& input : inputs_of(pack)) {
    const auto is_earlier = [&](nir_scalar value) {
      return value.def->parent_instr->index < leader->index;
    };
    require(std::ranges::all_of(input, is_earlier), "a pack needs one of its members", leader);
  }
}

// Outside a loop, its values are known only through the phis that follow it.
void validate_closure(nir_instr* instruction) {
  if (instruction->type == nir_instr_type_phi) return;
  for_each_operand(instruction, [&](nir_scalar used) {
    const nir_loop* own = loop_of(&used.def->parent_instr->block->cf_node);
    const nir_loop* loop = loop_of(&instruction->block->cf_node);
    while (loop && loop != own) loop = loop_of(&loop->cf_node);
    require(loop == own || nir_scalar_is_const(used), "a value leaves its loop by no phi",
            instruction);
  });
}

}  // namespace

void validate(const Arrangement& arrangement) {
  llvm::DenseSet<const nir_instr*> packed;
  for (const Pack& pack : arrangement.packs) validate_pack(pack, packed);
  for_each_instruction(&arrangement.function()->cf_node, [&](nir_instr* instruction) {
    validate_closure(instruction);
    const bool computes = instruction->type == nir_instr_type_phi ||
                          (instruction->type == nir_instr_type_alu &&
                           !nir_op_is_vec_or_mov(nir_instr_as_alu(instruction)->op));
    require(!computes || nir_instr_def(instruction)->num_components == 1, "a vector is left",
            instruction);
    require(!is_refill(instruction) || arrangement.variant.refills, "a refill has no supply",
            instruction);
  });
}

}  // namespace trefoil::lanepipe
