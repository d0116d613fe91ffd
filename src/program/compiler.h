#pragma once

// Compiling and linking. Every call blocks, and any number may run at once. A program that does
// not build gives a Result, never an exception.

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "program/feature_set.h"
#include "program/module.h"
#include "program/options.h"

namespace trefoil::compiler {

struct Result {
  ModulePointer module;  // Null on failure.
  std::string log;       // Empty after a clean build.
};

struct Header {
  std::string name;
  std::string text;
};

struct Source {
  std::string text;             // As the application gave it; NULs and byte-order marks are fine.
  std::vector<Header> headers;  // Of two with one name, the first is used.
  std::string name;             // For logs. If empty, a name is made from the text.
};

// A valid SPIR-V module from outside.
struct Il {
  std::vector<uint32_t> words;
  std::map<uint32_t, uint32_t> constant_sizes;  // In bytes, by SpecId. A Boolean takes one.
  // Set by the caller: each value's bytes, zero-extended. Any non-zero Boolean is true.
  std::map<uint32_t, uint64_t> constant_values;
  std::string name;  // For logs. If empty, a name is made from the module.
};

using Input = std::variant<Source, Il>;

// False with TREFOIL_COMPILER=off, or when the compiler is not installed. Then read_il(),
// compile(), link() and build() must not be called.
bool is_available();

// Starts a compiler process in the background unless there is one, so that the first build need
// not wait for it. Does nothing when there is no compiler.
void prepare();

// Validates SPIR-V of either byte order. Throws BadInput.
Il read_il(std::string_view bytes);

Result compile(const Input& input, const Options& options, const FeatureSet& features);
// The inputs are objects and libraries.
Result link(std::span<const ModulePointer> inputs, const Options& options,
            const FeatureSet& features);
Result build(const Input& input, const Options& options, const FeatureSet& features);

// Builds a loaded executable, which means checking that the device can run it. Needs no compiler.
Result adopt(const ModulePointer& executable, const FeatureSet& features);

// The answers to cl_khr_spirv_queries.
struct SpirvSupport {
  std::vector<const char*> instruction_sets;
  std::vector<const char*> extensions;
  std::vector<uint32_t> capabilities;
};
SpirvSupport spirv_support(const FeatureSet& features);

// SPIR-V 1.0 up to this minor version is accepted.
inline constexpr unsigned newest_spirv_minor_version = 6;

}  // namespace trefoil::compiler
