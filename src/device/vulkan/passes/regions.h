#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "compiler/nir/nir.h"
#include "device/vulkan/variant.h"

namespace trefoil::device::vulkan {

// Null unless it accesses global memory.
nir_src* global_address(nir_instr* instruction);
// Where the value lies in the argument block, if it is read from a known place there.
std::optional<uint32_t> argument_offset(nir_scalar value);
// Null unless the value is one of those.
const PointerArgument* pointer_argument(nir_scalar value,
                                        std::span<const PointerArgument> pointers);

// Which of a launch's buffers each address of a shader may lie in.
class Regions {
 public:
  using Set = uint64_t;  // A bit for each region.
  static constexpr Set all = UINT64_MAX;

  Regions(nir_shader* shader, std::span<const PointerArgument> pointers);

  // Of the global memory that the instruction reads or writes, as it stood at construction.
  Set reached_by(nir_instr* instruction) const;
  Set written_by(nir_instr* instruction) const;

 private:
  // Besides a region, a value may come from an index, or from 64 bits that may be any address or
  // the distance to one. It has no bits until its sources have.
  static constexpr Set index = Set{1} << PointerArgument::most_regions;
  static constexpr Set unknown = index << 1;

  Set source_of(nir_scalar value) const;
  Set follow(nir_def* value) const;

  std::span<const PointerArgument> pointers_;
  std::vector<Set> sources_;
};

}  // namespace trefoil::device::vulkan
