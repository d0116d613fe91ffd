// Accesses that have a quicker form while every lane is active.

#include "drivers/lanepipe/emit/address.h"
#include "drivers/lanepipe/emit/records.h"

namespace trefoil::lanepipe {

// Component n of a part is simply the nth vector of its records.
void emit_elementwise(Emitter& emitter, nir_intrinsic_instr* intrinsic, const AccessInfo& access) {
  Builder& b = emitter.b;
  const GangAddress address(emitter, access);
  const Records records(b, access, b.getIntNTy(access.bit_size), 1);
  const auto place = [&](unsigned part, unsigned component) {
    const int64_t vector = part % b.gang.columns * access.components + component;
    return b.offset(address.first(part / b.gang.columns),
                    vector * b.gang.lanes * records.word_bytes());
  };
  if (access.kind == AccessInfo::Kind::store) {
    for (unsigned part = 0; part < b.gang.parts(); ++part) {
      for (unsigned component = 0; component < access.components; ++component) {
        records.store(emitter.get(intrinsic->src[0], component).part(b, part),
                      place(part, component));
      }
    }
    return;
  }
  for (unsigned component = 0; component < access.components; ++component) {
    const nir_scalar value{&intrinsic->def, component};
    ValueList parts;
    for (unsigned part = 0; part < rows_of(address.shape(), b.gang) * b.gang.columns; ++part) {
      parts.push_back(records.load(b.vector_type(emitter.type_of(value)), place(part, component)));
    }
    emitter.define(value, Lanes::from_parts(b, emitter.shapes[value], parts));
  }
}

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
