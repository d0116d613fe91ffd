#include "nir/positions.h"

#include <cstddef>
#include <cstring>
#include <iomanip>
#include <limits>
#include <sstream>
#include <unordered_map>

#include "util/concat.h"

namespace trefoil {
namespace {

// Where Mesa's patch for positions keeps the number.
constexpr size_t position_offset = offsetof(nir_instr, index) - sizeof(PositionId);
static_assert(position_offset > offsetof(nir_instr, pass_flags));

template <typename Visit>
void for_each_instruction(nir_function_impl* function, Visit visit) {
  nir_foreach_block(block, function) { nir_foreach_instr(instruction, block) visit(instruction); }
}

// The two directions of the label's text, so that one function lists what is in it.
struct LabelWriter {
  void operator()(const std::string& text) { out << std::quoted(text) << ' '; }
  void operator()(uint32_t number) { out << number << ' '; }
  void list(const auto& items, auto fields) {
    (*this)(items.size());
    for (const auto& item : items) fields(item);
  }

  std::ostringstream out;
};

struct LabelReader {
  void operator()(std::string& text) { in >> std::quoted(text); }
  void operator()(auto& number) { in >> number; }
  template <typename Item>
  void list(std::vector<Item>& items, auto fields) {
    size_t count = 0;
    in >> count;
    items.resize(count);
    for (Item& item : items) fields(item);
  }
  template <typename Key>
  void list(std::map<Key, std::string>& items, auto fields) {
    std::vector<std::pair<Key, std::string>> pairs;
    list(pairs, fields);
    items.insert(pairs.begin(), pairs.end());
  }

  std::istringstream in;
};

void transfer(auto& label, auto& map, auto& positions) {
  const auto all = [&](auto&... field) { (label(field), ...); };
  all(map.stepped);
  label.list(map.functions, [&](auto& each) { all(each.name, each.file, each.line); });
  label.list(map.variables, all);
  label.list(map.folders, [&](auto& each) { all(each.first, each.second); });
  label.list(map.arguments, [&](auto& each) { all(each.first, each.second); });
  label.list(positions, [&](auto& each) {
    all(each.file, each.line, each.column, each.function, each.caller, each.object);
  });
}

}  // namespace

PositionId position_of(const nir_instr* instruction) {
  PositionId position = 0;
  std::memcpy(&position, reinterpret_cast<const char*>(instruction) + position_offset,
              sizeof position);
  return position;
}

void set_position(nir_instr* instruction, PositionId position) {
  std::memcpy(reinterpret_cast<char*>(instruction) + position_offset, &position, sizeof position);
}

std::vector<PositionId> all_positions(const nir_shader* shader) {
  std::vector<PositionId> positions;
  if (!has_source_map(shader)) return positions;
  nir_foreach_function_impl(function, shader) {
    for_each_instruction(function,
                         [&](nir_instr* each) { positions.push_back(position_of(each)); });
  }
  return positions;
}

void restore_positions(nir_shader* shader, std::span<const PositionId> positions) {
  if (positions.empty()) return;
  auto next = positions.begin();
  nir_foreach_function_impl(function, shader) {
    for_each_instruction(function, [&](nir_instr* each) { set_position(each, *next++); });
  }
}

void fill_positions(nir_shader* shader) {
  if (!has_source_map(shader)) return;
  nir_foreach_function_impl(function, shader) {
    PositionId last = 0;
    for_each_instruction(function, [&](nir_instr* each) {
      if (position_of(each) == 0) set_position(each, last);
      last = position_of(each);
    });
  }
}

std::string SourcePosition::text() const {
  return column == 0 ? concat(file, ':', line) : concat(file, ':', line, ':', column);
}

SourceMap::SourceMap(const nir_shader* shader) {
  if (!has_source_map(shader)) return;
  LabelReader label{std::istringstream(shader->info.label)};
  label.in.imbue(std::locale::classic());
  transfer(label, *this, positions_);
}

void SourceMap::store(nir_shader* shader) const {
  if (empty()) return;
  LabelWriter label;
  label.out.imbue(std::locale::classic());
  transfer(label, *this, positions_);
  shader->info.label = ralloc_strdup(shader, label.out.str().c_str());
}

const SourcePosition& SourceMap::operator[](PositionId id) const {
  return positions_[id < positions_.size() ? id : 0];
}

PositionId SourceMap::add(SourcePosition position) {
  if (positions_.size() > std::numeric_limits<PositionId>::max()) return 0;
  positions_.push_back(std::move(position));
  return positions_.size() - 1;
}

bool has_source_map(const nir_shader* shader) { return shader->info.label != nullptr; }

bool is_stepped(const nir_shader* shader) {
  return has_source_map(shader) && shader->info.label[0] == '1';
}

InlinedPositions::InlinedPositions(SourceMap& map, nir_function_impl* callee, PositionId call) {
  if (map[call].line == 0) return;
  // A macro may put two calls at one position, and each has its own variables.
  PositionId site = 0;
  std::unordered_map<PositionId, PositionId> made;
  const auto inlined = [&](const auto& self, PositionId own) -> PositionId {
    if (const auto found = made.find(own); found != made.end()) return found->second;
    SourcePosition position = map[own];
    if (site == 0) site = map.add(map[call]);
    position.caller = position.caller == 0 ? site : self(self, position.caller);
    // With no number left, the line is worth more than its callers.
    const PositionId added = map.add(std::move(position));
    return made[own] = added != 0 ? added : own;
  };
  for_each_instruction(callee, [&](nir_instr* instruction) {
    const PositionId own = position_of(instruction);
    own_.emplace_back(instruction, own);
    set_position(instruction, own == 0 ? call : inlined(inlined, own));
  });
}

InlinedPositions::~InlinedPositions() {
  for (const auto& [instruction, position] : own_) set_position(instruction, position);
}

}  // namespace trefoil
