// Sub-group operations. A kernel that has them runs in gangs of one vector, which is the sub-group.

#include "drivers/lanepipe/emit/emitter.h"
#include "drivers/lanepipe/emit/operation.h"
#include "drivers/lanepipe/emit/permute.h"

namespace trefoil::lanepipe {
namespace {

// Every lane of each cluster gets the result for the whole cluster.
Value* reduce(Builder& b, nir_op op, Value* vector, unsigned bits, unsigned cluster) {
  for (unsigned distance = 1; distance < std::min(cluster, b.gang.lanes); distance *= 2) {
    llvm::SmallVector<int, 16> partners;
    for (unsigned lane = 0; lane < b.gang.lanes; ++lane) partners.push_back(int(lane ^ distance));
    vector = operation(b, op, {vector, b.CreateShuffleVector(vector, partners)}, bits);
  }
  return vector;
}

Value* arithmetic(Builder& b, const nir_intrinsic_instr* intrinsic, Value* vector, Value* active) {
  const auto op = nir_op(nir_intrinsic_reduction_op(intrinsic));
  const unsigned bits = intrinsic->def.bit_size;
  Value* nothing = identity(b, op, bits);
  vector = operation(b, nir_op_bcsel, {active, vector, nothing}, bits);
  if (intrinsic->intrinsic == nir_intrinsic_reduce) {
    const unsigned cluster = nir_intrinsic_cluster_size(intrinsic);
    return reduce(b, op, vector, bits, cluster == 0 ? b.gang.lanes : cluster);
  }
  vector = inclusive_scan(b, op, vector, bits);
  return intrinsic->intrinsic == nir_intrinsic_exclusive_scan ? shift_lanes(b, vector, nothing, 1)
                                                              : vector;
}

}  // namespace

void emit_subgroup(Emitter& emitter, nir_intrinsic_instr* intrinsic) {
  if (!is_subgroup_operation(intrinsic) || intrinsic->def.num_components != 1)
    refuse(&intrinsic->instr);
  Builder& b = emitter.b;
  Value* active = (emitter.mask.empty() ? b.full_mask() : emitter.mask)[0];
  Value* input = emitter.get(intrinsic->src[0]).part(b, 0);
  Value* result = nullptr;
  switch (intrinsic->intrinsic) {
    case nir_intrinsic_ballot:
      result = b.CreateZExt(b.bits(b.both(active, input)), b.getIntNTy(intrinsic->def.bit_size));
      break;
    case nir_intrinsic_vote_any: result = b.any(b.both(active, input)); break;
    case nir_intrinsic_vote_all:
      result = b.CreateNot(b.any(b.both(active, b.CreateNot(input))));
      break;
    case nir_intrinsic_read_invocation: {
      // Only the active lanes have to agree on the index.
      Value* first = b.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, b.bits(active), b.getTrue());
      Value* index = b.CreateExtractElement(emitter.get(intrinsic->src[1]).part(b, 0), first);
      result = b.CreateExtractElement(input, b.CreateAnd(b.as_integer(index), b.gang.lanes - 1));
      break;
    }
    case nir_intrinsic_shuffle:
      result = permute(b, input, emitter.get(intrinsic->src[1]).part(b, 0));
      break;
    default: result = arithmetic(b, intrinsic, input, active);
  }
  const nir_scalar value{&intrinsic->def, 0};
  const Shape& shape = emitter.shapes[value];
  if (shape.has(by_lane)) return emitter.define(value, Lanes::from_parts(b, shape, result));
  if (result->getType()->isVectorTy()) result = b.CreateExtractElement(result, uint64_t{0});
  if (intrinsic->def.bit_size == 1) result = b.predicate(result);
  emitter.define(value, Lanes::from_firsts(b, shape, {result}));
}

}  // namespace trefoil::lanepipe
