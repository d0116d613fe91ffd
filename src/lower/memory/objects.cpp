#include <algorithm>
#include <array>
#include <cstring>

#include "lower/memory/memory.h"

namespace trefoil::lower {
namespace {

// `start` is where the constant begins within `bytes`, and may be before them.
void read(const nir_constant* constant, const glsl_type* type, int64_t start,
          std::span<std::byte> bytes) {
  const int64_t size = glsl_get_cl_size(type);
  const auto end = std::ssize(bytes);
  if (start >= end || start + size <= 0 || size == 0) return;
  if (constant == nullptr || constant->is_null_constant) {
    std::fill(bytes.begin() + std::max<int64_t>(start, 0),
              bytes.begin() + std::min(start + size, end), std::byte{});
  } else if (glsl_type_is_array(type)) {
    const int64_t stride = size / glsl_get_length(type);
    for (int64_t index = std::max<int64_t>(-start, 0) / stride;
         index < glsl_get_length(type) && start + index * stride < end; ++index) {
      read(constant->elements[index], glsl_get_array_element(type), start + index * stride, bytes);
    }
  } else if (glsl_type_is_struct(type)) {
    const std::vector<uint32_t> offsets = member_offsets(type);
    for (unsigned index = 0; index < offsets.size(); ++index) {
      read(constant->elements[index], glsl_get_struct_field(type, index), start + offsets[index],
           bytes);
    }
  } else {
    const unsigned bit_size = glsl_get_bit_size(type);
    const int64_t step = element_bytes(bit_size);
    for (int64_t at = std::max<int64_t>(-start, 0);
         at < step * glsl_get_vector_elements(type) && start + at < end; ++at) {
      const uint64_t element = nir_const_value_as_uint(constant->values[at / step], bit_size);
      bytes[start + at] = static_cast<std::byte>(element >> (at % step * 8));
    }
  }
}

}  // namespace

std::unordered_set<const nir_variable*> escaping_objects(nir_function_impl* function) {
  std::unordered_set<const nir_variable*> escaping;
  for (nir_instr* instruction : instructions_of(function, nir_instr_type_deref)) {
    nir_deref_instr* object = nir_instr_as_deref(instruction);
    if (object->deref_type != nir_deref_type_var) continue;
    nir_foreach_use(use, &object->def) {
      if (!MemoryAccess::of(nir_src_parent_instr(use))) escaping.insert(object->var);
    }
  }
  return escaping;
}

std::vector<uint32_t> member_offsets(const glsl_type* type) {
  std::vector<uint32_t> offsets(glsl_get_length(type));
  uint32_t end = 0;
  for (unsigned index = 0; index < offsets.size(); ++index) {
    const glsl_type* member = glsl_get_struct_field(type, index);
    offsets[index] = type->packed ? end : align(end, glsl_get_cl_alignment(member));
    end = offsets[index] + glsl_get_cl_size(member);
  }
  return offsets;
}

void read_constant(const nir_variable* object, uint64_t offset, std::span<std::byte> bytes) {
  read(object->constant_initializer, object->type, -static_cast<int64_t>(offset), bytes);
}

nir_def* extract_bytes(nir_builder* b, std::span<nir_def*> parts, uint64_t first,
                       unsigned components, unsigned bit_size) {
  if (parts.size() == 1 && parts[0]->bit_size == bit_size && first * 8 % bit_size == 0) {
    return nir_channels(b, parts[0], BITFIELD_RANGE(first * 8 / bit_size, components));
  }
  return nir_extract_bits(b, parts.data(), parts.size(), first * 8, components, bit_size);
}

bool fold_constant_loads(nir_shader* shader) {
  return rewrite_intrinsics(shader, [](nir_builder* b, nir_intrinsic_instr* load) noexcept {
    const auto access = MemoryAccess::of(&load->instr);
    if (!access || !access->is_load()) return false;
    const ObjectPlace place = access->place();
    const std::optional<int64_t> offset = access->constant_offset();
    if (place.object == nullptr || place.spaces != nir_var_mem_constant || !offset) return false;
    // TREFOIL_CHECK has yet to see one that overruns.
    if (*offset < 0 || *offset + access->size() > size_of(place.object)) return false;

    std::array<std::byte, NIR_MAX_VEC_COMPONENTS * sizeof(uint64_t)> bytes{};
    read_constant(place.object, *offset, std::span(bytes).first(access->size()));
    const unsigned bit_size = load->def.bit_size;
    const size_t step = bit_size / 8;
    std::array<nir_const_value, NIR_MAX_VEC_COMPONENTS> values{};
    for (unsigned index = 0; index < load->num_components; ++index) {
      std::memcpy(&values[index], &bytes[index * step], step);
    }
    nir_def_replace(&load->def, nir_build_imm(b, load->num_components, bit_size, values.data()));
    return true;
  });
}

}  // namespace trefoil::lower
