#include "lower/rewrite/ranges.h"

#include <algorithm>

#include "lower/rewrite/enqueue_tables.h"
#include "spirv/blocks.h"
#include "spirv/notes.h"

namespace trefoil::lower {
namespace {

using Operands = std::span<nir_def* const>;

// The dimensions, and three each of offsets, global sizes and local sizes.
constexpr size_t range_values = 10;

// The operands are the global size, the local size and the offset, as numbers or as arrays.
void rewrite_making(Slice& slice, Instruction instruction) {
  const spirv::ModuleIndex& module = slice.module();
  const Instruction range = module.definition(instruction[1]);
  const Instruction given = module.type_of(instruction[3]);
  const bool is_array = given.opcode() == SpvOpTypeArray;
  const uint32_t dimensions = is_array ? module.integer_constant(given[3]).value_or(0) : 1;
  const auto is_given = [&](Id operand) { return module.type_of(operand).result() == given[1]; };
  if (range.opcode() != SpvOpTypeStruct || range.size() != 6 ||
      module.definition(range[3]).opcode() != SpvOpTypeArray ||
      (is_array ? module.definition(given[2]) : given).opcode() != SpvOpTypeInt ||
      !std::ranges::all_of(instruction.from(4), is_given)) {
    throw CodeFailure("OpBuildNDRange has operands or a result of the wrong types");
  }
  const auto value = [&](SpvOp opcode, Id type, std::vector<uint32_t> operands) {
    operands.insert(operands.begin(), {type, slice.new_id()});
    slice.emit(opcode, operands);
    return operands[1];
  };
  const Id size_type = module.definition(range[3])[2];
  const auto triple = [&](Id operand) {
    std::vector<Id> parts(3, value(SpvOpUConvert, size_type, {slice.constant(0)}));
    for (uint32_t axis = 0; axis < std::min(dimensions, 3U); ++axis) {
      const Id part = is_array ? value(SpvOpCompositeExtract, given[2], {operand, axis}) : operand;
      parts[axis] = value(SpvOpUConvert, size_type, {part});
    }
    return value(SpvOpCompositeConstruct, range[3], parts);
  };
  slice.emit(SpvOpCompositeConstruct,
             std::array{instruction[1], instruction[2], slice.constant(dimensions),
                        triple(instruction[5]), triple(instruction[3]), triple(instruction[4])});
}

nir_def* divide_up(nir_builder* b, nir_def* items, nir_def* size) {
  return nir_udiv(b, nir_iadd_imm(b, nir_iadd(b, items, size), -1), size);
}

// With no local size, the answer is for the largest group that the range could get.
nir_def* sub_groups_in(nir_builder* b, const DeviceRange& range, nir_def* largest, nir_def* size) {
  nir_def* at_most = nir_umin(b, DeviceRange::volume(b, range.global), largest);
  return divide_up(b, nir_bcsel(b, range.has_local, DeviceRange::volume(b, range.local), at_most),
                   size);
}

void rewrite_query(Slice& slice, Instruction instruction) {
  const SpvOp opcode = instruction.opcode();
  const uint32_t block = block_number(slice.module(), instruction);
  std::optional<RangeOperand> range;
  if (opcode == SpvOpGetKernelNDrangeSubGroupCount) range.emplace(slice.module(), instruction[3]);
  const bool has_operand = range || opcode == SpvOpGetKernelLocalSizeForSubgroupCount;
  const Words operands = instruction.from(3).first(has_operand ? 1 : 0);
  const auto answer = [=](nir_builder* b, Operands values) {
    const EnqueueTables tables(b);
    nir_def* largest = tables.fact(block, offsetof(BlockFacts, largest_group));
    nir_def* size = tables.fact(block, offsetof(BlockFacts, sub_group_size));
    if (range) return sub_groups_in(b, range->read(b, values), largest, size);
    switch (opcode) {
      case SpvOpGetKernelWorkGroupSize: return largest;
      case SpvOpGetKernelMaxNumSubgroups: return divide_up(b, largest, size);
      case SpvOpGetKernelLocalSizeForSubgroupCount: {
        nir_def* items = nir_imul(b, values[0], size);
        return nir_bcsel(b, nir_uge(b, largest, items), items, nir_imm_int64(b, 0));
      }
      default: return size;
    }
  };
  expand_scalars(slice, instruction, operands, range ? range->count() : operands.size(), answer);
}

}  // namespace

nir_def* DeviceRange::volume(nir_builder* b, const std::array<nir_def*, 3>& size) {
  nir_def* product = nir_imm_int64(b, 1);
  for (nir_def* side : size) {
    product = nir_imul(b, product, nir_umin(b, side, nir_imm_int64(b, 1 << 20)));
  }
  return product;
}

RangeOperand::RangeOperand(const spirv::ModuleIndex& module, Id operand) {
  if (module.type_of(operand).opcode() != SpvOpTypeStruct) space_ = space_behind(module, operand);
}

size_t RangeOperand::count() const { return space_ ? 1 : range_values; }

DeviceRange RangeOperand::read(nir_builder* b, Operands operands) const {
  const auto value = [&](size_t index) {
    if (!space_) return operands.last(range_values)[index];
    return nir_u2u64(b, Fields(b, operands.back(), *space_).load(index * 8, index == 0 ? 32 : 64));
  };
  DeviceRange range{.dimensions = value(0), .has_local = nir_imm_false(b)};
  for (size_t axis = 0; axis < 3; ++axis) {
    nir_def* used = nir_ugt_imm(b, range.dimensions, axis);
    range.offset[axis] = nir_bcsel(b, used, value(1 + axis), nir_imm_int64(b, 0));
    range.global[axis] = nir_bcsel(b, used, value(4 + axis), nir_imm_int64(b, 1));
    range.local[axis] = nir_bcsel(b, used, value(7 + axis), nir_imm_int64(b, 1));
    range.has_local =
        nir_ior(b, range.has_local, nir_iand(b, used, nir_ine_imm(b, range.local[axis], 0)));
  }
  return range;
}

uint32_t block_number(const spirv::ModuleIndex& module, Instruction instruction) {
  const Id invoke = instruction[spirv::invoke_word(instruction.opcode())];
  for (const Instruction decoration : module.decorations(invoke)) {
    const auto number = spirv::read_note(decoration, spirv::invoke_note);
    if (number) return std::strtoul(number->c_str(), nullptr, 10);
  }
  throw CodeFailure("a block that is enqueued has no kernel");
}

bool rewrite_range(Slice& slice, Instruction instruction) {
  const SpvOp opcode = instruction.opcode();
  if (opcode == SpvOpBuildNDRange) {
    rewrite_making(slice, instruction);
    return true;
  }
  if (opcode == SpvOpEnqueueKernel || spirv::invoke_word(opcode) == 0) return false;
  rewrite_query(slice, instruction);
  return true;
}

}  // namespace trefoil::lower
