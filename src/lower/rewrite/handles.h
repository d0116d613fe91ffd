#pragma once

// What the rewrites of pipes and of device-side enqueue share.

#include "lower/rewrite/rewrites.h"

namespace trefoil::lower {

// Something in memory that the runtime or other work-items also use.
class Fields {
 public:
  Fields(nir_builder* b, nir_def* address, nir_variable_mode space = nir_var_mem_global)
      : b_(b), address_(address), space_(space) {}

  nir_def* address() const { return address_; }
  Fields plus(nir_def* bytes) const;
  Fields plus(size_t bytes) const { return {b_, nir_iadd_imm(b_, address_, bytes), space_}; }

  nir_def* load(size_t offset, unsigned bit_size, gl_access_qualifier flags = {}) const;
  // For what no kernel changes.
  nir_def* load_fixed(size_t offset, unsigned bit_size) const;
  nir_def* load_atomically(size_t offset, unsigned bit_size) const;
  void store(size_t offset, nir_def* value, gl_access_qualifier flags = {}) const;
  void store_atomically(size_t offset, nir_def* value) const;
  // Both give the old value.
  nir_def* add(size_t offset, nir_def* amount) const;
  nir_def* exchange_if(size_t offset, nir_def* expected, nir_def* desired) const;
  void copy_from(const Fields& source, nir_def* size) const;

 private:
  nir_deref_instr* place(size_t offset, unsigned bit_size) const;

  nir_builder* b_;
  nir_def* address_;
  nir_variable_mode space_;
};

// A value that branches and loops may set.
class Variable {
 public:
  Variable(nir_builder* b, nir_def* first);

  nir_def* get() const { return nir_load_deref(b_, place_); }
  void set(nir_def* value) const { nir_store_deref(b_, place_, value, 1); }

 private:
  nir_builder* b_;
  nir_deref_instr* place_;
};

template <typename Body>
void build_if(nir_builder* b, nir_def* condition, Body body) {
  nir_if* branch = nir_push_if(b, condition);
  body();
  nir_pop_if(b, branch);
}

// Gets every operand as 64 bits, and may give a result of any width.
using ScalarExpansion = std::function<nir_def*(nir_builder* b, std::span<nir_def* const> operands)>;

// Slice::expand() for numbers, pointers and handles, of which there must be `count` once structs
// are taken apart. The validator does not look at these instructions.
void expand_scalars(Slice& slice, Instruction instruction, Words operands, size_t count,
                    ScalarExpansion expansion);

// Of a value that must be a pointer.
nir_variable_mode space_behind(const spirv::ModuleIndex& module, Id pointer);

}  // namespace trefoil::lower
