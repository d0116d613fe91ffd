#pragma once

#include <memory>

#include "util/code_failure.h"

struct nir_shader;

namespace trefoil::lower {

struct ShaderDeleter {
  void operator()(nir_shader* shader) const;
};
using Shader = std::unique_ptr<nir_shader, ShaderDeleter>;

}  // namespace trefoil::lower
