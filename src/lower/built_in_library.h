#pragma once

// The built-in functions of src/builtins, which are written in OpenCL C. Each is translated when a
// kernel first calls it, and then kept in memory and on disk.

#include <string>

#include "lower/shader.h"
#include "lower/target.h"

struct nir_function;

namespace trefoil::lower {

struct LibraryFunction {
  std::string name;
  unsigned bit_size;  // Of its floating-point type: 32 or 64.
};

bool exists(const LibraryFunction& function);

// Copies the function into `shader`, unless it is there already.
nir_function* import(nir_shader* shader, const LibraryFunction& function, const Target& target);

}  // namespace trefoil::lower
