#pragma once

// What a module remembers of its sources, so that a link error can point at a line.

#include <cstdint>
#include <string>
#include <vector>

#include "program/kernel_info.h"

namespace trefoil::compiler {

struct Position {
  std::string file;
  uint32_t line = 0;  // Zero when unknown, as is the column.
  uint32_t column = 0;
};

struct Reference {
  uint32_t symbol = 0;  // An index into the same unit.
  Position position;
};

enum class SymbolKind : uint8_t { function, kernel, variable };
enum class Linkage : uint8_t { internal, imported, exported, link_once };

struct Symbol {
  std::string name;          // As the linker matches it, so perhaps mangled.
  std::string display_name;  // Demangled.
  SymbolKind kind = SymbolKind::function;
  Linkage linkage = Linkage::internal;
  Position position;
  std::string signature;  // As declared, for logs.
  // A variable's type, or a function's result and parameter types, as SPIR-V has them. A
  // declaration and its definition must agree in these.
  std::vector<std::string> shape;
  // The same in OpenCL C with typedefs resolved, which also tells `int` from `uint`. Empty for
  // foreign SPIR-V.
  std::string source_type;
  std::vector<Reference> references;
  bool is_enqueued = false;  // It is the code of a block that kernels launch.
  // Of kernels only.
  std::vector<ArgumentDeclaration> arguments;
  std::string attributes;
};

// One compiled source or SPIR-V module. A library or an executable has several.
struct Unit {
  std::string name;
  std::vector<Symbol> symbols;
  bool has_argument_info = false;
  bool uniform_work_groups = false;
  bool contraction_off = false;
};

std::string encode_units(const std::vector<Unit>& units);
std::vector<Unit> decode_units(const std::string& symbol_table);  // Throws BadInput.

}  // namespace trefoil::compiler
