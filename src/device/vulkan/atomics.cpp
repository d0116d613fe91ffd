#include "device/vulkan/atomics.h"

namespace trefoil::device::vulkan {
namespace {

SpvOp atomic_opcode(nir_atomic_op operation) {
  switch (operation) {
    case nir_atomic_op_iadd: return SpvOpAtomicIAdd;
    case nir_atomic_op_imin: return SpvOpAtomicSMin;
    case nir_atomic_op_umin: return SpvOpAtomicUMin;
    case nir_atomic_op_imax: return SpvOpAtomicSMax;
    case nir_atomic_op_umax: return SpvOpAtomicUMax;
    case nir_atomic_op_iand: return SpvOpAtomicAnd;
    case nir_atomic_op_ior: return SpvOpAtomicOr;
    case nir_atomic_op_ixor: return SpvOpAtomicXor;
    case nir_atomic_op_xchg: return SpvOpAtomicExchange;
    case nir_atomic_op_cmpxchg: return SpvOpAtomicCompareExchange;
    default: refuse("atomic arithmetic on floats");
  }
}

}  // namespace

// NIR's atomics are relaxed, and have barriers beside them.
void write_atomic(Writing& writing, nir_intrinsic_instr* atomic, Id pointer, Id scope) {
  Module& module = writing.module;
  const SpvOp opcode = atomic_opcode(nir_intrinsic_atomic_op(atomic));
  if (atomic->def.bit_size == 64) module.require(SpvCapabilityInt64Atomics);
  const Id relaxed = module.number(SpvMemorySemanticsMaskNone);
  Words operands{pointer, scope, relaxed};
  if (opcode == SpvOpAtomicCompareExchange) {
    operands.insert(operands.end(), {relaxed, writing.values.get(atomic->src[2], Kind::natural)});
  }
  operands.push_back(writing.values.get(atomic->src[1], Kind::natural));
  const Id type = module.type(Kind::natural, atomic->def.bit_size);
  writing.values.scatter(&atomic->def, module.value(opcode, type, operands), Kind::natural);
}

}  // namespace trefoil::device::vulkan
