#include "device/vulkan/group_operations.h"

namespace trefoil::device::vulkan {
namespace {

SpvOp group_opcode(nir_op operation, bool on_booleans) {
  switch (operation) {
    case nir_op_iadd: return SpvOpGroupNonUniformIAdd;
    case nir_op_fadd: return SpvOpGroupNonUniformFAdd;
    case nir_op_imul: return SpvOpGroupNonUniformIMul;
    case nir_op_fmul: return SpvOpGroupNonUniformFMul;
    case nir_op_imin: return SpvOpGroupNonUniformSMin;
    case nir_op_umin: return SpvOpGroupNonUniformUMin;
    case nir_op_fmin: return SpvOpGroupNonUniformFMin;
    case nir_op_imax: return SpvOpGroupNonUniformSMax;
    case nir_op_umax: return SpvOpGroupNonUniformUMax;
    case nir_op_fmax: return SpvOpGroupNonUniformFMax;
    case nir_op_iand:
      return on_booleans ? SpvOpGroupNonUniformLogicalAnd : SpvOpGroupNonUniformBitwiseAnd;
    case nir_op_ior:
      return on_booleans ? SpvOpGroupNonUniformLogicalOr : SpvOpGroupNonUniformBitwiseOr;
    case nir_op_ixor:
      return on_booleans ? SpvOpGroupNonUniformLogicalXor : SpvOpGroupNonUniformBitwiseXor;
    default: refuse(nir_op_infos[operation].name);
  }
}

}  // namespace

void GroupOperations::load_built_in(nir_def* result, SpvBuiltIn which, unsigned components) {
  const Id type = module_.type(Kind::natural, 32, components);
  Id& variable = built_ins_[which];
  if (variable == 0) {
    variable = module_.variable(SpvStorageClassInput, type);
    module_.decorate(variable, SpvDecorationBuiltIn, {which});
  }
  Id value = module_.value(SpvOpLoad, type, {variable});
  if (result->bit_size != 32) {
    value = module_.value(SpvOpUConvert, module_.type(Kind::natural, result->bit_size, components),
                          {value});
  }
  writing_.values.scatter(result, value, Kind::natural, components);
}

Id GroupOperations::scope_of(mesa_scope scope) {
  if (scope > SCOPE_WORKGROUP) return writing_.device_scope();
  // A fence for one work-item orders its own accesses to an image. Vulkan has none so narrow.
  return module_.number(scope == SCOPE_SUBGROUP ? SpvScopeSubgroup : SpvScopeWorkgroup);
}

void GroupOperations::write_barrier(const nir_intrinsic_instr* barrier) {
  const mesa_scope execution = nir_intrinsic_execution_scope(barrier);
  const mesa_scope memory = nir_intrinsic_memory_scope(barrier);
  const unsigned modes = memory == SCOPE_NONE ? 0 : nir_intrinsic_memory_modes(barrier);
  uint32_t semantics = 0;
  if (modes & nir_var_mem_shared) semantics |= SpvMemorySemanticsWorkgroupMemoryMask;
  if (modes & nir_var_mem_global) semantics |= SpvMemorySemanticsUniformMemoryMask;
  if (modes & nir_var_image) semantics |= SpvMemorySemanticsImageMemoryMask;
  if (semantics != 0) {
    semantics |= SpvMemorySemanticsAcquireReleaseMask;
    if (writing_.features.memory_model) {
      semantics |= SpvMemorySemanticsMakeAvailableMask | SpvMemorySemanticsMakeVisibleMask;
    }
  }
  if (execution == SCOPE_SUBGROUP) sub_group(SpvCapabilityGroupNonUniform);
  if (execution != SCOPE_NONE) {
    module_.statement(SpvOpControlBarrier,
                      {scope_of(execution), scope_of(memory), module_.number(semantics)});
  } else if (semantics != 0) {
    module_.statement(SpvOpMemoryBarrier, {scope_of(memory), module_.number(semantics)});
  }
}

Id GroupOperations::sub_group(SpvCapability capability) {
  uses_sub_groups_ = true;
  module_.require(capability);
  return module_.number(SpvScopeSubgroup);
}

void GroupOperations::write_reduction(nir_intrinsic_instr* reduction, SpvGroupOperation extent) {
  const auto operation = static_cast<nir_op>(nir_intrinsic_reduction_op(reduction));
  const Kind kind = kind_of(nir_op_infos[operation].output_type);
  const unsigned bit_size = reduction->def.bit_size;
  Words operands{sub_group(SpvCapabilityGroupNonUniformArithmetic), extent,
                 writing_.values.get(reduction->src[0], kind)};
  const unsigned cluster =
      extent == SpvGroupOperationReduce ? nir_intrinsic_cluster_size(reduction) : 0;
  if (cluster != 0 && cluster < writing_.features.sub_group_size) {
    module_.require(SpvCapabilityGroupNonUniformClustered);
    operands[1] = SpvGroupOperationClusteredReduce;
    operands.push_back(module_.number(cluster));
  }
  const Id result =
      module_.value(group_opcode(operation, bit_size == 1), module_.type(kind, bit_size), operands);
  writing_.values.scatter(&reduction->def, result, kind);
}

bool GroupOperations::write(nir_intrinsic_instr* intrinsic) {
  Values& values = writing_.values;
  nir_def* result = &intrinsic->def;
  const auto exchange = [&](SpvOp opcode, SpvCapability capability) {
    Words operands{sub_group(capability)};
    for (unsigned index = 0; index < nir_intrinsic_infos[intrinsic->intrinsic].num_srcs; ++index) {
      operands.push_back(values.get(intrinsic->src[index], Kind::natural));
    }
    const Id type = module_.type(Kind::natural, result->bit_size, result->num_components);
    values.scatter(result, module_.value(opcode, type, operands), Kind::natural);
  };
  const auto load_of_sub_group = [&](SpvBuiltIn which) {
    sub_group(SpvCapabilityGroupNonUniform);
    load_built_in(result, which, 1);
  };
  switch (intrinsic->intrinsic) {
    case nir_intrinsic_load_local_invocation_id:
      load_built_in(result, SpvBuiltInLocalInvocationId, 3);
      break;
    case nir_intrinsic_load_local_invocation_index:
      load_built_in(result, SpvBuiltInLocalInvocationIndex, 1);
      break;
    case nir_intrinsic_load_workgroup_id: load_built_in(result, SpvBuiltInWorkgroupId, 3); break;
    case nir_intrinsic_load_num_workgroups:
      load_built_in(result, SpvBuiltInNumWorkgroups, 3);
      break;
    case nir_intrinsic_load_subgroup_id: load_of_sub_group(SpvBuiltInSubgroupId); break;
    case nir_intrinsic_load_num_subgroups: load_of_sub_group(SpvBuiltInNumSubgroups); break;
    case nir_intrinsic_load_subgroup_invocation:
      load_of_sub_group(SpvBuiltInSubgroupLocalInvocationId);
      break;
    case nir_intrinsic_barrier: write_barrier(intrinsic); break;
    case nir_intrinsic_elect:
      exchange(SpvOpGroupNonUniformElect, SpvCapabilityGroupNonUniform);
      break;
    case nir_intrinsic_vote_any:
      exchange(SpvOpGroupNonUniformAny, SpvCapabilityGroupNonUniformVote);
      break;
    case nir_intrinsic_vote_all:
      exchange(SpvOpGroupNonUniformAll, SpvCapabilityGroupNonUniformVote);
      break;
    case nir_intrinsic_ballot: {
      const Id mask = module_.value(SpvOpGroupNonUniformBallot, module_.type(Kind::natural, 32, 4),
                                    {sub_group(SpvCapabilityGroupNonUniformBallot),
                                     values.get(intrinsic->src[0], Kind::boolean)});
      if (result->bit_size == 32) {
        values.scatter(result, mask, Kind::natural, 4);
      } else {
        const Id halves = module_.value(SpvOpBitcast, module_.type(Kind::natural, 64, 2), {mask});
        values.scatter(result, halves, Kind::natural, 2);
      }
      break;
    }
    case nir_intrinsic_read_invocation:
    case nir_intrinsic_shuffle:
      exchange(SpvOpGroupNonUniformShuffle, SpvCapabilityGroupNonUniformShuffle);
      break;
    case nir_intrinsic_reduce: write_reduction(intrinsic, SpvGroupOperationReduce); break;
    case nir_intrinsic_inclusive_scan:
      write_reduction(intrinsic, SpvGroupOperationInclusiveScan);
      break;
    case nir_intrinsic_exclusive_scan:
      write_reduction(intrinsic, SpvGroupOperationExclusiveScan);
      break;
    default: return false;
  }
  return true;
}

}  // namespace trefoil::device::vulkan
