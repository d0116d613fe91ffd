// The types that a kernel defines and uses.

#include "random/generator.h"

namespace trefoil::random {
namespace {

constexpr size_t largest_short_object = 200;

}  // namespace

Type Generator::float_type() {
  if (has(doubles) && one_in(2)) return {64, false, true};
  return {32, false, true, !has(denormals)};
}

Type Generator::any_type() { return has(floats) && one_in(3) ? float_type() : integer_type(); }

LayoutPointer Generator::any_vector() {
  const Type type = any_type();
  const int count = lane_count();
  return vector_layout(type, count == 16 && type.bits > 16 && !one_in(4) ? 4 : count);
}

LayoutPointer Generator::define(const LayoutPointer& layout) {
  definitions_.push_back({layout->name, {layout->definition}});
  return layout;
}

LayoutPointer Generator::define_array(const LayoutPointer& element, int count) {
  return define(array_layout(new_name('A'), element, count));
}

LayoutPointer Generator::define_record(const std::vector<LayoutPointer>& members, bool is_union) {
  const bool packed = has(packing) && one_in(2);
  return define(record_layout(new_name(is_union ? 'U' : 'S'),
                              is_union ? Layout::Kind::union_ : Layout::Kind::struct_, packed,
                              members));
}

LayoutPointer Generator::any_layout(int depth) {
  const int kind = below(10);
  if (kind < 2 && !records_.empty()) return pick(records_);
  if (kind < 5 && depth > 0) {
    const LayoutPointer element = any_layout(depth - 1);
    const int count = pick({1, 2, 2, 3, 3, 4, 5});
    return element->size * count > largest_short_object ? element : define_array(element, count);
  }
  return kind < 8 && has(vectors) && !one_in(3) ? any_vector() : scalar_layout(any_type());
}

LayoutPointer Generator::object_layout() {
  if (!records_.empty() && !one_in(3)) {
    const LayoutPointer record = pick(records_);
    return record->size < 64 && one_in(4) ? define_array(record, pick({2, 3})) : record;
  }
  if (has(vectors) && one_in(2)) {
    const LayoutPointer vector = any_vector();
    return one_in(4) ? define_array(vector, 2) : vector;
  }
  const LayoutPointer scalar = scalar_layout(any_type());
  if (one_in(2)) return define_array(scalar, pick({2, 5, 8, 19, 70}));
  const LayoutPointer row = define_array(scalar, pick({2, 3, 4}));
  return define_array(row, pick({2, 3, 4}));
}

void Generator::choose_records() {
  for (int count = has(structs) || has(unions) ? 1 + below(3) : 0; count > 0;) {
    const bool is_union = has(unions) && (!has(structs) || one_in(2));
    std::vector<LayoutPointer> members(is_union ? 2 + below(2) : 1 + below(4));
    for (LayoutPointer& member : members) member = any_layout(2);
    // Packing matters most to the types with the widest alignment.
    if (has(packing) && has(vectors) && one_in(3)) {
      members.front() = vector_layout({pick({32, 64}), false}, 8);
    }
    // The bytes that are padding to the other members are data to this one.
    if (is_union && one_in(3)) {
      members.back() = define_array(scalar_layout(uchar_type), members.front()->size);
    }
    const LayoutPointer record = define_record(members, is_union);
    if (record->size > largest_short_object) continue;
    records_.push_back(record);
    count--;
  }
  if (has(long_copies)) {
    const LayoutPointer element = any_layout(1);
    const std::vector<LayoutPointer> members = {
        any_layout(0), define_array(element, (1030 + below(300)) / element->size + 1)};
    long_record_ = define_record(members, false);
  }
}

}  // namespace trefoil::random
