#pragma once

// Where in the source each instruction comes from. An instruction holds a number, which changes
// nothing that a pass does: a clone keeps it, and a new instruction takes that of the one at the
// cursor. The shader's label holds the map that says what the numbers mean.

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "compiler/nir/nir.h"

namespace trefoil {

using PositionId = uint16_t;  // Zero is unknown.

PositionId position_of(const nir_instr* instruction);
void set_position(nir_instr* instruction, PositionId position);

// In the order of the instructions. NIR's serialiser leaves them out. Empty if there is no map.
std::vector<PositionId> all_positions(const nir_shader* shader);
void restore_positions(nir_shader* shader, std::span<const PositionId> positions);

// Gives each instruction that has no position that of the one before it.
void fill_positions(nir_shader* shader);

struct SourcePosition {
  std::string file;
  uint32_t line = 0;
  uint32_t column = 0;
  uint32_t function = 0;  // An index into the map's.
  PositionId caller = 0;  // The call that the function was inlined at.
  std::string object;     // The array that an access here goes to, once that is only an offset.

  // As a compiler begins a message: "blur.cl:4:10".
  std::string text() const;
};

struct SourceFunction {
  std::string name;  // As the linker knows it.
  std::string file;
  uint32_t line = 0;
};

class SourceMap {
 public:
  SourceMap() = default;
  explicit SourceMap(const nir_shader* shader);
  void store(nir_shader* shader) const;

  bool empty() const { return functions.empty(); }
  // An unknown position has no file and line zero.
  const SourcePosition& operator[](PositionId id) const;
  // Zero once the numbers have run out.
  PositionId add(SourcePosition position);

  bool stepped = false;  // See stepping.h.
  std::vector<SourceFunction> functions;
  std::vector<std::string> variables;          // As VariableNote writes them.
  std::map<std::string, std::string> folders;  // Of the files that Trefoil has written out.
  std::map<uint32_t, std::string> arguments;   // Their names, by offset in the argument block.

 private:
  std::vector<SourcePosition> positions_{1};
};

bool has_source_map(const nir_shader* shader);
// The map's `stepped`, without the cost of reading it.
bool is_stepped(const nir_shader* shader);

// While it lives, a function's instructions say that they were inlined at a call.
class InlinedPositions {
 public:
  InlinedPositions(SourceMap& map, nir_function_impl* callee, PositionId call);
  ~InlinedPositions();
  InlinedPositions(const InlinedPositions&) = delete;
  InlinedPositions& operator=(const InlinedPositions&) = delete;

 private:
  std::vector<std::pair<nir_instr*, PositionId>> own_;
};

}  // namespace trefoil
