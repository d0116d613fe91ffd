// Two accesses of one buffer are less than 2 GiB apart, so their distance follows from its low 32
// bits. That is why it does not matter here whether an index wraps, or how it is extended.

#include <map>

#include "device/vulkan/passes/passes.h"

namespace trefoil::device::vulkan {
namespace {

constexpr unsigned deepest_address = 10;
// What instructions hold as an offset is far less.
constexpr int64_t largest_constant = 1 << 23;

// The factor of each value, by its index and component.
using Terms = std::map<std::pair<unsigned, unsigned>, uint32_t>;

// An address modulo 2^32.
struct AddressSum {
  Terms terms;
  uint32_t constant = 0;

  void add(nir_scalar value, uint32_t factor, unsigned depth = 0);
  bool add_operation(nir_scalar value, uint32_t factor, unsigned depth);
};

bool is_small_constant(nir_scalar value) {
  return nir_scalar_is_const(value) && nir_scalar_as_int(value) > -largest_constant &&
         nir_scalar_as_int(value) < largest_constant;
}

// NOLINTNEXTLINE(misc-no-recursion): to a fixed depth.
void AddressSum::add(nir_scalar value, uint32_t factor, unsigned depth) {
  value = nir_scalar_chase_movs(value);
  if (is_small_constant(value)) {
    constant += factor * nir_scalar_as_int(value);
  } else if (depth == deepest_address || !nir_scalar_is_alu(value) ||
             !add_operation(value, factor, depth + 1)) {
    terms[{value.def->index, value.comp}] += factor;
  }
}

// NOLINTNEXTLINE(misc-no-recursion)
bool AddressSum::add_operation(nir_scalar value, uint32_t factor, unsigned depth) {
  const nir_op operation = nir_scalar_alu_op(value);
  const auto operand = [&](unsigned index) { return nir_scalar_chase_alu_src(value, index); };
  switch (operation) {
    case nir_op_i2i64:
    case nir_op_u2u64:
      if (operand(0).def->bit_size != 32) return false;
      add(operand(0), factor, depth);
      return true;
    case nir_op_iadd:
    case nir_op_isub:
      add(operand(0), factor, depth);
      add(operand(1), operation == nir_op_iadd ? factor : -factor, depth);
      return true;
    case nir_op_ishl:
      if (!nir_scalar_is_const(operand(1)) || nir_scalar_as_uint(operand(1)) >= 16) return false;
      add(operand(0), factor << nir_scalar_as_uint(operand(1)), depth);
      return true;
    case nir_op_imul:
      for (const unsigned side : {0U, 1U}) {
        if (!is_small_constant(operand(side))) continue;
        add(operand(1 - side), factor * nir_scalar_as_int(operand(side)), depth);
        return true;
      }
      return false;
    default: return false;
  }
}

}  // namespace

bool share_addresses(nir_shader* shader) {
  struct Anchor {
    nir_def* address;
    uint32_t constant;
  };
  nir_function_impl* function = nir_shader_get_entrypoint(shader);
  nir_index_ssa_defs(function);
  bool progress = false;
  nir_foreach_block(block, function) {
    std::map<Terms, Anchor> anchors;
    nir_foreach_instr(instruction, block) {
      nir_src* address = global_address(instruction);
      if (!address) continue;
      AddressSum sum;
      sum.add(nir_get_scalar(address->ssa, 0), 1);
      const Anchor& anchor =
          anchors.try_emplace(sum.terms, Anchor{address->ssa, sum.constant}).first->second;
      if (anchor.address == address->ssa) continue;
      nir_builder b = nir_builder_at(nir_before_instr(instruction));
      const int64_t distance = static_cast<int32_t>(sum.constant - anchor.constant);
      nir_src_rewrite(address, nir_iadd_imm(&b, anchor.address, distance));
      progress = true;
    }
  }
  nir_metadata_preserve(function, nir_metadata_control_flow);
  return progress;
}

}  // namespace trefoil::device::vulkan
