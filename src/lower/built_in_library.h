#pragma once

// Built-in functions that are written in OpenCL C. Each is translated when a kernel first calls
// it, and then kept in memory and on disk.

#include <string>

#include "lower/shader.h"
#include "lower/target.h"

struct nir_function;

namespace trefoil::lower {

// In the order of the search.
enum class Library { own, libclc };

struct LibraryFunction {
  Library library;
  std::string name;  // Mangled.

  bool operator==(const LibraryFunction&) const = default;
};

bool exists(const LibraryFunction& function);

// Copies the function into `shader`, unless it is there already.
nir_function* import(nir_shader* shader, const LibraryFunction& function, const Target& target);

}  // namespace trefoil::lower
