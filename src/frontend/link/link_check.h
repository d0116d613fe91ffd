#pragma once

#include <span>
#include <string>
#include <vector>

#include "program/log.h"
#include "program/module.h"
#include "program/symbols.h"

namespace trefoil::compiler {

struct LinkUnit {
  Unit unit;
  std::string origin;  // Such as " (input 2)", to follow each message about the unit.
};

// Logs everything that keeps the units from becoming a module of the given kind.
void check_link(std::span<const LinkUnit> units, ModuleKind kind, Log& log);

}  // namespace trefoil::compiler
