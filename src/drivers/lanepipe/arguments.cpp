#include "drivers/lanepipe/arguments.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <span>

#include "drivers/lanepipe/instructions.h"
#include "drivers/lanepipe/passes/rewrite.h"
#include "util/concat.h"

namespace trefoil::lanepipe {
namespace {

// By offset, their sizes.
using Found = std::map<uint32_t, uint32_t>;

std::optional<uint32_t> offset_of(const nir_instr* instruction) {
  const auto load = access_of(instruction);
  if (!load || load->space != Space::arguments || load->components != 1 ||
      !nir_scalar_is_const(load->address)) {
    return std::nullopt;
  }
  return uint32_t(nir_scalar_as_uint(load->address));
}

void find_arguments(nir_scalar value, Found& found, unsigned depth = 0) {
  constexpr unsigned deepest = 4;
  if (const auto offset = offset_of(value.def->parent_instr)) {
    found[*offset] = value.def->bit_size / 8;
  } else if (nir_scalar_is_alu(value) && depth < deepest &&
             nir_alu_type_get_base_type(nir_op_infos[operation_of(value)].input_types[0]) !=
                 nir_type_float) {
    for_each_operand(value.def->parent_instr,
                     [&](nir_scalar used) { find_arguments(used, found, depth + 1); });
  }
}

}  // namespace

FixedArguments FixedArguments::worth_fixing(nir_shader* shader) {
  nir_function_impl* function = nir_shader_get_entrypoint(shader);
  Found found;
  bool estimates = false;
  nir_foreach_block(block, function) {
    nir_foreach_instr(instruction, block) {
      if (instruction->type != nir_instr_type_alu) continue;
      const nir_op operation = nir_instr_as_alu(instruction)->op;
      estimates |= operation == nir_op_frsq;
      if (operation != nir_op_imul && !is_division(operation)) continue;
      const nir_scalar value{nir_instr_def(instruction), 0};
      if (!nir_scalar_is_const(operand(value, 1))) find_arguments(value, found);
    }
    nir_if* branch = nir_block_get_following_if(block);
    if (branch && jumps_out(&branch->cf_node)) find_arguments(source(branch->condition), found);
  }
  // On a constant, NIR would work out exactly what the processor only estimates.
  if (estimates) return {};
  FixedArguments result;
  for (const auto& [offset, bytes] : found) {
    if (result.count_ < result.all_.size()) result.all_.at(result.count_++) = {offset, bytes};
  }
  return result;
}

uint64_t FixedArguments::Fixed::read(const std::byte* block) const {
  uint64_t own = 0;
  std::memcpy(&own, block + offset, bytes);
  return own;
}

bool FixedArguments::match(const std::byte* block) const {
  return std::ranges::all_of(std::span(all_).first(count_),
                             [&](const Fixed& each) { return each.read(block) == each.value; });
}

void FixedArguments::take_values(const std::byte* block) {
  for (Fixed& each : std::span(all_).first(count_)) each.value = each.read(block);
}

void FixedArguments::drop_those_that_differ(const std::byte* block) {
  const auto differs = [&](const Fixed& each) { return each.read(block) != each.value; };
  count_ = std::remove_if(all_.begin(), all_.begin() + count_, differs) - all_.begin();
}

bool FixedArguments::substitute(nir_shader* shader) const {
  return replace_values(shader, [&](nir_builder* b, nir_instr* instruction) -> nir_def* {
    for (const Fixed& each : std::span(all_).first(count_)) {
      if (offset_of(instruction) == each.offset && access_of(instruction)->bytes() == each.bytes) {
        return nir_imm_intN_t(b, each.value, 8 * each.bytes);
      }
    }
    return nullptr;
  });
}

std::string FixedArguments::text() const {
  std::string text;
  for (const Fixed& each : std::span(all_).first(count_)) {
    text += concat(" argument ", each.offset, '=', each.value);
  }
  return text;
}

}  // namespace trefoil::lanepipe
