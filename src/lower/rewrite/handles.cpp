#include "lower/rewrite/handles.h"

#include <algorithm>

#include "nir/access.h"
#include "spirv/blocks.h"

namespace trefoil::lower {
namespace {

constexpr auto atomic_access = static_cast<gl_access_qualifier>(ACCESS_VOLATILE | ACCESS_COHERENT);

CodeFailure wrong_types() {
  return CodeFailure("an instruction for pipes, queues or events has operands of the wrong types");
}

}  // namespace

Fields Fields::plus(nir_def* bytes) const {
  return {b_, nir_iadd(b_, address_, nir_u2u64(b_, bytes)), space_};
}

nir_deref_instr* Fields::place(size_t offset, unsigned bit_size) const {
  return nir_build_deref_cast(b_, plus(offset).address_, space_, glsl_uintN_t_type(bit_size), 0);
}

nir_def* Fields::load(size_t offset, unsigned bit_size, gl_access_qualifier flags) const {
  return nir_load_deref_with_access(b_, place(offset, bit_size), flags);
}

nir_def* Fields::load_fixed(size_t offset, unsigned bit_size) const {
  return load(offset, bit_size,
              static_cast<gl_access_qualifier>(ACCESS_NON_WRITEABLE | ACCESS_CAN_REORDER));
}

nir_def* Fields::load_atomically(size_t offset, unsigned bit_size) const {
  return load(offset, bit_size, atomic_access);
}

void Fields::store(size_t offset, nir_def* value, gl_access_qualifier flags) const {
  nir_store_deref_with_access(b_, place(offset, value->bit_size), value, 1, flags);
}

void Fields::store_atomically(size_t offset, nir_def* value) const {
  store(offset, value, atomic_access);
}

nir_def* Fields::add(size_t offset, nir_def* amount) const {
  return build_atomic(b_, {nullptr, space_, plus(offset).address_, {amount->bit_size / 8U}},
                      nir_atomic_op_iadd, amount, nullptr);
}

nir_def* Fields::exchange_if(size_t offset, nir_def* expected, nir_def* desired) const {
  return build_atomic(b_, {nullptr, space_, plus(offset).address_, {desired->bit_size / 8U}},
                      nir_atomic_op_cmpxchg, expected, desired);
}

void Fields::copy_from(const Fields& source, nir_def* size) const {
  // Only a size that is seen to be constant gives a straight copy.
  const nir_scalar known = nir_scalar_resolved(size, 0);
  if (nir_scalar_is_const(known)) size = nir_imm_intN_t(b_, nir_scalar_as_uint(known), 64);
  nir_deref_instr* from = source.place(0, 8);
  nir_memcpy_deref(b_, place(0, 8), from, size);
}

Variable::Variable(nir_builder* b, nir_def* first)
    : b_(b),
      place_(local_variable(
          b, first->bit_size == 1 ? glsl_bool_type() : glsl_uintN_t_type(first->bit_size))) {
  set(first);
}

void expand_scalars(Slice& slice, Instruction instruction, Words operands, size_t count,
                    ScalarExpansion expansion) {
  const auto widened = [count, expansion = std::move(expansion)](
                           nir_builder* b, std::span<nir_def* const> given, const glsl_type* type) {
    std::vector<nir_def*> values;
    for (nir_def* value : given) {
      if (value->num_components != 1 || value->bit_size == 1) throw wrong_types();
      const nir_src source = nir_src_for_ssa(value);
      values.push_back(nir_src_is_const(source) ? nir_imm_intN_t(b, nir_src_as_uint(source), 64)
                                                : nir_u2u64(b, value));
    }
    if (values.size() != count) throw wrong_types();
    nir_def* result = expansion(b, values);
    if (result == nullptr && type == nullptr) return result;
    if (result == nullptr || type == nullptr || !glsl_type_is_scalar(type) ||
        glsl_type_is_boolean(type) != (result->bit_size == 1)) {
      throw wrong_types();
    }
    return result->bit_size == 1 ? result : nir_i2iN(b, result, glsl_get_bit_size(type));
  };
  slice.expand(instruction, operands, widened);
}

nir_variable_mode space_behind(const spirv::ModuleIndex& module, Id pointer) {
  if (module.definition(pointer).result_type() == 0 ||
      module.type_of(pointer).opcode() != SpvOpTypePointer) {
    throw wrong_types();
  }
  return mode_of(module.type_of(pointer));
}

// LLVM has handles as pointers, and so its translator casts and compares them like those.
bool rewrite_handle(Slice& slice, Instruction instruction) {
  const SpvOp opcode = instruction.opcode();
  const bool compares = opcode == SpvOpPtrEqual || opcode == SpvOpPtrNotEqual;
  if (!compares && !spirv::converts_pointer(opcode)) return false;
  const spirv::ModuleIndex& module = slice.module();
  if (!spirv::is_handle_type(module.definition(instruction[1]).opcode()) &&
      !spirv::is_handle_type(module.type_of(instruction[3]).opcode())) {
    return false;
  }
  expand_scalars(slice, instruction, instruction.from(3), compares ? 2 : 1,
                 [=](nir_builder* b, auto values) {
                   if (!compares) return values[0];
                   return (opcode == SpvOpPtrEqual ? nir_ieq : nir_ine)(b, values[0], values[1]);
                 });
  return true;
}

}  // namespace trefoil::lower
