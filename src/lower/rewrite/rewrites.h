#pragma once

// What Mesa's SPIR-V reader lacks or gets wrong for OpenCL. Each of these looks at one instruction,
// and returns true if it has put something else in the slice.

#include "lower/built_in_library.h"
#include "lower/nir_tools.h"
#include "lower/program_storage.h"
#include "lower/spirv/slice.h"
#include "lower/target.h"
#include "program/options.h"

namespace trefoil::lower {

// What is being translated, and for which device.
struct Setting {
  const Target& target;
  compiler::CodeOptions options;
  const ProgramStorage* storage = nullptr;
  const LibraryFunction* library_function = nullptr;  // Null for a kernel.
};

bool rewrite_async_copy(Slice& slice, Instruction instruction);
bool rewrite_bit_field(Slice& slice, Instruction instruction);
bool rewrite_block_access(Slice& slice, Instruction instruction);
bool rewrite_built_in_call(Slice& slice, Instruction instruction, const Setting& setting);
bool rewrite_clock(Slice& slice, Instruction instruction);
bool rewrite_collective(Slice& slice, Instruction instruction, const Target& target);
bool rewrite_device_event(Slice& slice, Instruction instruction);
bool rewrite_enqueue(Slice& slice, Instruction instruction, const Setting& setting);
bool rewrite_fast_math(Slice& slice, Instruction instruction, const Target& target);
bool rewrite_handle(Slice& slice, Instruction instruction);
bool rewrite_memory_order(Slice& slice, Instruction instruction);
bool rewrite_pipe(Slice& slice, Instruction instruction, const Target& target);
bool rewrite_printf(Slice& slice, Instruction instruction);
bool rewrite_range(Slice& slice, Instruction instruction);
bool rewrite_stored_variable(Slice& slice, Instruction instruction, const ProgramStorage& storage);
bool rewrite_work_item_value(Slice& slice, Instruction instruction, const Target& target);

// Of the local variable through which work-group functions pass their values.
inline constexpr std::string_view exchange_name = "work-group functions";

// work_group_broadcast() of an integer.
nir_def* broadcast_in_group(nir_builder* b, nir_def* value, nir_def* source_id,
                            const Target& target);

inline bool has_fma(const nir_shader_compiler_options& options, unsigned bit_size) {
  return !(bit_size == 16   ? options.lower_ffma16
           : bit_size == 32 ? options.lower_ffma32
                            : options.lower_ffma64);
}

inline nir_variable_mode mode_of(Instruction pointer_type) {
  switch (pointer_type[2]) {
    case SpvStorageClassCrossWorkgroup: return nir_var_mem_global;
    case SpvStorageClassUniformConstant: return nir_var_mem_constant;
    case SpvStorageClassWorkgroup: return nir_var_mem_shared;
    case SpvStorageClassFunction: return nir_var_function_temp;
    default: return nir_var_mem_generic;
  }
}

}  // namespace trefoil::lower
