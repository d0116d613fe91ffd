#pragma once

// How a shader reaches C's memory. There are no types in it: an access is so many bytes, either at
// a 32-bit offset in an object, or at a 64-bit address in one of some address spaces. An object is
// a variable, whose type says only how large it is.
//
// Both are written as NIR's buffer intrinsics, which NIR's own passes take for opaque memory. The
// buffer is the variable, or the spaces as a constant. So an access that stays within its object
// works, whatever rows, members or elements it crosses.

#include <cstdint>
#include <optional>
#include <vector>

#include "compiler/nir/nir_builder.h"
#include "nir/pointer_tags.h"

namespace trefoil {

// It is at `offset` past a multiple of `multiple`, which is a power of two.
struct Alignment {
  uint32_t multiple = 1;
  uint32_t offset = 0;

  Alignment plus(uint64_t bytes) const {
    return {multiple, static_cast<uint32_t>((offset + bytes) & (multiple - 1))};
  }
  uint32_t bytes() const { return nir_combined_align(multiple, offset); }
  bool operator==(const Alignment&) const = default;
};

struct ObjectPlace {
  nir_variable* object = nullptr;
  nir_variable_mode spaces{};
  nir_def* offset = nullptr;  // With no object, the address.
  Alignment alignment;

  ObjectPlace plus(nir_builder* b, uint64_t bytes) const {
    return {object, spaces, nir_iadd_imm(b, offset, bytes), alignment.plus(bytes)};
  }
};

// A view of a load, a store or an atomic operation.
class MemoryAccess {
 public:
  static std::optional<MemoryAccess> of(nir_instr* instruction);

  nir_intrinsic_instr* instruction() const { return instruction_; }
  bool is_load() const { return instruction_->intrinsic == nir_intrinsic_load_ssbo; }
  bool is_store() const { return instruction_->intrinsic == nir_intrinsic_store_ssbo; }
  bool is_atomic() const { return !is_load() && !is_store(); }
  gl_access_qualifier flags() const { return nir_intrinsic_access(instruction_); }
  // It is neither atomic nor volatile, so it may be merged with others.
  bool is_plain() const;

  // What is stored, or else the result.
  nir_def* value() const { return is_store() ? instruction_->src[0].ssa : &instruction_->def; }
  unsigned size() const { return value()->num_components * value()->bit_size / 8; }
  ObjectPlace place() const;
  std::optional<int64_t> constant_offset() const;

  // Builds what the new place needs just before the access.
  void move_to(nir_builder* b, const ObjectPlace& place) const;
  void set_alignment(Alignment alignment) const;

 private:
  explicit MemoryAccess(nir_intrinsic_instr* instruction) : instruction_(instruction) {}

  nir_src* sources() const { return &instruction_->src[is_store() ? 1 : 0]; }

  nir_intrinsic_instr* instruction_;
};

// In the order of the code.
std::vector<MemoryAccess> accesses_of(nir_function_impl* function);

nir_def* build_load(nir_builder* b, const ObjectPlace& place, unsigned components,
                    unsigned bit_size, gl_access_qualifier flags = {});
void build_store(nir_builder* b, const ObjectPlace& place, nir_def* value,
                 gl_access_qualifier flags = {});
// `desired` is for an exchange that compares with `operand`, and else null.
nir_def* build_atomic(nir_builder* b, const ObjectPlace& place, nir_atomic_op operation,
                      nir_def* operand, nir_def* desired);

// A pointer as a plain number, which NIR's passes cannot look into. `pointer` is a variable, or a
// cast that says which address space a number points into.
nir_def* build_address(nir_builder* b, nir_deref_instr* pointer);
// The `pointer` that such an instruction was made from. Null for any other.
nir_deref_instr* addressed_by(const nir_instr* instruction);

// The access as the intrinsic that drivers know for one address space, with `address` in its terms.
// Returns the result, if it has one.
nir_def* build_flat_access(nir_builder* b, const MemoryAccess& access, nir_variable_mode space,
                           nir_def* address);

}  // namespace trefoil
