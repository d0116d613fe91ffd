#include "nir/access.h"

namespace trefoil {
namespace {

// It returns its source, and nothing else makes it in a kernel.
constexpr nir_intrinsic_op address_intrinsic = nir_intrinsic_deref_texture_src;

nir_def* buffer_of(nir_builder* b, const ObjectPlace& place) {
  return place.object != nullptr ? &nir_build_deref_var(b, place.object)->def
                                 : nir_imm_int(b, static_cast<int>(place.spaces));
}

// This lets NIR merge loads of memory that never changes.
gl_access_qualifier flags_at(const ObjectPlace& place, gl_access_qualifier flags) {
  if ((place.spaces & ~(nir_var_mem_constant | nir_var_uniform)) != 0) return flags;
  return static_cast<gl_access_qualifier>(ACCESS_CAN_REORDER | ACCESS_NON_WRITEABLE);
}

nir_def* flat_load(nir_builder* b, nir_variable_mode space, nir_def* address, unsigned components,
                   unsigned bit_size, Alignment alignment, gl_access_qualifier flags) {
  const auto [multiple, offset] = alignment;
  switch (space) {
    case nir_var_function_temp:
      return _nir_build_load_scratch(b, components, bit_size, address,
                                     {.align_mul = multiple, .align_offset = offset});
    case nir_var_mem_shared:
      return _nir_build_load_shared(b, components, bit_size, address,
                                    {.align_mul = multiple, .align_offset = offset});
    case nir_var_mem_constant:
      return _nir_build_load_global_constant(
          b, components, bit_size, address,
          {.access = flags, .align_mul = multiple, .align_offset = offset});
    default:
      return _nir_build_load_global(
          b, components, bit_size, address,
          {.access = flags, .align_mul = multiple, .align_offset = offset});
  }
}

void flat_store(nir_builder* b, nir_variable_mode space, nir_def* address, nir_def* value,
                unsigned mask, Alignment alignment, gl_access_qualifier flags) {
  const auto [multiple, offset] = alignment;
  if (space == nir_var_function_temp) {
    _nir_build_store_scratch(b, value, address,
                             {.align_mul = multiple, .align_offset = offset, .write_mask = mask});
  } else if (space == nir_var_mem_shared) {
    _nir_build_store_shared(b, value, address,
                            {.write_mask = mask, .align_mul = multiple, .align_offset = offset});
  } else {
    _nir_build_store_global(
        b, value, address,
        {.write_mask = mask, .access = flags, .align_mul = multiple, .align_offset = offset});
  }
}

// No other work-item can see private memory, so plain arithmetic is atomic there.
nir_def* private_atomic(nir_builder* b, const MemoryAccess& access, nir_def* address) {
  const nir_intrinsic_instr* atomic = access.instruction();
  const Alignment alignment = access.place().alignment;
  nir_def* old =
      flat_load(b, nir_var_function_temp, address, 1, atomic->def.bit_size, alignment, {});
  nir_def* value = atomic->src[2].ssa;
  if (atomic->intrinsic == nir_intrinsic_ssbo_atomic_swap) {
    value = nir_bcsel(b, nir_ieq(b, old, value), atomic->src[3].ssa, old);
  } else if (nir_intrinsic_atomic_op(atomic) != nir_atomic_op_xchg) {
    value = nir_build_alu2(b, nir_atomic_op_to_alu(nir_intrinsic_atomic_op(atomic)), old, value);
  }
  flat_store(b, nir_var_function_temp, address, value, 1, alignment, {});
  return old;
}

nir_def* flat_atomic(nir_builder* b, const MemoryAccess& access, nir_variable_mode space,
                     nir_def* address) {
  if (space == nir_var_function_temp) return private_atomic(b, access, address);
  const nir_intrinsic_instr* atomic = access.instruction();
  const nir_atomic_op operation = nir_intrinsic_atomic_op(atomic);
  const unsigned bit_size = atomic->def.bit_size;
  nir_def* operand = atomic->src[2].ssa;
  if (atomic->intrinsic == nir_intrinsic_ssbo_atomic) {
    return space == nir_var_mem_shared
               ? _nir_build_shared_atomic(b, bit_size, address, operand, {.atomic_op = operation})
               : _nir_build_global_atomic(b, bit_size, address, operand, {.atomic_op = operation});
  }
  nir_def* desired = atomic->src[3].ssa;
  return space == nir_var_mem_shared
             ? _nir_build_shared_atomic_swap(b, bit_size, address, operand, desired,
                                             {.atomic_op = operation})
             : _nir_build_global_atomic_swap(b, bit_size, address, operand, desired,
                                             {.atomic_op = operation});
}

}  // namespace

std::optional<MemoryAccess> MemoryAccess::of(nir_instr* instruction) {
  if (instruction->type != nir_instr_type_intrinsic) return std::nullopt;
  nir_intrinsic_instr* intrinsic = nir_instr_as_intrinsic(instruction);
  switch (intrinsic->intrinsic) {
    case nir_intrinsic_load_ssbo:
    case nir_intrinsic_store_ssbo:
    case nir_intrinsic_ssbo_atomic:
    case nir_intrinsic_ssbo_atomic_swap: return MemoryAccess(intrinsic);
    default: return std::nullopt;
  }
}

bool MemoryAccess::is_plain() const {
  return !is_atomic() && (flags() & (ACCESS_VOLATILE | ACCESS_COHERENT)) == 0;
}

ObjectPlace MemoryAccess::place() const {
  ObjectPlace found{.offset = sources()[1].ssa};
  found.alignment = is_atomic() ? Alignment{size()}
                                : Alignment{nir_intrinsic_align_mul(instruction_),
                                            nir_intrinsic_align_offset(instruction_)};
  if (const nir_deref_instr* object = nir_src_as_deref(sources()[0])) {
    found.object = object->var;
    found.spaces = object->modes;
  } else {
    found.spaces = static_cast<nir_variable_mode>(nir_src_as_uint(sources()[0]));
  }
  return found;
}

std::optional<int64_t> MemoryAccess::constant_offset() const {
  if (!nir_src_is_const(sources()[1])) return std::nullopt;
  return nir_src_as_int(sources()[1]);
}

void MemoryAccess::move_to(nir_builder* b, const ObjectPlace& place) const {
  b->cursor = nir_before_instr(&instruction_->instr);
  nir_src_rewrite(&sources()[0], buffer_of(b, place));
  nir_src_rewrite(&sources()[1], place.offset);
  if (is_load()) nir_intrinsic_set_access(instruction_, flags_at(place, flags()));
  set_alignment(place.alignment);
}

void MemoryAccess::set_alignment(Alignment alignment) const {
  if (!is_atomic()) nir_intrinsic_set_align(instruction_, alignment.multiple, alignment.offset);
}

std::vector<MemoryAccess> accesses_of(nir_function_impl* function) {
  std::vector<MemoryAccess> found;
  nir_foreach_block(block, function) {
    nir_foreach_instr(instruction, block) {
      if (const auto access = MemoryAccess::of(instruction)) found.push_back(*access);
    }
  }
  return found;
}

nir_def* build_load(nir_builder* b, const ObjectPlace& place, unsigned components,
                    unsigned bit_size, gl_access_qualifier flags) {
  return _nir_build_load_ssbo(b, components, bit_size, buffer_of(b, place), place.offset,
                              {.access = flags_at(place, flags),
                               .align_mul = place.alignment.multiple,
                               .align_offset = place.alignment.offset});
}

void build_store(nir_builder* b, const ObjectPlace& place, nir_def* value,
                 gl_access_qualifier flags) {
  _nir_build_store_ssbo(b, value, buffer_of(b, place), place.offset,
                        {.access = flags,
                         .align_mul = place.alignment.multiple,
                         .align_offset = place.alignment.offset});
}

nir_def* build_atomic(nir_builder* b, const ObjectPlace& place, nir_atomic_op operation,
                      nir_def* operand, nir_def* desired) {
  nir_def* buffer = buffer_of(b, place);
  if (desired == nullptr) {
    return _nir_build_ssbo_atomic(b, operand->bit_size, buffer, place.offset, operand,
                                  {.atomic_op = operation});
  }
  return _nir_build_ssbo_atomic_swap(b, operand->bit_size, buffer, place.offset, operand, desired,
                                     {.atomic_op = operation});
}

nir_def* build_address(nir_builder* b, nir_deref_instr* pointer) {
  nir_intrinsic_instr* address = nir_intrinsic_instr_create(b->shader, address_intrinsic);
  address->src[0] = nir_src_for_ssa(&pointer->def);
  nir_def_init(&address->instr, &address->def, 1, 64);
  nir_builder_instr_insert(b, &address->instr);
  return &address->def;
}

nir_deref_instr* addressed_by(const nir_instr* instruction) {
  if (instruction->type != nir_instr_type_intrinsic) return nullptr;
  const nir_intrinsic_instr* address = nir_instr_as_intrinsic(instruction);
  return address->intrinsic == address_intrinsic ? nir_src_as_deref(address->src[0]) : nullptr;
}

nir_def* build_flat_access(nir_builder* b, const MemoryAccess& access, nir_variable_mode space,
                           nir_def* address) {
  if (access.is_atomic()) return flat_atomic(b, access, space, address);
  const Alignment alignment = access.place().alignment;
  nir_def* value = access.value();
  if (access.is_load()) {
    return flat_load(b, space, address, value->num_components, value->bit_size, alignment,
                     access.flags());
  }
  flat_store(b, space, address, value, nir_intrinsic_write_mask(access.instruction()), alignment,
             access.flags());
  return nullptr;
}

}  // namespace trefoil
