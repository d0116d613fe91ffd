#include "nir/probe.h"

#include "drivers/lanepipe/emit/emitter.h"

namespace trefoil::lanepipe {

void emit_probe(Emitter& emitter, nir_intrinsic_instr* probe) {
  Builder& b = emitter.b;
  const bool rare = is_rare_probe(&probe->instr);
  // An audit looks at every result.
  const bool has_result = emitter.audit || !nir_def_is_unused(&probe->def);
  if (rare && emitter.restart) {
    b.continue_if(b.getFalse(), emitter.restart);
    if (!has_result) return;
  }

  if (!emitter.probe_lanes) {
    emitter.probe_lanes =
        b.variable(llvm::ArrayType::get(b.getInt64Ty(), sizeof(ProbeLanes) / sizeof(uint64_t)));
  }
  const auto place = [&](size_t row, size_t part) {
    return b.offset(emitter.probe_lanes, int64_t(row + part * b.gang.lanes * sizeof(uint64_t)));
  };
  const llvm::Align word(sizeof(uint64_t));
  for (size_t index = 0; index < probe_operands; ++index) {
    if (probe->src[index].ssa->bit_size != 64) continue;
    const Lanes operand = emitter.get(probe->src[index]);
    const size_t row = offsetof(ProbeLanes, operands) + index * ProbeLanes::most * sizeof(uint64_t);
    for (unsigned part = 0; part < b.gang.parts(); ++part) {
      b.CreateAlignedStore(operand.part(b, part), place(row, part), word);
    }
  }

  Value* active = emitter.mask.empty() ? b.getInt64(BITFIELD64_MASK(b.gang.items()))
                                       : b.CreateZExt(b.bits(emitter.mask), b.getInt64Ty());
  Value* entry = b.offset(emitter.base_of(Space::arguments), probe_entry_offset(&probe->instr));
  auto* type =
      llvm::FunctionType::get(b.getVoidTy(), {b.getPtrTy(), b.getPtrTy(), b.getInt64Ty()}, false);
  auto* call =
      b.CreateCall(type, b.CreateLoad(b.getPtrTy(), entry), {entry, emitter.probe_lanes, active});
  call->setDoesNotThrow();
  if (rare) call->addFnAttr(llvm::Attribute::Cold);

  if (!has_result) return;
  ValueList results;
  for (unsigned part = 0; part < b.gang.parts(); ++part) {
    results.push_back(b.CreateAlignedLoad(b.vector_type(b.getInt64Ty()),
                                          place(offsetof(ProbeLanes, results), part), word));
  }
  const nir_scalar result{&probe->def, 0};
  emitter.define(result, Lanes::from_parts(b, emitter.shapes[result], results));
}

}  // namespace trefoil::lanepipe
