#pragma once

// Positions and variables pass through Mesa's reader as calls, which then become what
// nir/positions.h and nir/stepping.h describe.

#include <map>
#include <string>
#include <tuple>
#include <unordered_map>

#include "nir/positions.h"
#include "spirv/module_index.h"

namespace trefoil::compiler {
struct KernelInfo;
}

namespace trefoil::lower {

class Slice;

class SourceMarks {
 public:
  SourceMarks(const spirv::ModuleIndex& module, bool stepped);

  // Must see the instructions of each function in order. Returns true if it has put something else
  // in the slice.
  bool rewrite(Slice& slice, spirv::Instruction instruction);
  // For the shader that Mesa has made of the slice, before anything else changes it.
  void apply(nir_shader* shader);

 private:
  void name_variable(Slice& slice, spirv::Id variable);
  PositionId position_for(spirv::Instruction line);
  bool declare_variable(Slice& slice, spirv::Instruction call);

  const spirv::ModuleIndex& module_;
  std::unordered_map<spirv::Id, spirv::Instruction> names_;
  SourceMap map_;
  std::map<std::tuple<spirv::Id, uint32_t, uint32_t>, PositionId> positions_;  // In this function.
};

// Adds the names of the kernel's pointer arguments to the shader's map, if it has one.
void name_arguments(nir_shader* shader, const compiler::KernelInfo& kernel);

}  // namespace trefoil::lower
