// Mesa ignores the scope of a group operation and makes a sub-group one of it. Here sub-groups work
// out their own parts, and exchange them through local memory.

#include <array>

#include "lower/rewrite/rewrites.h"

namespace trefoil::lower {
namespace {

nir_op combining_operation(SpvOp opcode) {
  switch (opcode) {
    case SpvOpGroupIAdd: return nir_op_iadd;
    case SpvOpGroupFAdd: return nir_op_fadd;
    case SpvOpGroupFMin: return nir_op_fmin;
    case SpvOpGroupUMin: return nir_op_umin;
    case SpvOpGroupSMin: return nir_op_imin;
    case SpvOpGroupFMax: return nir_op_fmax;
    case SpvOpGroupUMax: return nir_op_umax;
    case SpvOpGroupSMax: return nir_op_imax;
    case SpvOpGroupIMulKHR: return nir_op_imul;
    case SpvOpGroupFMulKHR: return nir_op_fmul;
    case SpvOpGroupBitwiseXorKHR:
    case SpvOpGroupLogicalXorKHR: return nir_op_ixor;
    case SpvOpGroupBitwiseAndKHR:
    case SpvOpGroupLogicalAndKHR:
    case SpvOpGroupAll: return nir_op_iand;
    default: return nir_op_ior;
  }
}

constexpr unsigned ordered_slots = 2;

// The slots that all collectives of a kernel share: one for each sub-group, unless those are
// ordered.
class Exchange {
 public:
  Exchange(nir_builder* b, unsigned slots) : b_(b) {
    nir_foreach_variable_with_modes(variable, b->shader, nir_var_mem_shared) {
      if (variable->name != nullptr && variable->name == exchange_name) memory_ = variable;
    }
    if (memory_ != nullptr) return;
    memory_ =
        nir_variable_create(b->shader, nir_var_mem_shared,
                            glsl_array_type(glsl_uint64_t_type(), slots, 0), exchange_name.data());
  }

  void write(nir_def* index, nir_def* value) {
    nir_store_deref(b_, slot(index), nir_u2u64(b_, value), 1);
  }

  void publish(nir_def* condition, nir_def* index, nir_def* value) {
    nir_if* writer = nir_push_if(b_, condition);
    write(index, value);
    nir_pop_if(b_, writer);
    work_group_barrier(b_, nir_var_mem_shared);
  }

  nir_def* read(nir_def* index, unsigned bit_size) {
    return nir_u2uN(b_, nir_load_deref(b_, slot(index)), bit_size);
  }

  // Keeps the next collective from overwriting what a slower sub-group has yet to read.
  void release() { work_group_barrier(b_, nir_var_mem_shared); }

 private:
  nir_deref_instr* slot(nir_def* index) {
    return nir_build_deref_array(b_, nir_build_deref_var(b_, memory_), nir_u2u64(b_, index));
  }

  nir_builder* b_;
  nir_variable* memory_ = nullptr;
};

nir_def* reduce(nir_builder* b, nir_def* value, nir_op operation) {
  return _nir_build_reduce(b, value, {.reduction_op = operation});
}

nir_def* within_sub_group(nir_builder* b, nir_def* value, nir_op operation,
                          SpvGroupOperation kind) {
  if (kind == SpvGroupOperationReduce) return reduce(b, value, operation);
  return kind == SpvGroupOperationInclusiveScan
             ? _nir_build_inclusive_scan(b, value, {.reduction_op = operation})
             : _nir_build_exclusive_scan(b, value, {.reduction_op = operation});
}

nir_def* combine(nir_builder* b, nir_def* value, nir_op operation, SpvGroupOperation kind,
                 unsigned slots) {
  Exchange exchange(b, slots);
  nir_def* lane = nir_load_subgroup_invocation(b);
  nir_def* sub_group = nir_load_subgroup_id(b);
  exchange.publish(nir_ieq_imm(b, lane, 0), sub_group, reduce(b, value, operation));

  const bool is_scan = kind != SpvGroupOperationReduce;
  const nir_const_value identity = nir_alu_binop_identity(operation, value->bit_size);
  nir_deref_instr* part = local_variable(b, glsl_uintN_t_type(value->bit_size));
  nir_store_deref(b, part, nir_build_imm(b, 1, value->bit_size, &identity), 1);
  nir_def* end = is_scan ? sub_group : sub_group_count(b, work_group_item_count(b));
  build_for(b, lane, end, sub_group_item_count(b), [&](nir_def* index) {
    nir_def* next = exchange.read(index, value->bit_size);
    nir_store_deref(b, part, nir_build_alu2(b, operation, nir_load_deref(b, part), next), 1);
  });
  nir_def* total = reduce(b, nir_load_deref(b, part), operation);
  exchange.release();
  if (!is_scan) return total;
  return nir_build_alu2(b, operation, total, within_sub_group(b, value, operation, kind));
}

// Where sub-groups run in order, each takes the result so far from the one before it.
nir_def* combine_in_order(nir_builder* b, nir_def* value, nir_op operation,
                          SpvGroupOperation kind) {
  Exchange exchange(b, ordered_slots);
  // A broadcast writes the first slot with no barrier before it.
  nir_def* slot = nir_imm_int(b, 1);
  const nir_const_value identity = nir_alu_binop_identity(operation, value->bit_size);
  exchange.release();
  nir_def* before = nir_bcsel(b, nir_ieq_imm(b, nir_load_subgroup_id(b), 0),
                              nir_build_imm(b, 1, value->bit_size, &identity),
                              exchange.read(slot, value->bit_size));
  exchange.write(slot, nir_build_alu2(b, operation, before, reduce(b, value, operation)));
  if (kind != SpvGroupOperationReduce) {
    return nir_build_alu2(b, operation, before, within_sub_group(b, value, operation, kind));
  }
  work_group_barrier(b, nir_var_mem_shared);
  return exchange.read(slot, value->bit_size);
}

unsigned slots_for(const Target& target) {
  return target.orders_sub_groups ? ordered_slots : target.most_sub_groups;
}

// Applies `collect` to each component, with Booleans as integers.
template <typename Collect>
nir_def* by_component(nir_builder* b, nir_def* value, Collect collect) {
  std::array<nir_def*, NIR_MAX_VEC_COMPONENTS> results{};
  for (unsigned i = 0; i < value->num_components; ++i) {
    nir_def* component = nir_channel(b, value, i);
    results[i] =
        value->bit_size == 1 ? nir_i2b(b, collect(nir_b2i32(b, component))) : collect(component);
  }
  return nir_vec(b, results.data(), value->num_components);
}

}  // namespace

nir_def* broadcast_in_group(nir_builder* b, nir_def* value, nir_def* source_id,
                            const Target& target) {
  nir_def* id = nir_trim_vector(b, nir_load_local_invocation_id(b), source_id->num_components);
  nir_def* is_source = source_id->num_components == 1
                           ? nir_ieq(b, local_linear_id(b), nir_u2u32(b, source_id))
                           : nir_ball_iequal(b, id, nir_u2u32(b, source_id));
  Exchange exchange(b, slots_for(target));
  exchange.publish(is_source, nir_imm_int(b, 0), value);
  nir_def* result = exchange.read(nir_imm_int(b, 0), value->bit_size);
  exchange.release();
  return result;
}

bool rewrite_collective(Slice& slice, Instruction instruction, const Target& target) {
  const SpvOp opcode = instruction.opcode();
  // Its lane need only be the same within a branch, and NIR would move the broadcast out of that.
  if ((opcode == SpvOpGroupBroadcast || opcode == SpvOpGroupNonUniformBroadcast) &&
      slice.module().integer_constant(instruction[3]) == SpvScopeSubgroup &&
      !slice.module().integer_constant(instruction[5])) {
    slice.expand(instruction, instruction.from(4), [](nir_builder* b, auto operands, auto) {
      return nir_shuffle(b, operands[0], nir_u2u32(b, operands[1]));
    });
    return true;
  }
  // Mesa has none of these for sub-groups either.
  const bool is_extension = opcode >= SpvOpGroupIMulKHR && opcode <= SpvOpGroupLogicalXorKHR;
  if (!is_extension && (opcode < SpvOpGroupAll || opcode > SpvOpGroupSMax)) return false;
  const bool spans_group = slice.module().integer_constant(instruction[3]) == SpvScopeWorkgroup;
  if (!spans_group && !is_extension) return false;
  const bool ordered = target.orders_sub_groups;
  const unsigned slots = slots_for(target);
  if (opcode == SpvOpGroupBroadcast) {
    slice.expand(instruction, instruction.from(4), [&target](nir_builder* b, auto operands, auto) {
      return by_component(b, operands[0], [&](nir_def* value) {
        return broadcast_in_group(b, value, operands[1], target);
      });
    });
    return true;
  }
  const bool is_vote = opcode == SpvOpGroupAll || opcode == SpvOpGroupAny;
  const auto kind =
      is_vote ? SpvGroupOperationReduce : static_cast<SpvGroupOperation>(instruction[4]);
  slice.expand(instruction, instruction.from(is_vote ? 4 : 5),
               [=](nir_builder* b, auto operands, auto) {
                 return by_component(b, operands[0], [&](nir_def* value) {
                   const nir_op operation = combining_operation(opcode);
                   if (!spans_group) return within_sub_group(b, value, operation, kind);
                   return ordered ? combine_in_order(b, value, operation, kind)
                                  : combine(b, value, operation, kind, slots);
                 });
               });
  return true;
}

}  // namespace trefoil::lower
