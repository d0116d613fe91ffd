#pragma once

#include "program/module.h"
#include "spirv/editable_module.h"

namespace trefoil::compiler {

// Brings a module to the form that module.h promises for its kind. Source lines go, since the
// symbol table has them by now.
void finish(spirv::EditableModule& module, ModuleKind kind);

// Gives each entry point the list of the variables that it uses, whatever it had.
void list_interfaces(spirv::EditableModule& module);

// Forbids fusing a multiply and an add in every kernel.
void forbid_contraction(spirv::EditableModule& module);

}  // namespace trefoil::compiler
