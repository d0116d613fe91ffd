#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "program/kernel_info.h"
#include "program/options.h"
#include "util/bad_input.h"
#include "util/digest.h"

namespace trefoil::compiler {

enum class ModuleKind : uint8_t { object = 1, library = 2, executable = 3 };

// A compiled object, a library or an executable. It is tied to no device.
//
// An executable's SPIR-V is valid, 64-bit and in the host's byte order. It has no recursion, no
// specialization left to do, no initialiser on a Workgroup variable, no debug instruction set,
// and imports nothing but built-in variables.
struct Module {
  ModuleKind kind = ModuleKind::object;
  std::vector<uint32_t> spirv;
  CodeOptions options;  // After a link, what all the inputs allowed.
  bool link_options_enabled = false;
  std::string symbol_table;  // Encoded, since only a link reads it. See symbols.h.

  // The rest is filled for executables only.
  std::vector<KernelInfo> kernels;  // In source order.
  // To be run once, in order and by one work-item, before a program-scope variable is used.
  std::vector<KernelInfo> initialisers;
  std::vector<KernelInfo> blocks;     // What kernels may enqueue, by number.
  uint64_t global_variable_size = 0;  // CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE
  Digest digest{};                    // Of `spirv` and `options`, for cache keys.
};

using ModulePointer = std::shared_ptr<const Module>;

// In bytes. A variable of this size or more is handled as plain bytes, and not element by element.
inline constexpr uint64_t large_table_size = 32 << 10;

inline constexpr std::string_view binary_magic = "\x7fTREFOIL";

// The format of docs/binary-format.md. Neither needs the compiler process.
std::string save_binary(const Module& module);
ModulePointer load_binary(std::string_view bytes);  // Throws BadInput.

}  // namespace trefoil::compiler
