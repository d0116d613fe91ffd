#pragma once

// What one build may take. docs/limits.md lists these, and each has a log that names it.

#include <cstdint>

namespace trefoil::compiler::bounds {

inline constexpr uint64_t mebibyte = 1 << 20;

inline constexpr uint64_t source_size = 64 * mebibyte;   // Of each file.
inline constexpr uint64_t module_size = 256 * mebibyte;  // Of SPIR-V, and of a program binary.
inline constexpr uint64_t tokens = 16'000'000;           // After preprocessing.
inline constexpr uint64_t macro_expansions = 4'000'000;
inline constexpr unsigned bracket_depth = 1024;
inline constexpr uint64_t stack_size = 32 * mebibyte;
inline constexpr uint64_t memory = 4096 * mebibyte;
inline constexpr unsigned processor_seconds = 300;

}  // namespace trefoil::compiler::bounds
