#include <algorithm>
#include <optional>
#include <unordered_map>
#include <utility>

#include "device/vulkan/passes/passes.h"
#include "nir/access.h"

namespace trefoil::device::vulkan {
namespace {

Alignment at_most_widest(uint64_t multiple, uint64_t offset) {
  return Alignment{uint32_t(std::min<uint64_t>(multiple, widest_access))}.plus(offset);
}

Alignment product(Alignment first, Alignment second) {
  const uint32_t multiple =
      std::min(first.multiple * second.bytes(), second.multiple * first.bytes());
  return at_most_widest(multiple, first.offset * second.offset);
}

// What both have in common.
Alignment meet(Alignment first, Alignment second) {
  const uint32_t multiple = std::min(first.multiple, second.multiple);
  return at_most_widest(Alignment{multiple}.plus(first.offset - second.offset).bytes(),
                        first.offset);
}

// The low bits of each integer. A phi starts as its first source, and loses bits until all agree.
class LowBits {
 public:
  LowBits(nir_shader* shader, const Variant& variant) : variant_(variant) {
    for (bool changed = true; std::exchange(changed, false);) {
      nir_foreach_block(block, nir_shader_get_entrypoint(shader)) {
        nir_foreach_instr(instruction, block) {
          nir_def* value = nir_instr_def(instruction);
          if (!value || value->num_components != 1) continue;
          const Alignment found = follow({value, 0});
          const auto [known, is_new] = known_.try_emplace(value, found);
          const Alignment both = meet(known->second, found);
          changed |= std::exchange(known->second, both) != both || is_new;
        }
      }
    }
  }

  Alignment of(nir_scalar value) const {
    value = nir_scalar_chase_movs(value);
    if (nir_scalar_is_const(value)) return at_most_widest(widest_access, nir_scalar_as_uint(value));
    if (const PointerArgument* pointer = pointer_argument(value, variant_.pointers)) {
      return {pointer->is_aligned ? PointerArgument::alignment : 1};
    }
    if (const auto offset = argument_offset(value)) {
      return {std::ranges::count(variant_.multiples_of_four, *offset) != 0 ? 4U : 1U};
    }
    const auto known = known_.find(value.def);
    return known == known_.end() ? Alignment{} : known->second;
  }

 private:
  Alignment follow(nir_scalar value) const {
    if (value.def->parent_instr->type == nir_instr_type_phi) {
      std::optional<Alignment> common;
      nir_foreach_phi_src(incoming, nir_instr_as_phi(value.def->parent_instr)) {
        if (!known_.contains(incoming->src.ssa)) continue;
        const Alignment source = of({incoming->src.ssa, 0});
        common = meet(common.value_or(source), source);
      }
      return common.value_or(Alignment{});
    }
    if (!nir_scalar_is_alu(value)) return {};
    const auto source = [&](unsigned index) { return nir_scalar_chase_alu_src(value, index); };
    switch (nir_scalar_alu_op(value)) {
      case nir_op_u2u32:
      case nir_op_u2u64:
      case nir_op_i2i64: return of(source(0));
      case nir_op_bcsel: return meet(of(source(1)), of(source(2)));
      case nir_op_imul: return product(of(source(0)), of(source(1)));
      case nir_op_iadd: {
        const Alignment first = of(source(0)), second = of(source(1));
        return at_most_widest(std::min(first.multiple, second.multiple),
                              first.offset + second.offset);
      }
      case nir_op_ishl:
        if (!nir_scalar_is_const(source(1))) return {of(source(0)).bytes()};
        return product(of(source(0)),
                       at_most_widest(widest_access, uint64_t{1} << nir_scalar_as_uint(source(1)) %
                                                                        value.def->bit_size));
      default: return {};
    }
  }

  const Variant& variant_;
  std::unordered_map<const nir_def*, Alignment> known_;
};

}  // namespace

std::vector<uint32_t> pitches_of(const nir_shader* shader) {
  bool loads_in_loop = false;
  for_each_instruction(shader, nir_instr_type_intrinsic, [&](nir_instr* instruction) {
    loads_in_loop |=
        global_address(instruction) && instruction->block->cf_node.parent->type == nir_cf_node_loop;
  });
  std::vector<uint32_t> offsets;
  for_each_instruction(shader, nir_instr_type_alu, [&](nir_instr* instruction) {
    nir_alu_instr* alu = nir_instr_as_alu(instruction);
    if (!loads_in_loop || alu->op != nir_op_imul) return;
    for (const unsigned side : {0U, 1U}) {
      nir_scalar factor = nir_scalar_chase_movs(nir_scalar_chase_alu_src({&alu->def, 0}, side));
      if (nir_scalar_is_alu(factor) && nir_op_infos[nir_scalar_alu_op(factor)].is_conversion) {
        factor = nir_scalar_chase_alu_src(factor, 0);
      }
      const auto offset = argument_offset(factor);
      if (offset && std::ranges::count(offsets, *offset) == 0) offsets.push_back(*offset);
    }
  });
  return offsets;
}

void raise_alignments(nir_shader* shader, const Variant& variant) {
  const LowBits bits(shader, variant);
  for_each_intrinsic(shader, [&](nir_intrinsic_instr* access) {
    const nir_src* address = global_address(&access->instr);
    if (!address || !nir_intrinsic_has_align_mul(access)) return;
    const Alignment known = bits.of({address->ssa, 0});
    if (known.multiple > nir_intrinsic_align_mul(access)) {
      nir_intrinsic_set_align(access, known.multiple, known.offset);
    }
  });
}

}  // namespace trefoil::device::vulkan
