#pragma once

#include "lower/rewrite/rewrites.h"

namespace trefoil::lower {

struct Translation {
  Shader shader;
  bool computes_pointers = false;  // As in LoweredKernel.
};

// A shader whose entry point is `root`, with the functions and built-ins that it calls. Its
// memory is in the form that nir/access.h describes.
Translation translate(const spirv::ModuleIndex& module, spirv::Id root, const Setting& setting);

}  // namespace trefoil::lower
