#include "random/machine.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <sstream>

namespace trefoil::random {
namespace {

int product(const std::vector<size_t>& sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), 1, std::multiplies<int>());
}

Item make_item(const Geometry& geometry, Group& group, int group_index, int lane) {
  Item item{.group = &group, .lane = lane};
  size_t stride = 1;
  for (size_t axis = 0; axis < geometry.global.size(); axis++) {
    const size_t size = geometry.local[axis], groups = geometry.global[axis] / size;
    item.local_id[axis] = lane % size;
    item.group_id[axis] = group_index % groups;
    lane /= size;
    group_index /= groups;
    const size_t place = item.group_id[axis] * size + item.local_id[axis];
    item.global_id[axis] = geometry.offset[axis] + place;
    item.id += place * stride;
    stride *= geometry.global[axis];
  }
  return item;
}

}  // namespace

std::string Type::name() const {
  const std::string base = bits == 8 ? "char" : bits == 16 ? "short" : bits == 32 ? "int" : "long";
  return is_signed ? base : "u" + base;
}

Value Type::wrap(Value value) const {
  const int spare = 64 - bits;
  return is_signed ? static_cast<int64_t>(value << spare) >> spare : value << spare >> spare;
}

Value Type::saturate(__int128 value) const {
  const __int128 limit = __int128{1} << (bits - is_signed);
  return static_cast<Value>(std::clamp<__int128>(value, is_signed ? -limit : 0, limit - 1));
}

__int128 Type::widen(Value value) const {
  return is_signed ? __int128{static_cast<int64_t>(value)} : __int128{value};
}

Value Type::load(const std::vector<uint8_t>& memory, size_t offset) const {
  Value value = 0;
  std::memcpy(&value, &memory.at(offset), bits / 8);
  return wrap(value);
}

void Type::store(std::vector<uint8_t>& memory, size_t offset, Value value) const {
  std::memcpy(&memory.at(offset), &value, bits / 8);
}

int Geometry::total() const { return product(global); }

int Geometry::group_size() const { return product(local); }

Items those(const Items& items, const std::function<bool(const Item&)>& condition) {
  Items chosen;
  for (Item* item : items) {
    if (item->flow == Flow::running && condition(*item)) chosen.push_back(item);
  }
  return chosen;
}

Statement sequence(std::vector<Statement> statements) {
  std::string text;
  for (const Statement& statement : statements) text += statement.text;
  return {text, [statements = std::move(statements)](const Items& items) {
            for (const Statement& statement : statements) {
              statement.run(those(items, [](const Item&) { return true; }));
            }
          }};
}

Statement for_each_item(std::string text, std::function<void(Item&)> action) {
  return {std::move(text) + "\n", [action = std::move(action)](const Items& items) {
            for (Item* item : items) action(*item);
          }};
}

std::string braced(const std::string& lines) {
  std::istringstream stream(lines);
  std::string text = "{\n";
  for (std::string line; std::getline(stream, line);) text += "  " + line + "\n";
  return text + "}";
}

std::vector<uint8_t> Kernel::run_on_host(const std::vector<uint8_t>& input) const {
  std::vector<uint8_t> output(output_size);
  const int size = geometry.group_size();
  for (int group_index = 0; group_index < geometry.total() / size; group_index++) {
    Group group{input, output, std::vector<Value>(size), {}};
    std::vector<Item> items(size);
    Items all;
    for (int lane = 0; lane < size; lane++) {
      items[lane] = make_item(geometry, group, group_index, lane);
      all.push_back(&items[lane]);
    }
    body.run(all);
  }
  return output;
}

}  // namespace trefoil::random
