#include "lower/arguments.h"
#include "lower/rewrite/rewrites.h"

namespace trefoil::lower {

bool rewrite_stored_variable(Slice& slice, Instruction instruction, const ProgramStorage& storage) {
  if (instruction.opcode() != SpvOpVariable) return false;
  const auto found = storage.offsets.find(instruction.result());
  if (found == storage.offsets.end()) return false;

  const nir_variable_mode mode =
      spirv::storage_class_of(instruction) == SpvStorageClassUniformConstant
          ? nir_var_mem_constant
          : mode_of(slice.module().type_of(found->first));
  slice.expand_variable(
      instruction, [mode, offset = found->second](nir_builder* b, auto, const glsl_type* type) {
        nir_def* base = load_argument(b, offsetof(HiddenArguments, program_storage), 64);
        return &nir_build_deref_cast(b, nir_iadd_imm(b, base, offset), mode, type, 0)->def;
      });
  return true;
}

}  // namespace trefoil::lower
