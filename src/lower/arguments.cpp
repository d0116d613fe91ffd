#include "lower/arguments.h"

#include <bit>

#include "util/u_math.h"

namespace trefoil::lower {

ArgumentLayout::ArgumentLayout(const compiler::KernelInfo& kernel) : size(sizeof(HiddenArguments)) {
  // Drivers read constant buffers in rows of this many bytes.
  constexpr uint32_t row = 16;
  for (const compiler::ArgumentInfo& argument : kernel.arguments) {
    // A size is a multiple of its type's alignment.
    ArgumentPlace place{align(size, 1U << std::countr_zero(argument.size | row))};
    if (argument.kind == compiler::ArgumentKind::sampler) {
      place.slot = samplers++;
    } else if (argument.kind == compiler::ArgumentKind::image) {
      place.slot = argument.access == compiler::Access::read_only ? textures++ : images++;
    }
    places.push_back(place);
    size = place.offset + argument.size;
  }
  size = align(size, row);
}

}  // namespace trefoil::lower
