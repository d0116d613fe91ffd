// A copy moves every byte, since padding may belong to another member of a union.

#include <algorithm>
#include <bit>

#include "lower/memory/memory.h"

namespace trefoil::lower {
namespace {

constexpr uint32_t word = 4;
constexpr uint32_t most_components = 4;

uint32_t widest_element(const MemoryCopy& copy, uint32_t offset) {
  return std::min(
      {copy.to.alignment.plus(offset).bytes(), copy.from.alignment.plus(offset).bytes(), word});
}

class StraightCopy {
 public:
  StraightCopy(nir_builder* b, const MemoryCopy& copy, uint32_t size)
      : b_(b), copy_(copy), size_(size) {}

  void build(const glsl_type* like) {
    const uint32_t stride = glsl_get_cl_size(like);
    for (uint32_t start = 0; stride != 0 && start < size_; start += stride) follow(like, start);
    move_untyped(size_);
    for (const auto& [offset, value] : postponed_) store(offset, value);
  }

 private:
  void store(uint32_t offset, nir_def* value) {
    build_store(b_, copy_.to.plus(b_, offset), value, copy_.to_flags);
  }

  void move(uint32_t offset, unsigned components, unsigned bit_size) {
    nir_def* value =
        build_load(b_, copy_.from.plus(b_, offset), components, bit_size, copy_.from_flags);
    if ((copy_.to_flags & copied_access) == 0) return store(offset, value);
    postponed_.emplace_back(offset, value);
  }

  void follow(const glsl_type* type, uint32_t start) {
    if (glsl_type_is_array(type)) {
      const glsl_type* element = glsl_get_array_element(type);
      const uint32_t stride = glsl_get_cl_size(element);
      for (uint32_t index = 0;
           stride != 0 && index < glsl_get_length(type) && start + index * stride < size_;
           ++index) {
        follow(element, start + index * stride);
      }
    } else if (glsl_type_is_struct(type)) {
      const std::vector<uint32_t> offsets = member_offsets(type);
      for (unsigned index = 0; index < offsets.size() && start + offsets[index] < size_; ++index) {
        follow(glsl_get_struct_field(type, index), start + offsets[index]);
      }
    } else if (const uint32_t size = glsl_get_cl_size(type); size > 1 && start + size <= size_) {
      move_untyped(start);
      const unsigned step = element_bytes(glsl_get_bit_size(type));
      move(start, size / step, step * 8);
      moved_ = start + size;
    }
  }

  // Padding, and single bytes, which move faster together.
  void move_untyped(uint32_t end) {
    while (moved_ < end) {
      const uint32_t left = std::bit_floor(end - moved_);
      const uint32_t step = std::min(widest_element(copy_, moved_), left);
      // A narrow element may be all that stands before the next word.
      const bool may_widen = step < widest_element(copy_, moved_ + step);
      const uint32_t count = may_widen ? 1 : std::min(left / step, most_components);
      move(moved_, count, step * 8);
      moved_ += count * step;
    }
  }

  nir_builder* b_;
  const MemoryCopy& copy_;
  uint32_t size_;
  uint32_t moved_ = 0;
  std::vector<std::pair<uint32_t, nir_def*>> postponed_;
};

ObjectPlace advance(nir_builder* b, ObjectPlace place, nir_def* bytes, uint32_t step) {
  place.offset = nir_iadd(b, place.offset, nir_u2uN(b, bytes, place.offset->bit_size));
  place.alignment = {std::min(place.alignment.bytes(), step)};
  return place;
}

// A long copy names an object only if it starts where that does.
nir_deref_instr* as_operand(nir_builder* b, const ObjectPlace& place) {
  nir_def* address = place.offset;
  if (place.object != nullptr) {
    nir_deref_instr* object = nir_build_deref_var(b, place.object);
    const nir_src offset = nir_src_for_ssa(place.offset);
    if (nir_src_is_const(offset) && nir_src_as_uint(offset) == 0) return object;
    address = nir_iadd(b, build_address(b, object), nir_i2i64(b, place.offset));
  }
  return nir_build_deref_cast_with_alignment(b, address, place.spaces, glsl_uint8_t_type(), 1,
                                             place.alignment.multiple, place.alignment.offset);
}

ObjectPlace as_place(nir_builder* b, const nir_deref_instr* operand) {
  if (operand->deref_type == nir_deref_type_var) {
    return {operand->var, operand->modes, nir_imm_int(b, 0), {alignment_of(operand->var)}};
  }
  return {nullptr,
          operand->modes,
          operand->parent.ssa,
          {operand->cast.align_mul, operand->cast.align_offset}};
}

}  // namespace

void build_straight_copy(nir_builder* b, const MemoryCopy& copy, uint32_t size,
                         const glsl_type* like) {
  StraightCopy(b, copy, size).build(like);
}

void build_copy_loop(nir_builder* b, const MemoryCopy& copy, nir_def* size) {
  const uint32_t element = widest_element(copy, 0);
  const nir_scalar known = nir_get_scalar(size, 0);
  const unsigned bits =
      nir_scalar_is_const(known) && nir_scalar_as_uint(known) <= INT32_MAX ? 32 : 64;
  size = nir_u2uN(b, size, bits);
  const auto loop = [&](nir_def* first, nir_def* end, unsigned components, uint32_t bytes) {
    build_for(b, first, end, nir_imm_intN_t(b, uint64_t{components} * bytes, bits),
              [&](nir_def* done) {
                const ObjectPlace to = advance(b, copy.to, done, components * bytes);
                const ObjectPlace from = advance(b, copy.from, done, components * bytes);
                build_store(b, to, build_load(b, from, components, bytes * 8, copy.from_flags),
                            copy.to_flags);
              });
  };
  nir_def* most = nir_iand_imm(b, size, ~uint64_t{most_components * element - 1});
  loop(nir_imm_intN_t(b, 0, bits), most, most_components, element);
  loop(most, size, 1, 1);
}

void build_long_copy(nir_builder* b, const MemoryCopy& copy, nir_def* size) {
  nir_deref_instr* to = as_operand(b, copy.to);
  nir_memcpy_deref_with_access(b, to, as_operand(b, copy.from), size, copy.to_flags,
                               copy.from_flags);
}

std::optional<MemoryCopy> as_long_copy(nir_builder* b, nir_instr* instruction) {
  if (instruction->type != nir_instr_type_intrinsic) return std::nullopt;
  const nir_intrinsic_instr* copy = nir_instr_as_intrinsic(instruction);
  if (copy->intrinsic != nir_intrinsic_memcpy_deref) return std::nullopt;
  b->cursor = nir_before_instr(instruction);
  return MemoryCopy{as_place(b, nir_src_as_deref(copy->src[0])),
                    as_place(b, nir_src_as_deref(copy->src[1])), nir_intrinsic_dst_access(copy),
                    nir_intrinsic_src_access(copy)};
}

bool expand_long_copies(nir_shader* shader) {
  const bool progress = rewrite_functions(shader, nir_metadata_none, [](auto* function) {
    nir_builder b = nir_builder_create(function);
    bool changed = false;
    for (nir_instr* instruction : instructions_of(function, nir_instr_type_intrinsic)) {
      const std::optional<MemoryCopy> copy = as_long_copy(&b, instruction);
      if (!copy) continue;
      build_copy_loop(&b, *copy, nir_instr_as_intrinsic(instruction)->src[2].ssa);
      nir_instr_remove(instruction);
      changed = true;
    }
    return changed;
  });
  return progress && lower_to_bytes(shader);
}

}  // namespace trefoil::lower
