#include "device/vulkan/indexed_memory.h"

#include <bit>

#include "device/vulkan/atomics.h"

namespace trefoil::device::vulkan {
namespace {

constexpr unsigned deepest_sum = 8;

// NOLINTNEXTLINE(misc-no-recursion): to a fixed depth.
unsigned trailing_zeros(nir_scalar value, unsigned depth) {
  value = nir_scalar_chase_movs(value);
  if (nir_scalar_is_const(value)) return std::countr_zero<uint32_t>(nir_scalar_as_uint(value));
  if (!nir_scalar_is_alu(value) || depth == deepest_sum) return 0;
  const auto source = [&](unsigned index) { return nir_scalar_chase_alu_src(value, index); };
  const auto zeros = [&](unsigned index) { return trailing_zeros(source(index), depth + 1); };
  switch (nir_scalar_alu_op(value)) {
    case nir_op_iadd:
    case nir_op_isub: return std::min(zeros(0), zeros(1));
    case nir_op_bcsel: return std::min(zeros(1), zeros(2));
    case nir_op_imul: return std::max(zeros(0), zeros(1));
    case nir_op_ishl:
      return nir_scalar_is_const(source(1)) ? nir_scalar_as_uint(source(1)) % 32 : 0;
    default: return 0;
  }
}

}  // namespace

// The offset is a multiple of 2^shift. The driver multiplies the index again, and finds neighbours
// and strides only if no bits were shifted out on the way. Taking the factor out of each term may
// leave high bits, which that product drops.
// NOLINTNEXTLINE(misc-no-recursion): to a fixed depth.
Id IndexedMemory::index_of(nir_scalar offset, unsigned shift, bool may_wrap, unsigned depth) {
  offset = nir_scalar_chase_movs(offset);
  const auto whole = [&](nir_scalar value) { return writing_.values.get(value, Kind::natural); };
  const auto make = [&](SpvOp opcode, const Words& operands) {
    return module_.value(opcode, module_.type(Kind::natural, 32), operands);
  };
  if (shift == 0) return whole(offset);
  if (nir_scalar_is_const(offset)) return module_.number(nir_scalar_as_int(offset) >> shift);
  if (nir_scalar_is_alu(offset) && depth < deepest_sum) {
    const nir_op operation = nir_scalar_alu_op(offset);
    const auto source = [&](unsigned index) { return nir_scalar_chase_alu_src(offset, index); };
    const auto part = [&](unsigned index) {
      return index_of(source(index), shift, may_wrap, depth + 1);
    };
    const auto divides = [&](unsigned index) {
      return (may_wrap || nir_scalar_is_const(source(index))) &&
             trailing_zeros(source(index), depth + 1) >= shift;
    };
    if ((operation == nir_op_iadd || operation == nir_op_isub) && (divides(0) || divides(1))) {
      return make(operation == nir_op_iadd ? SpvOpIAdd : SpvOpISub, {part(0), part(1)});
    }
    if (may_wrap && trailing_zeros(offset, depth) >= shift) {
      if (operation == nir_op_bcsel) return make(SpvOpSelect, {whole(source(0)), part(1), part(2)});
      if (operation == nir_op_ishl) {
        const Id count = module_.number(nir_scalar_as_uint(source(1)) % 32 - shift);
        return make(SpvOpShiftLeftLogical, {whole(source(0)), count});
      }
      if (operation == nir_op_imul) {
        const unsigned side = divides(0) ? 0 : 1;
        return make(SpvOpIMul, {part(side), whole(source(1 - side))});
      }
    }
  }
  const Id quotient =
      module_.value(SpvOpShiftRightArithmetic, module_.type(Kind::integer, 32),
                    {writing_.values.get(offset, Kind::integer), module_.number(shift)});
  return make(SpvOpBitcast, {quotient});
}

Id IndexedMemory::element_index(const nir_src& offset, uint32_t more, uint32_t element_bytes,
                                bool may_wrap) {
  const Id first = index_of({offset.ssa, 0}, std::countr_zero(element_bytes), may_wrap);
  if (more == 0) return first;
  return module_.value(SpvOpIAdd, module_.type(Kind::natural, 32),
                       {first, module_.number(more / element_bytes)});
}

// Each type of element has an array over all of local memory.
Id IndexedMemory::local_pointer(const nir_src& offset, uint32_t more, unsigned bit_size,
                                unsigned components) {
  const bool overlays = writing_.features.overlays_local_memory;
  const uint32_t element_bytes = bit_size / 8 * components;
  const Id element = module_.type(Kind::natural, bit_size, components);
  Id& array = local_arrays_[element];
  if (array == 0) {
    const uint32_t length = std::max(writing_.shader->info.shared_size / element_bytes, 1U);
    Id type = module_.new_type(SpvOpTypeArray, {element, module_.number(length)});
    if (overlays) {
      constexpr auto extension = "SPV_KHR_workgroup_memory_explicit_layout";
      module_.require(SpvCapabilityWorkgroupMemoryExplicitLayoutKHR, extension);
      if (bit_size == 8) module_.require(SpvCapabilityWorkgroupMemoryExplicitLayout8BitAccessKHR);
      if (bit_size == 16) module_.require(SpvCapabilityWorkgroupMemoryExplicitLayout16BitAccessKHR);
      module_.decorate(type, SpvDecorationArrayStride, {element_bytes});
      type = module_.new_type(SpvOpTypeStruct, {type});
      module_.decorate(type, SpvDecorationBlock);
      module_.decorate_member(type, 0, SpvDecorationOffset, {0});
    }
    array = module_.variable(SpvStorageClassWorkgroup, type);
    if (overlays) module_.decorate(array, SpvDecorationAliased);
  }
  Words path{array};
  if (overlays) path.push_back(module_.number(0));
  path.push_back(element_index(offset, more, element_bytes, true));
  return module_.value(SpvOpAccessChain, module_.pointer_type(SpvStorageClassWorkgroup, element),
                       path);
}

void IndexedMemory::access_local(nir_intrinsic_instr* access, nir_def* value,
                                 const nir_src& offset) {
  const uint32_t bytes = value->bit_size / 8;
  const bool is_whole = writing_.features.overlays_local_memory && bytes >= 4 &&
                        std::has_single_bit(value->num_components) &&
                        nir_intrinsic_align(access) >= bytes * value->num_components;
  const unsigned step = is_whole ? value->num_components : 1;
  const Id type = module_.type(Kind::natural, value->bit_size, step);
  const bool stores = access->intrinsic == nir_intrinsic_store_shared;
  for (unsigned first = 0; first < value->num_components; first += step) {
    Words operands{local_pointer(offset, first * bytes, value->bit_size, step)};
    if (stores) {
      operands.push_back(is_whole ? writing_.values.gather(value, Kind::natural, step)
                                  : writing_.values.get({value, first}, Kind::natural));
    }
    if (writing_.features.memory_model) operands.push_back(SpvMemoryAccessNonPrivatePointerMask);
    if (stores) {
      module_.statement(SpvOpStore, operands);
    } else if (is_whole) {
      writing_.values.scatter(value, module_.value(SpvOpLoad, type, operands), Kind::natural);
    } else {
      writing_.values.set({value, first}, module_.value(SpvOpLoad, type, operands), Kind::natural);
    }
  }
}

// All accesses have one size. A driver may keep a small array in registers and compare the index,
// so that must be exact.
Id IndexedMemory::private_pointer(const nir_src& offset, uint32_t more, unsigned bit_size) {
  const uint32_t element_bytes = bit_size / 8;
  const Id element = module_.type(Kind::natural, bit_size);
  if (private_array_ == 0) {
    const uint32_t length =
        DIV_ROUND_UP(std::max(writing_.shader->scratch_size, 1U), element_bytes);
    const Id type = module_.new_type(SpvOpTypeArray, {element, module_.number(length)});
    private_array_ = module_.variable(SpvStorageClassFunction, type);
  }
  return module_.value(SpvOpAccessChain, module_.pointer_type(SpvStorageClassFunction, element),
                       {private_array_, element_index(offset, more, element_bytes, false)});
}

bool IndexedMemory::write(nir_intrinsic_instr* access) {
  Values& values = writing_.values;
  switch (access->intrinsic) {
    case nir_intrinsic_load_shared: access_local(access, &access->def, access->src[0]); return true;
    case nir_intrinsic_store_shared:
      access_local(access, access->src[0].ssa, access->src[1]);
      return true;
    case nir_intrinsic_shared_atomic:
    case nir_intrinsic_shared_atomic_swap:
      write_atomic(writing_, access, local_pointer(access->src[0], 0, access->def.bit_size, 1),
                   module_.number(SpvScopeWorkgroup));
      return true;
    case nir_intrinsic_load_scratch:
      for (unsigned index = 0; index < access->num_components; ++index) {
        const unsigned bit_size = access->def.bit_size;
        const Id pointer = private_pointer(access->src[0], index * bit_size / 8, bit_size);
        values.set({&access->def, index},
                   module_.value(SpvOpLoad, module_.type(Kind::natural, bit_size), {pointer}),
                   Kind::natural);
      }
      return true;
    case nir_intrinsic_store_scratch:
      for (unsigned index = 0; index < access->num_components; ++index) {
        nir_def* value = access->src[0].ssa;
        module_.statement(SpvOpStore, {private_pointer(access->src[1], index * value->bit_size / 8,
                                                       value->bit_size),
                                       values.get({value, index}, Kind::natural)});
      }
      return true;
    default: return false;
  }
}

}  // namespace trefoil::device::vulkan
