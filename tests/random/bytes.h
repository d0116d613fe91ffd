#pragma once

#include <vector>

#include "random/type.h"

namespace trefoil::random {

// Memory, or a struct's value. Only a byte that is `known` must be the same on a device.
struct Bytes {
  enum class State : uint8_t { undefined, known, address };

  std::vector<uint8_t> values;
  std::vector<State> states;

  size_t size() const { return values.size(); }
  void resize(size_t size, State state);
  bool all(State state, size_t offset, size_t size) const;
  void forget(size_t offset, size_t size);

  // A load throws Undefined unless it finds what it expects.
  Value load(Type type, size_t offset) const;
  void store(Type type, size_t offset, Value value);
  Value load_address(size_t offset) const;
  void store_address(size_t offset, Value address);

  Bytes slice(size_t offset, size_t size) const;
  void paste(size_t offset, const Bytes& bytes);
};

}  // namespace trefoil::random
