#include "device/vulkan/values.h"

namespace trefoil::device::vulkan {

Kind kind_of(nir_alu_type type) {
  switch (nir_alu_type_get_base_type(type)) {
    case nir_type_bool: return Kind::boolean;
    case nir_type_int: return Kind::integer;
    case nir_type_float: return Kind::real;
    default: return Kind::natural;
  }
}

Id Values::get(nir_scalar value, Kind kind) {
  value = nir_scalar_chase_movs(value);
  const unsigned bit_size = value.def->bit_size;
  if (nir_scalar_is_const(value))
    return module_.constant(kind, bit_size, nir_scalar_as_uint(value));
  if (nir_scalar_is_undef(value)) return module_.constant(kind, bit_size, 0);
  const Component& known = components_.at(value.def->index).at(value.comp);
  if (known.kind == kind || bit_size == 1) return known.id;
  return module_.value(SpvOpBitcast, module_.type(kind, bit_size), {known.id});
}

Id Values::gather(nir_def* value, Kind kind, unsigned components) {
  Words parts;
  for (unsigned index = 0; index < components; ++index) parts.push_back(get({value, index}, kind));
  if (components == 1) return parts[0];
  return module_.value(SpvOpCompositeConstruct, module_.type(kind, value->bit_size, components),
                       parts);
}

std::optional<Kind> Values::kind(nir_scalar value) const {
  value = nir_scalar_chase_movs(value);
  const std::vector<Component>& known = components_.at(value.def->index);
  if (known.empty()) return std::nullopt;
  return known.at(value.comp).kind;
}

void Values::set(nir_scalar value, Id id, Kind kind) {
  std::vector<Component>& known = components_.at(value.def->index);
  known.resize(value.def->num_components);
  known[value.comp] = {id, kind};
}

void Values::scatter(nir_def* value, Id id, Kind kind, unsigned components) {
  if (components == 1) return set({value, 0}, id, kind);
  const Id type = module_.type(kind, value->bit_size);
  for (unsigned index = 0; index < value->num_components; ++index) {
    set({value, index}, module_.value(SpvOpCompositeExtract, type, {id, index}), kind);
  }
}

}  // namespace trefoil::device::vulkan
