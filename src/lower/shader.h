#pragma once

#include <memory>
#include <stdexcept>

struct nir_shader;

namespace trefoil::lower {

struct ShaderDeleter {
  void operator()(nir_shader* shader) const;
};
using Shader = std::unique_ptr<nir_shader, ShaderDeleter>;

// A kernel cannot be lowered. what() says why.
struct Failure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace trefoil::lower
