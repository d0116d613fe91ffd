#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "program/symbols.h"
#include "spirv/editable_module.h"

namespace trefoil::compiler {

// What Clang knew of a function or a variable.
struct Declaration {
  std::string display_name;
  Position position;
  std::string signature;
  std::string source_type;
  std::map<std::string, std::vector<Position>> uses;  // By the linker's name of what is used.
  std::vector<ArgumentDeclaration> arguments;
  std::string attributes;
  // Of a variable whose type in SPIR-V follows its initialiser, and not its declaration.
  bool has_other_type = false;
};

using Declarations = std::unordered_map<std::string, Declaration>;  // By the linker's name.

// The symbols and references are the module's, so code that was never emitted causes no error.
// Their positions and spellings come from `declarations`, or else from what the module has.
std::vector<Symbol> scan_symbols(const spirv::EditableModule& module, const std::string& unit_name,
                                 const Declarations& declarations);

}  // namespace trefoil::compiler
