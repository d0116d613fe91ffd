#include "random/machine.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <random>
#include <utility>

namespace trefoil::random {
namespace {

int product(const std::vector<size_t>& sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), 1, std::multiplies<int>());
}

const Object& object_at(const Item& item, Value address) {
  const std::vector<Object>& objects = item.group->machine.objects;
  if (object_of(address) >= objects.size()) throw Undefined();
  return objects[object_of(address)];
}

size_t offset_of(const Item& item, Value address, size_t size) {
  const Object& object = object_at(item, address);
  const size_t within = uint_type.wrap(address);
  if (within + size > object.size) throw Undefined();
  const int owner = object.home == Object::Home::output ? item.id : item.lane;
  return object.offset + (object.for_each_item ? owner * object.size : 0) + within;
}

Bytes& changing_home(const Item& item, Value address) {
  const Object::Home home = object_at(item, address).home;
  if (home == Object::Home::input) throw Undefined();
  return home == Object::Home::output ? item.group->machine.output : item.group->scratch;
}

const Bytes& home(const Item& item, Value address) {
  if (object_at(item, address).home == Object::Home::input) return input();
  return changing_home(item, address);
}

}  // namespace

const Bytes& input() {
  static const Bytes bytes = [] {
    Bytes made;
    made.resize(input_origin + (8 << 16), Bytes::State::known);
    std::ranges::generate(made.values, std::mt19937());
    return made;
  }();
  return bytes;
}

int Geometry::total() const { return product(global); }

int Geometry::group_size() const { return product(local); }

void Item::seek(int target) {
  flow = Flow::seeking;
  label = target;
}

void Item::mix(Value value) { variables[digest] = uint_type.wrap(variables[digest] * 31 + value); }

Value Item::load(Type type, Value address) const {
  return home(*this, address).load(type, offset_of(*this, address, type.size()));
}

Value Item::load_address(Value address) const {
  return home(*this, address).load_address(offset_of(*this, address, sizeof(Value)));
}

Bytes Item::read(Value address, size_t size) const {
  return home(*this, address).slice(offset_of(*this, address, size), size);
}

void Item::store(Type type, Value address, Value value) {
  changing_home(*this, address).store(type, offset_of(*this, address, type.size()), value);
}

void Item::store_address(Value address, Value value) {
  changing_home(*this, address).store_address(offset_of(*this, address, sizeof(Value)), value);
}

void Item::write(Value address, const Bytes& bytes) {
  changing_home(*this, address).paste(offset_of(*this, address, bytes.size()), bytes);
}

void Item::forget(Value address, size_t size) {
  changing_home(*this, address).forget(offset_of(*this, address, size), size);
}

Item make_item(const Geometry& geometry, Group& group, int lane) {
  Item item{.group = &group, .lane = lane};
  size_t stride = 1, group_index = group.index;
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

}  // namespace trefoil::random
