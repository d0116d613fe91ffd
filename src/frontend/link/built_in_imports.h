#pragma once

// Some front ends leave a built-in function as an import under its mangled name, where SPIR-V has
// an instruction for it. Such an import gets a definition in OpenCL C that calls the built-in, so
// Clang decides what is one, and it means what it does in a source.

#include <span>
#include <vector>

#include "frontend/link/link_check.h"
#include "program/protocol.h"
#include "spirv/editable_module.h"

namespace trefoil::compiler {

struct BuiltInDefinitions {
  spirv::EditableModule module;
  Unit unit;
};

// Defines each built-in function that `units` import and none of them defines.
std::vector<BuiltInDefinitions> define_built_ins(std::span<const LinkUnit> units,
                                                 const FeatureSet& features, Response& response);

}  // namespace trefoil::compiler
