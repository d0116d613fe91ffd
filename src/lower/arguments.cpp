#include "lower/arguments.h"

#include <bit>

#include "util/u_math.h"

namespace trefoil::lower {

ArgumentLayout::ArgumentLayout(const compiler::KernelInfo& kernel) : size(sizeof(HiddenArguments)) {
  for (const compiler::ArgumentInfo& argument : kernel.arguments) {
    // A size is a multiple of its type's alignment.
    offsets.push_back(align(size, 1U << std::countr_zero(argument.size | argument_alignment)));
    size = offsets.back() + argument.size;
    if (argument.kind == compiler::ArgumentKind::image) {
      ++(argument.access == spirv::AccessQualifier::read_only ? textures : images);
    }
  }
  size = align(size, argument_alignment);
}

}  // namespace trefoil::lower
