#include <algorithm>

#include "drivers/lanepipe/passes/passes.h"
#include "drivers/lanepipe/passes/rewrite.h"
#include "drivers/lanepipe/variant.h"

namespace trefoil::lanepipe {
namespace {

class Ids {
 public:
  Ids(nir_builder* builder, const Variant& variant) : b(builder), variant_(variant) {}

  nir_def* global(unsigned axis) const {
    if (variant_.walk == Walk::flat) return position(axis);
    return nir_iadd(b, nir_imul_imm(b, nir_u2u64(b, group(axis)), block(axis)),
                    nir_u2u64(b, local(axis)));
  }

  nir_def* local(unsigned axis) const {
    if (block(axis) == 1) return nir_imm_int(b, 0);
    if (variant_.walk == Walk::flat)
      return nir_u2u32(b, nir_umod_imm(b, position(axis), block(axis)));
    nir_def* own = nir_u2u32(b, position(variant_.walk == Walk::grouped ? axis : 0));
    if (variant_.walk == Walk::grouped) return own;
    for (unsigned faster = 0; faster < axis; ++faster) own = nir_udiv_imm(b, own, block(faster));
    return items() == items_up_to(axis) ? own : nir_umod_imm(b, own, block(axis));
  }

  nir_def* group(unsigned axis) const {
    if (variant_.walk != Walk::flat) return nir_channel(b, nir_load_workgroup_id(b), axis);
    return nir_u2u32(b, nir_udiv_imm(b, position(axis), block(axis)));
  }

  nir_def* size(unsigned axis) const { return nir_imm_int(b, int(block(axis))); }

  nir_def* index() const {
    if (variant_.walk == Walk::linear) return nir_u2u32(b, position(0));
    nir_def* row = nir_iadd(b, nir_imul_imm(b, local(2), block(1)), local(1));
    return nir_iadd(b, nir_imul_imm(b, row, block(0)), local(0));
  }

  nir_def* replacement(const nir_intrinsic_instr& load) const {
    const unsigned lanes = subgroup_size_of(*b->shader);
    switch (load.intrinsic) {
      case nir_intrinsic_load_global_invocation_id: return each_axis(&Ids::global);
      case nir_intrinsic_load_local_invocation_id: return each_axis(&Ids::local);
      case nir_intrinsic_load_local_invocation_index: return index();
      case nir_intrinsic_load_workgroup_id: return each_axis(&Ids::group);
      case nir_intrinsic_load_workgroup_size: return block(0) ? each_axis(&Ids::size) : nullptr;
      case nir_intrinsic_load_subgroup_invocation: return nir_umod_imm(b, index(), lanes);
      case nir_intrinsic_load_subgroup_id: return nir_udiv_imm(b, index(), lanes);
      case nir_intrinsic_load_subgroup_size: return nir_imm_int(b, int(lanes));
      case nir_intrinsic_load_num_subgroups: return nir_imm_int(b, DIV_ROUND_UP(items(), lanes));
      default: return nullptr;
    }
  }

 private:
  uint32_t block(unsigned axis) const { return variant_.block.at(axis); }
  uint32_t items_up_to(unsigned axis) const {
    return block(axis) * (axis ? items_up_to(axis - 1) : 1);
  }
  uint32_t items() const { return items_up_to(2); }

  nir_def* position(unsigned axis) const {
    const auto coordinate = std::ranges::find(variant_.axes, axis) - variant_.axes.begin();
    return nir_channel(b, nir_load_global_invocation_id(b, 64), coordinate);
  }

  nir_def* each_axis(nir_def* (Ids::*id)(unsigned) const) const {
    return nir_vec3(b, (this->*id)(0), (this->*id)(1), (this->*id)(2));
  }

  nir_builder* b;
  const Variant& variant_;
};

}  // namespace

bool lower_ids(nir_shader* shader, const Variant& variant) {
  return replace_values(shader, [&](nir_builder* b, nir_instr* instruction) -> nir_def* {
    if (instruction->type != nir_instr_type_intrinsic) return nullptr;
    const auto& load = *nir_instr_as_intrinsic(instruction);
    nir_def* value = Ids(b, variant).replacement(load);
    if (!value) return nullptr;
    return nir_u2uN(b, nir_trim_vector(b, value, load.def.num_components), load.def.bit_size);
  });
}

}  // namespace trefoil::lanepipe
