#pragma once

// What a module tells a debugger, beside OpLine and OpName. Stored binaries hold these, and
// docs/binary-format.md describes them. SPIR-V from outside may imitate them badly.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace trefoil {

using LineAndColumn = std::pair<uint32_t, uint32_t>;

// The first and last position in a block of the source. Zeros stand for the whole function.
using SourceRange = std::pair<LineAndColumn, LineAndColumn>;

// A variable is declared by a call with its address. The function does nothing, and has this text
// for a name.
struct VariableNote {
  static constexpr std::string_view prefix = "trefoil.variable:";

  std::string name;
  uint32_t argument = 0;  // Counted from 1. Zero if it is none.
  SourceRange scope;
  std::string type;

  std::string text() const;
  static std::optional<VariableNote> read(std::string_view text);
};

// A piece of a source that has no absolute path. It is an OpString.
struct ListingNote {
  static constexpr std::string_view prefix = "trefoil.source:";

  std::string file;
  uint64_t offset = 0;
  std::string piece;

  std::string text() const;
  static std::optional<ListingNote> read(std::string_view text);
};

// As std::quoted() reads it.
std::string in_quotes(std::string_view text);

}  // namespace trefoil
