#include "device/vulkan/global_memory.h"

#include "device/vulkan/atomics.h"
#include "nir/instructions.h"

namespace trefoil::device::vulkan {
namespace {

constexpr auto storage = SpvStorageClassPhysicalStorageBuffer;

}  // namespace

GlobalMemory::GlobalMemory(Writing& writing) : writing_(writing), module_(writing.module) {
  for_each_intrinsic(writing.shader, [&](nir_intrinsic_instr* barrier) {
    is_fenced_ |= barrier->intrinsic == nir_intrinsic_barrier &&
                  (nir_intrinsic_memory_modes(barrier) & nir_var_mem_global);
  });
  declare_pushed_arguments();
}

void GlobalMemory::declare_pushed_arguments() {
  std::map<uint32_t, unsigned> sizes;
  for_each_intrinsic(writing_.shader, [&](nir_intrinsic_instr* load) {
    if (load->intrinsic == nir_intrinsic_load_push_constant) {
      sizes[nir_intrinsic_base(load)] = load->def.bit_size;
    }
  });
  if (sizes.empty()) return;
  Words members;
  for (const auto& [offset, bit_size] : sizes) {
    pushed_members_[offset] = members.size();
    members.push_back(module_.type(Kind::natural, bit_size));
  }
  const Id block = module_.new_type(SpvOpTypeStruct, members);
  module_.decorate(block, SpvDecorationBlock);
  for (const auto& [offset, member] : pushed_members_) {
    module_.decorate_member(block, member, SpvDecorationOffset, {offset});
  }
  pushed_ = module_.variable(SpvStorageClassPushConstant, block);
}

void GlobalMemory::load_pushed_argument(nir_intrinsic_instr* load) {
  const Id type = module_.type(Kind::natural, load->def.bit_size);
  const Id pointer =
      module_.value(SpvOpAccessChain, module_.pointer_type(SpvStorageClassPushConstant, type),
                    {pushed_, module_.number(pushed_members_.at(nir_intrinsic_base(load)))});
  writing_.values.scatter(&load->def, module_.value(SpvOpLoad, type, {pointer}), Kind::natural);
}

// What is known of the memory can be said only of a block's member.
Id GlobalMemory::pointer_to(const nir_def* value, const nir_src& address, unsigned flags) {
  if (value->bit_size == 8) {
    module_.require(SpvCapabilityStorageBuffer8BitAccess, "SPV_KHR_8bit_storage");
  } else if (value->bit_size == 16) {
    module_.require(SpvCapabilityStorageBuffer16BitAccess, "SPV_KHR_16bit_storage");
  }
  if (is_fenced_ || (flags & ACCESS_VOLATILE)) flags |= ACCESS_COHERENT;
  flags &= ACCESS_NON_WRITEABLE |
           (writing_.features.memory_model ? 0 : ACCESS_COHERENT | ACCESS_VOLATILE);
  const Id type = module_.type(Kind::natural, value->bit_size, value->num_components);
  Id& block = blocks_[{type, flags}];
  if (block == 0) {
    block = module_.new_type(SpvOpTypeStruct, {type});
    module_.decorate(block, SpvDecorationBlock);
    module_.decorate_member(block, 0, SpvDecorationOffset, {0});
    if (flags & ACCESS_NON_WRITEABLE) module_.decorate_member(block, 0, SpvDecorationNonWritable);
    if (flags & ACCESS_COHERENT) module_.decorate_member(block, 0, SpvDecorationCoherent);
    if (flags & ACCESS_VOLATILE) module_.decorate_member(block, 0, SpvDecorationVolatile);
  }
  const Id start = module_.value(SpvOpConvertUToPtr, module_.pointer_type(storage, block),
                                 {writing_.values.get(address, Kind::natural)});
  return module_.value(SpvOpAccessChain, module_.pointer_type(storage, type),
                       {start, module_.number(0)});
}

// A barrier orders only the accesses that are not private. A volatile one may be an atomic's, which
// reaches other work-items by itself.
Words GlobalMemory::memory_operands(const nir_intrinsic_instr* access,
                                    SpvMemoryAccessMask publication) {
  const unsigned flags = nir_intrinsic_access(access);
  Words operands{SpvMemoryAccessAlignedMask, nir_intrinsic_align(access)};
  if (flags & ACCESS_VOLATILE) operands[0] |= SpvMemoryAccessVolatileMask;
  if (!writing_.features.memory_model || (flags & ACCESS_NON_WRITEABLE)) return operands;
  if (is_fenced_) operands[0] |= SpvMemoryAccessNonPrivatePointerMask;
  if (flags & (ACCESS_VOLATILE | ACCESS_COHERENT)) {
    operands[0] |= SpvMemoryAccessNonPrivatePointerMask | publication;
    operands.push_back(writing_.device_scope());
  }
  return operands;
}

bool GlobalMemory::write(nir_intrinsic_instr* access) {
  Values& values = writing_.values;
  const auto with = [](Words operands, const Words& more) {
    operands.insert(operands.end(), more.begin(), more.end());
    return operands;
  };
  switch (access->intrinsic) {
    case nir_intrinsic_load_push_constant: load_pushed_argument(access); return true;
    case nir_intrinsic_load_global: {
      nir_def* value = &access->def;
      const Id loaded = module_.value(
          SpvOpLoad, module_.type(Kind::natural, value->bit_size, value->num_components),
          with({pointer_to(value, access->src[0], nir_intrinsic_access(access))},
               memory_operands(access, SpvMemoryAccessMakePointerVisibleMask)));
      values.scatter(value, loaded, Kind::natural);
      return true;
    }
    case nir_intrinsic_store_global: {
      nir_def* value = access->src[0].ssa;
      const unsigned flags = nir_intrinsic_access(access) & ~ACCESS_NON_WRITEABLE;
      module_.statement(SpvOpStore,
                        with({pointer_to(value, access->src[1], flags),
                              values.gather(value, Kind::natural, value->num_components)},
                             memory_operands(access, SpvMemoryAccessMakePointerAvailableMask)));
      return true;
    }
    case nir_intrinsic_global_atomic:
    case nir_intrinsic_global_atomic_swap:
      write_atomic(writing_, access, pointer_to(&access->def, access->src[0], 0),
                   writing_.device_scope());
      return true;
    default: return false;
  }
}

}  // namespace trefoil::device::vulkan
