// An address lies in the buffer of the argument that it was made from by adding indices. One that
// was loaded, or went through any other arithmetic, may lie anywhere.

#include "device/vulkan/passes/regions.h"

#include <algorithm>
#include <utility>

#include "device/vulkan/passes/passes.h"

namespace trefoil::device::vulkan {

nir_src* global_address(nir_instr* instruction) {
  if (instruction->type != nir_instr_type_intrinsic) return nullptr;
  nir_intrinsic_instr* access = nir_instr_as_intrinsic(instruction);
  switch (access->intrinsic) {
    case nir_intrinsic_load_global:
    case nir_intrinsic_load_global_constant:
    case nir_intrinsic_global_atomic:
    case nir_intrinsic_global_atomic_swap: return &access->src[0];
    case nir_intrinsic_store_global: return &access->src[1];
    default: return nullptr;
  }
}

std::optional<uint32_t> argument_offset(nir_scalar value) {
  if (!nir_scalar_is_intrinsic(value) || nir_scalar_intrinsic_op(value) != nir_intrinsic_load_ubo) {
    return std::nullopt;
  }
  const nir_src& offset = nir_instr_as_intrinsic(value.def->parent_instr)->src[1];
  if (!nir_src_is_const(offset)) return std::nullopt;
  return nir_src_as_uint(offset) + value.comp * value.def->bit_size / 8;
}

const PointerArgument* pointer_argument(nir_scalar value,
                                        std::span<const PointerArgument> pointers) {
  const std::optional<uint32_t> offset = argument_offset(value);
  if (!offset || value.def->bit_size != 64) return nullptr;
  const auto found = std::ranges::find(pointers, *offset, &PointerArgument::offset);
  return found == pointers.end() ? nullptr : &*found;
}

Regions::Set Regions::source_of(nir_scalar value) const {
  value = nir_scalar_chase_movs(value);
  if (const PointerArgument* pointer = pointer_argument(value, pointers_)) {
    return Set{1} << pointer->region;
  }
  if (value.def->bit_size != 64 || nir_scalar_is_const(value)) return index;
  if (value.def->num_components != 1 || value.def->index >= sources_.size()) return unknown;
  return sources_[value.def->index];
}

Regions::Set Regions::follow(nir_def* value) const {
  if (value->parent_instr->type == nir_instr_type_undef) return 0;
  if (value->parent_instr->type == nir_instr_type_phi) {
    Set sources = 0;
    nir_foreach_phi_src(incoming, nir_instr_as_phi(value->parent_instr)) {
      sources |= source_of({incoming->src.ssa, 0});
    }
    return sources;
  }
  if (value->parent_instr->type != nir_instr_type_alu) return unknown;
  const nir_scalar result{value, 0};
  const nir_op operation = nir_scalar_alu_op(result);
  const nir_op_info& info = nir_op_infos[operation];
  // Two halves may be those of an address.
  if (info.output_size != 0 || operation == nir_op_pack_64_2x32_split) return unknown;
  const auto operand = [&](unsigned which) {
    return source_of(nir_scalar_chase_alu_src(result, which));
  };
  if (operation == nir_op_bcsel) return operand(1) | operand(2);
  Set sources = 0;
  for (unsigned which = 0; which < info.num_inputs; ++which) {
    if (operand(which) == 0) return 0;
    sources |= operand(which);
  }
  if (operation == nir_op_iadd && operand(0) == index) return operand(1);
  if (operation == nir_op_iadd && operand(1) == index) return operand(0);
  // C multiplies an index by the size of an element.
  const auto is_size = [&](unsigned which, uint64_t most) {
    const nir_scalar factor = nir_scalar_chase_alu_src(result, which);
    return nir_scalar_is_const(factor) && nir_scalar_as_uint(factor) <= most;
  };
  const bool scales = (operation == nir_op_ishl && is_size(1, 16)) ||
                      (operation == nir_op_imul && (is_size(0, 1 << 16) || is_size(1, 1 << 16)));
  return sources == index || (scales && !(sources & ~(index | unknown))) ? index : unknown;
}

Regions::Regions(nir_shader* shader, std::span<const PointerArgument> pointers)
    : pointers_(pointers) {
  nir_function_impl* function = nir_shader_get_entrypoint(shader);
  nir_index_ssa_defs(function);
  sources_.resize(function->ssa_alloc);
  for (bool changed = true; std::exchange(changed, false);) {
    nir_foreach_block(block, function) {
      nir_foreach_instr(instruction, block) {
        nir_def* value = nir_instr_def(instruction);
        if (!value || value->num_components != 1 || value->bit_size != 64) continue;
        Set& known = sources_[value->index];
        const Set grown = known | follow(value);
        changed |= std::exchange(known, grown) != grown;
      }
    }
  }
}

Regions::Set Regions::reached_by(nir_instr* instruction) const {
  if (const nir_src* address = global_address(instruction)) {
    const Set sources = source_of({address->ssa, 0});
    return sources == 0 || (sources & (index | unknown)) ? all : sources;
  }
  // An image may lie over a buffer.
  if (instruction->type == nir_instr_type_tex) {
    return nir_instr_as_tex(instruction)->sampler_dim == GLSL_SAMPLER_DIM_BUF ? all : 0;
  }
  if (instruction->type != nir_instr_type_intrinsic) return 0;
  const nir_intrinsic_instr* access = nir_instr_as_intrinsic(instruction);
  return nir_intrinsic_has_image_dim(access) &&
                 nir_intrinsic_image_dim(access) == GLSL_SAMPLER_DIM_BUF
             ? all
             : 0;
}

Regions::Set Regions::written_by(nir_instr* instruction) const {
  if (instruction->type != nir_instr_type_intrinsic) return 0;
  const nir_intrinsic_op operation = nir_instr_as_intrinsic(instruction)->intrinsic;
  return nir_intrinsic_infos[operation].flags & NIR_INTRINSIC_CAN_ELIMINATE
             ? 0
             : reached_by(instruction);
}

void mark_read_only_loads(nir_shader* shader, const Regions& regions) {
  Regions::Set written = 0;
  for_each_instruction(shader, nir_instr_type_intrinsic,
                       [&](nir_instr* instruction) { written |= regions.written_by(instruction); });
  for_each_intrinsic(shader, [&](nir_intrinsic_instr* load) {
    const bool is_constant = load->intrinsic == nir_intrinsic_load_global_constant;
    if (is_constant) load->intrinsic = nir_intrinsic_load_global;
    if (load->intrinsic != nir_intrinsic_load_global) return;
    const unsigned flags = nir_intrinsic_access(load);
    if (flags & (ACCESS_VOLATILE | ACCESS_COHERENT)) return;
    if (is_constant || !(regions.reached_by(&load->instr) & written)) {
      nir_intrinsic_set_access(
          load, gl_access_qualifier(flags | ACCESS_NON_WRITEABLE | ACCESS_CAN_REORDER));
    }
  });
}

}  // namespace trefoil::device::vulkan
