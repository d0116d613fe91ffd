#include "random/bytes.h"

#include <algorithm>
#include <cstring>

namespace trefoil::random {
namespace {

Value read(const Bytes& bytes, Bytes::State state, size_t offset, size_t size) {
  if (!bytes.all(state, offset, size)) throw Undefined();
  Value value = 0;
  std::memcpy(&value, &bytes.values[offset], size);
  return value;
}

void write(Bytes& bytes, Bytes::State state, size_t offset, size_t size, Value value) {
  std::memcpy(&bytes.values.at(offset), &value, size);
  std::fill_n(&bytes.states[offset], size, state);
}

}  // namespace

void Bytes::resize(size_t size, State state) {
  values.resize(size);
  states.resize(size, state);
}

bool Bytes::all(State state, size_t offset, size_t size) const {
  return offset < states.size() && offset + size <= states.size() &&
         std::count(&states[offset], &states[offset] + size, state) == static_cast<ptrdiff_t>(size);
}

void Bytes::forget(size_t offset, size_t size) {
  std::fill_n(states.data() + offset, size, State::undefined);
}

Value Bytes::load(Type type, size_t offset) const {
  return type.checked(type.wrap(read(*this, State::known, offset, type.size())));
}

void Bytes::store(Type type, size_t offset, Value value) {
  write(*this, type.is_nan(value) ? State::undefined : State::known, offset, type.size(), value);
}

Value Bytes::load_address(size_t offset) const {
  return read(*this, State::address, offset, sizeof(Value));
}

void Bytes::store_address(size_t offset, Value address) {
  write(*this, State::address, offset, sizeof(Value), address);
}

Bytes Bytes::slice(size_t offset, size_t size) const {
  return {{&values[offset], &values[offset] + size}, {&states[offset], &states[offset] + size}};
}

void Bytes::paste(size_t offset, const Bytes& bytes) {
  std::copy_n(bytes.values.data(), bytes.size(), &values[offset]);
  std::copy_n(bytes.states.data(), bytes.size(), &states[offset]);
}

}  // namespace trefoil::random
