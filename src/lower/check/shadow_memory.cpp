#include "lower/check/shadow_memory.h"

#include <algorithm>

#include "lower/check/marks.h"
#include "lower/nir_tools.h"
#include "nir/place_objects.h"

namespace trefoil::lower {
namespace {

constexpr uint32_t longest_straight_fill = 256;  // In bytes.

uint32_t distance_of(Instrumenter& code, const nir_variable* variable) {
  return shadow_distance(code.catalog().objects[code.object_of(variable)].size);
}

void mark_unwritten(nir_builder* b, nir_variable* variable, uint32_t distance) {
  const auto fill = [&](nir_def* offset) {
    build_store(b, {variable, nir_var_function_temp, offset, {4}}, nir_imm_int(b, -1));
  };
  const auto number = [b](uint32_t value) { return nir_imm_intN_t(b, value, 32); };
  if (distance > longest_straight_fill) {
    return build_for(b, number(distance), number(2 * distance), number(4), fill);
  }
  for (uint32_t offset = distance; offset < 2 * distance; offset += 4) fill(number(offset));
}

// Calls `reach` with the place of the shadow if the access is in private memory, and returns what
// that does, or else `otherwise`.
template <typename Reach>
nir_def* in_private_memory(Instrumenter& code, const CheckedAccess& checked, nir_def* otherwise,
                           Reach reach) {
  nir_builder* b = code.builder();
  ObjectPlace place = checked.access.place();
  if ((place.spaces & nir_var_function_temp) == 0) return otherwise;
  if (place.object != nullptr) return reach(place.plus(b, distance_of(code, place.object)));
  if (checked.shadow_distance == nullptr) return otherwise;

  nir_def* address = place.offset;
  const bool is_generic = place.spaces != nir_var_function_temp;
  place.spaces = nir_var_function_temp;
  place.offset = nir_iadd(b, address, nir_u2u64(b, checked.shadow_distance));
  if (!is_generic) return reach(place);
  nir_if* branch = nir_push_if(b, nir_ieq_imm(b, nir_ushr_imm(b, address, pointer_tag_shift),
                                              private_pointer_tag >> pointer_tag_shift));
  nir_def* result = reach(place);
  nir_pop_if(b, branch);
  return result != nullptr ? nir_if_phi(b, result, otherwise) : nullptr;
}

// A probe carries a word. This calls `visit` with the site and the address of each, and with the
// range of components in it.
template <typename Visit>
void for_each_word(Instrumenter& code, const CheckedAccess& checked, CheckSite::Kind kind,
                   Visit visit) {
  const nir_def* value = checked.access.value();
  const unsigned bytes = value->bit_size / 8;
  nir_def* address = code.address_of(checked.access.place());
  for (unsigned first = 0; first < value->num_components; first += 8 / bytes) {
    const unsigned count = std::min(value->num_components - first, 8 / bytes);
    CheckSite site = checked.site(kind);
    site.bytes = count * bytes;
    visit(site, nir_iadd_imm(code.builder(), address, uint64_t{first} * bytes), first, count);
  }
}

bool may_be_local(const MemoryAccess& access) {
  return (access.place().spaces & nir_var_mem_shared) != 0;
}

}  // namespace

bool has_shadow(const MemoryAccess& access) {
  return (access.place().spaces & (nir_var_mem_shared | nir_var_function_temp)) != 0;
}

void make_private_shadows(Instrumenter& code) {
  nir_builder* b = code.builder();
  const std::unordered_set<const nir_variable*> results = library_results(b->impl);
  nir_foreach_function_temp_variable(variable, b->impl) {
    if (results.contains(variable)) continue;
    variable->data.alignment = alignment_of(variable);
    variable->type = glsl_array_type(glsl_uint8_t_type(), 2 * distance_of(code, variable), 0);
  }
  for (nir_instr* instruction : instructions_of(b->impl, nir_instr_type_deref)) {
    nir_deref_instr* pointer = nir_instr_as_deref(instruction);
    if (pointer->deref_type == nir_deref_type_var) pointer->type = pointer->var->type;
  }
  for (nir_instr* instruction : instructions_of(b->impl, nir_instr_type_intrinsic)) {
    nir_variable* variable = pinned_by(instruction);
    if (variable == nullptr || results.contains(variable)) continue;
    b->cursor = nir_before_instr(instruction);
    mark_unwritten(b, variable, distance_of(code, variable));
  }
}

nir_def* load_shadow(Instrumenter& code, const CheckedAccess& checked) {
  nir_builder* b = code.builder();
  const unsigned components = checked.access.value()->num_components;
  const unsigned bit_size = checked.access.value()->bit_size;
  nir_def* local = nir_imm_zero(b, components, bit_size);
  if (may_be_local(checked.access)) {
    code.run_in_groups();
    std::vector<nir_def*> parts;
    for_each_word(
        code, checked, CheckSite::Kind::read_shadow,
        [&](const CheckSite& site, nir_def* address, unsigned, unsigned count) {
          nir_def* word = code.probe(site, address);
          for (unsigned index = 0; index < count; ++index) {
            parts.push_back(nir_u2uN(b, nir_ushr_imm(b, word, index * bit_size), bit_size));
          }
        });
    local = nir_vec(b, parts.data(), components);
  }
  return in_private_memory(code, checked, local, [&](const ObjectPlace& place) {
    return build_load(b, place, components, bit_size);
  });
}

void store_shadow(Instrumenter& code, const CheckedAccess& checked, nir_def* bits) {
  nir_builder* b = code.builder();
  const nir_def* value = checked.access.value();
  if (may_be_local(checked.access) && bits == nullptr) {
    code.probe(checked.site(CheckSite::Kind::clear_shadow),
               code.address_of(checked.access.place()));
  } else if (may_be_local(checked.access)) {
    for_each_word(code, checked, CheckSite::Kind::write_shadow,
                  [&](const CheckSite& site, nir_def* address, unsigned first, unsigned count) {
                    nir_def* word = nir_imm_int64(b, 0);
                    for (unsigned index = 0; index < count; ++index) {
                      nir_def* part = nir_u2u64(b, nir_channel(b, bits, first + index));
                      word = nir_ior(b, word, nir_ishl_imm(b, part, index * value->bit_size));
                    }
                    code.probe(site, address, word);
                  });
  }
  if (may_be_local(checked.access)) code.run_in_groups();
  in_private_memory(code, checked, nullptr, [&](const ObjectPlace& place) -> nir_def* {
    build_store(b, place,
                bits != nullptr ? bits : nir_imm_zero(b, value->num_components, value->bit_size));
    return nullptr;
  });
}

}  // namespace trefoil::lower
