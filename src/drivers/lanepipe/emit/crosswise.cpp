// Accesses that are contiguous from row to row, while every lane is active.

#include "drivers/lanepipe/emit/address.h"
#include "drivers/lanepipe/emit/records.h"

namespace trefoil::lanepipe {

void emit_crosswise(Emitter& emitter, nir_intrinsic_instr* intrinsic, const AccessInfo& access) {
  Builder& b = emitter.b;
  const bool loads = access.kind == AccessInfo::Kind::load;
  const nir_scalar value = loads ? nir_scalar{&intrinsic->def, 0} : source(intrinsic->src[0]);
  const GangAddress address(emitter, access);
  const Records records(b, access, emitter.type_of(value), b.gang.rows);
  ValueList parts = loads ? ValueList(b.gang.parts()) : emitter.get(value).all_parts(b);
  for (unsigned column = 0; column < b.gang.columns; ++column) {
    const ValueList pointers = address.lane_pointers(column);
    ValueList rows = loads ? records.load_each(pointers) : ValueList(b.gang.rows);
    for (unsigned row = 0; row < b.gang.rows; ++row) {
      Value*& part = parts[row * b.gang.columns + column];
      part = rows[row] = b.as(loads ? rows[row] : part, records.word());
    }
    if (!loads) records.store_each(rows, pointers);
  }
  if (loads) emitter.define(value, Lanes::from_parts(b, emitter.shapes[value], parts));
}

}  // namespace trefoil::lanepipe
