#include "nir/probe.h"

#include "compiler/nir/nir_builder.h"

namespace trefoil {
namespace {

// No pass knows more of it than that it has an effect, and nothing else makes it in a kernel. Its
// base is the entry's offset, with the lowest bit set if it is rare.
constexpr nir_intrinsic_op probe_intrinsic = nir_intrinsic_gds_atomic_add_amd;

uint32_t base_of(const nir_instr* probe) {
  return nir_intrinsic_base(nir_instr_as_intrinsic(probe));
}

}  // namespace

nir_def* build_probe(nir_builder* b, uint32_t entry_offset, bool rare,
                     std::array<nir_def*, probe_operands> operands) {
  nir_intrinsic_instr* probe = nir_intrinsic_instr_create(b->shader, probe_intrinsic);
  for (unsigned index = 0; index < probe_operands; ++index) {
    probe->src[index] = nir_src_for_ssa(operands[index] ? operands[index] : nir_imm_false(b));
  }
  nir_intrinsic_set_base(probe, static_cast<int>(entry_offset | rare));
  nir_def_init(&probe->instr, &probe->def, 1, 64);
  nir_builder_instr_insert(b, &probe->instr);
  return &probe->def;
}

bool is_probe(const nir_instr* instruction) {
  return instruction->type == nir_instr_type_intrinsic &&
         nir_instr_as_intrinsic(instruction)->intrinsic == probe_intrinsic;
}

bool is_rare_probe(const nir_instr* instruction) {
  return is_probe(instruction) && (base_of(instruction) & 1) != 0;
}

uint32_t probe_entry_offset(const nir_instr* probe) { return base_of(probe) & ~1U; }

}  // namespace trefoil
