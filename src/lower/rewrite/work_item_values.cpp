// Mesa knows no difference between an enqueued size and an actual one, nor between the size of a
// sub-group and the largest size, and drivers know nothing of offsets or of split ranges.

#include "lower/arguments.h"
#include "lower/rewrite/rewrites.h"
#include "util/concat.h"

extern "C" {
#include "compiler/spirv/spirv_info.h"
}

namespace trefoil::lower {
namespace {

nir_def* load_triple(nir_builder* b, size_t offset, unsigned bit_size = 64) {
  const size_t step = bit_size / 8;
  return nir_vec3(b, load_argument(b, offset, bit_size), load_argument(b, offset + step, bit_size),
                  load_argument(b, offset + 2 * step, bit_size));
}

nir_def* global_id(nir_builder* b, bool wide) {
  nir_def* in_piece =
      wide || b->shader->options->has_cs_global_id
          ? nir_load_global_invocation_id(b, wide ? 64 : 32)
          : nir_iadd(b, nir_imul(b, nir_load_workgroup_id(b), nir_load_workgroup_size(b)),
                     nir_load_local_invocation_id(b));
  return nir_iadd(b, nir_u2u64(b, in_piece),
                  load_triple(b, offsetof(HiddenArguments, first_global_id)));
}

nir_def* global_linear_id(nir_builder* b, bool wide) {
  nir_def* id =
      nir_isub(b, global_id(b, wide), load_triple(b, offsetof(HiddenArguments, global_offset)));
  return linear_index(b, id, load_triple(b, offsetof(HiddenArguments, global_size)));
}

nir_def* enqueued_item_count(nir_builder* b) {
  return volume(b, load_triple(b, offsetof(HiddenArguments, enqueued_group_size), 32));
}

nir_def* build_value(nir_builder* b, SpvBuiltIn which, bool wide) {
  switch (which) {
    case SpvBuiltInGlobalInvocationId: return global_id(b, wide);
    case SpvBuiltInGlobalLinearId: return global_linear_id(b, wide);
    case SpvBuiltInGlobalOffset: return load_triple(b, offsetof(HiddenArguments, global_offset));
    case SpvBuiltInGlobalSize: return load_triple(b, offsetof(HiddenArguments, global_size));
    case SpvBuiltInNumWorkgroups: return load_triple(b, offsetof(HiddenArguments, group_count));
    case SpvBuiltInWorkDim: return load_argument(b, offsetof(HiddenArguments, dimensions), 32);
    case SpvBuiltInWorkgroupId:
      return nir_iadd(b, nir_u2u64(b, nir_load_workgroup_id(b)),
                      load_triple(b, offsetof(HiddenArguments, first_group_id)));
    case SpvBuiltInWorkgroupSize: return nir_load_workgroup_size(b);
    case SpvBuiltInEnqueuedWorkgroupSize:
      return load_triple(b, offsetof(HiddenArguments, enqueued_group_size), 32);
    case SpvBuiltInLocalInvocationId: return nir_load_local_invocation_id(b);
    case SpvBuiltInLocalInvocationIndex: return local_linear_id(b);
    case SpvBuiltInSubgroupSize: return sub_group_item_count(b);
    case SpvBuiltInSubgroupMaxSize: return nir_load_subgroup_size(b);
    case SpvBuiltInNumSubgroups: return sub_group_count(b, work_group_item_count(b));
    case SpvBuiltInNumEnqueuedSubgroups: return sub_group_count(b, enqueued_item_count(b));
    case SpvBuiltInSubgroupId: return nir_load_subgroup_id(b);
    case SpvBuiltInSubgroupLocalInvocationId: return nir_load_subgroup_invocation(b);
    case SpvBuiltInSubgroupEqMask: return nir_load_subgroup_eq_mask(b, 4, 32);
    case SpvBuiltInSubgroupGeMask: return nir_load_subgroup_ge_mask(b, 4, 32);
    case SpvBuiltInSubgroupGtMask: return nir_load_subgroup_gt_mask(b, 4, 32);
    case SpvBuiltInSubgroupLeMask: return nir_load_subgroup_le_mask(b, 4, 32);
    case SpvBuiltInSubgroupLtMask: return nir_load_subgroup_lt_mask(b, 4, 32);
    default: return nullptr;
  }
}

}  // namespace

// The variable becomes a private one that holds the value, so any way of reading it works.
bool rewrite_work_item_value(Slice& slice, Instruction instruction, const Target& target) {
  if (instruction.opcode() != SpvOpVariable) return false;
  const auto decoration = slice.module().decoration(instruction.result(), SpvDecorationBuiltIn);
  if (!decoration) return false;

  const auto which = static_cast<SpvBuiltIn>((*decoration)[3]);
  slice.expand_variable(instruction, [which, wide = target.has_wide_ids](nir_builder* b, auto,
                                                                         const glsl_type* type) {
    nir_def* value = build_value(b, which, wide);
    if (value == nullptr || !glsl_type_is_vector_or_scalar(type) || !glsl_type_is_integer(type) ||
        glsl_get_vector_elements(type) != value->num_components) {
      throw CodeFailure(
          concat(spirv_builtin_to_string(which), " is no OpenCL built-in of that type"));
    }
    nir_deref_instr* copy = local_variable(b, type);
    nir_store_deref(b, copy, nir_u2uN(b, value, glsl_get_bit_size(type)), ~0U);
    return &copy->def;
  });
  return true;
}

}  // namespace trefoil::lower
