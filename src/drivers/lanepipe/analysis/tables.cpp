#include "drivers/lanepipe/analysis/tables.h"

#include "drivers/lanepipe/analysis/objects.h"
#include "drivers/lanepipe/target.h"

namespace trefoil::lanepipe {

unsigned most_table_bytes(const AccessInfo& access, const Variant& variant) {
  const HostProcessor& target = host_target();
  if (access.components != 1 || access.bit_size > 32 || access.coherent) return 0;
  if (access.space == Space::scratch) return access.bit_size == 32 ? 4 * target.lanes() : 0;
  const bool bounded = access.space == Space::shared || argument_of(access, variant);
  if (access.kind != AccessInfo::Kind::load || !target.masked_access || !bounded) return 0;
  if (!target.mask_registers) return 128;
  return target.quick_gather && access.bit_size == 32 ? 256 : 1024;
}

bool is_aligned(nir_scalar value, unsigned bytes, unsigned depth) {
  constexpr unsigned deepest = 8;
  if (bytes <= 1) return true;
  if (nir_scalar_is_const(value)) return nir_scalar_as_uint(value) % bytes == 0;
  const auto aligned = [&](unsigned index, unsigned wanted) {
    return depth < deepest && is_aligned(operand(value, index), wanted, depth + 1);
  };
  switch (operation_of(value)) {
    case nir_op_iadd:
    case nir_op_umin: return aligned(0, bytes) && aligned(1, bytes);
    case nir_op_iand:
    case nir_op_imul: return aligned(1, bytes) || aligned(0, bytes);
    case nir_op_ishl:
      return nir_scalar_is_const(operand(value, 1)) &&
             aligned(
                 0, uint64_t{bytes} >> nir_scalar_as_uint(operand(value, 1)) % value.def->bit_size);
    case nir_op_u2u32:
    case nir_op_i2i32:
    case nir_op_u2u64:
    case nir_op_i2i64: return aligned(0, bytes);
    default: return false;
  }
}

std::optional<Table> table_of(const nir_instr* instruction, const Shapes& shapes) {
  const AccessInfo access = *access_of(instruction);
  if (shapes[access.address].regular) return std::nullopt;
  Table table{.offset = access.address};
  if (operation_of(table.offset) == nir_op_iadd) {
    const unsigned side = shapes[operand(table.offset, 0)].has(by_lane) ? 0 : 1;
    table.base = operand(table.offset, 1 - side);
    table.offset = operand(table.offset, side);
  }
  if (operation_of(table.offset) == nir_op_u2u64) table.offset = operand(table.offset, 0);
  if (operation_of(table.offset) != nir_op_umin || table.offset.def->bit_size != 32 ||
      !nir_scalar_is_const(operand(table.offset, 1)) || !is_aligned(table.offset, access.bytes()) ||
      (table.base && shapes[*table.base].has(within_gang)) ||
      (access.space != Space::scratch && shapes.gang().lanes != host_target().lanes())) {
    return std::nullopt;
  }
  const uint64_t bytes = nir_scalar_as_uint(operand(table.offset, 1)) + access.bytes();
  if (bytes > most_table_bytes(access, shapes.variant())) return std::nullopt;
  table.words = unsigned(bytes + 3) / 4;
  if (access.space != Space::scratch) return table;
  // Private memory has no margin, and a range may be wider than the array.
  if (table.base && !nir_scalar_is_const(*table.base)) return std::nullopt;
  const uint64_t start = table.base ? nir_scalar_as_uint(*table.base) : 0;
  const nir_shader* shader =
      nir_cf_node_get_function(&instruction->block->cf_node)->function->shader;
  if (start % 4 != 0 || start + bytes > shader->scratch_size) return std::nullopt;
  return table;
}

}  // namespace trefoil::lanepipe
