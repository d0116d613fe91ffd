#pragma once

#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "program/options.h"
#include "tools/dependencies.h"

namespace trefoil::tools {

enum class Emit { binary, spirv, nir, assembly, preprocessed, nothing };

// What trefoil-cc was asked to do.
struct CommandLine {
  bool help = false;
  bool version = false;
  bool compile_only = false;
  bool colour = false;
  bool names_assembly = false;  // -S, which writes to a file where --emit=asm prints.
  Emit emit = Emit::binary;
  std::string output;
  std::vector<std::string> inputs;  // With each -l already found.
  std::vector<std::string> without;
  DependencyOptions dependencies;
  compiler::Options compile_options;
  compiler::Options link_options;
};

// A mistake in the command, or a file that cannot be read or written.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Throws UsageError or BadOption.
CommandLine parse_command_line(std::span<char* const> arguments);

extern const std::string_view help_text;

}  // namespace trefoil::tools
