#include "drivers/lanepipe/analysis/windows.h"

#include <bit>

#include "drivers/lanepipe/analysis/objects.h"
#include "drivers/lanepipe/analysis/steps.h"
#include "drivers/lanepipe/target.h"

namespace trefoil::lanepipe {
namespace {

bool drops_low_bits(nir_scalar value) {
  const nir_op operation = operation_of(value);
  if (operation == nir_op_iand) {
    return nir_scalar_is_const(operand(value, 1)) && nir_scalar_as_int(operand(value, 1)) < 0;
  }
  return operation == nir_op_ushr || operation == nir_op_ishr || operation == nir_op_udiv ||
         operation == nir_op_idiv;
}

}  // namespace

bool reads_window(const AccessInfo& load, const Shapes& shapes) {
  const nir_instr* culprit = shapes[load.address].culprit;
  const unsigned lanes = shapes.gang().lanes;
  if (!culprit || culprit->type != nir_instr_type_alu || !host_target().masked_access ||
      lanes < 4 || load.coherent || load.space == Space::scratch || load.bytes() > 8 ||
      !std::has_single_bit(load.bytes()) || !is_in_small_object(load, shapes.variant())) {
    return false;
  }
  const nir_scalar index{const_cast<nir_def*>(&nir_instr_as_alu(culprit)->def), 0};
  if (!drops_low_bits(index) || shapes[operand(index, 0)].stride != 1) return false;
  const Step step = follow_step(load.address, true, [&](nir_scalar value) -> Step {
    if (nir_scalar_equal(value, index)) return 1;
    return shapes[value].regular && shapes[value].stride == 0 ? Step(0) : std::nullopt;
  });
  return step == load.bytes();
}

}  // namespace trefoil::lanepipe
