#include <algorithm>

#include "random/generator.h"

namespace trefoil::random {
namespace {

const Statement barrier{"barrier(CLK_LOCAL_MEM_FENCE);\n"};

Value read_input(const Item& item, Type type, Value index) {
  return type.load(item.group->input, input_origin + index * (type.bits / 8));
}

}  // namespace

// Any short or ushort, in the forms that a stride analysis must see through or must not trust.
Expression Generator::input_index(Place place, int depth) {
  const Expression index = affine(place);
  const auto then = [&](const std::string& before, const std::string& after, auto change) {
    return Expression{concat(before, index.text, after), [=](const Item& item) -> Value {
                        return change(static_cast<int>(index.value(item)));
                      }};
  };
  switch (below(12)) {
    case 0: return cast({8, one_in(2)}, index);
    case 1: return cast({16, true}, then("(", " + 32750)", [](int i) { return i + 32750; }));
    case 2: return cast({16, false}, then("(", " - 11)", [](int i) { return i - 11; }));
    case 3: return then("(", " & 31)", [](int i) { return i & 31; });
    case 4: return then("(", " / 2)", [](int i) { return i / 2; });
    case 5: return then("(", " % 13)", [](int i) { return i % 13; });
    case 6: return then("clamp(", ", 3, 40)", [](int i) { return std::clamp(i, 3, 40); });
    case 7: return depth > 0 ? expression({16, false}, place, depth - 1) : index;
    default: return index;
  }
}

Expression Generator::input_load(Place place, int depth) {
  const Type type = any_type();
  const std::string pointer = concat("((global const ", type.name(), "*)in)");
  switch (below(6)) {
    case 0: {
      const int length = pick({2, 3, 4, 8}), element = below(length);
      const Expression index = cast({8, false}, affine(place));
      return {concat("vload", length, "(", index.text, ", ", pointer, ").s", element),
              [=](const Item& item) {
                return read_input(item, type, index.value(item) * length + element);
              }};
    }
    case 1: {
      // The sum wraps round within a vector, and the lanes before that must not be loaded.
      const Expression number = affine(place);
      const std::string sum = concat("almost_wrapped + (uint)", number.text);
      return {concat("(", sum, " < 20000u ? ", pointer, "[", sum, "] : (", type.name(), ")0)"),
              [=, base = scalars_.almost_wrapped](const Item& item) {
                const Value index = uint_type.wrap(base + number.value(item));
                return index < 20000 ? read_input(item, type, index) : 0;
              }};
    }
    default: {
      const Expression index = input_index(place, depth);
      return {concat(pointer, "[", index.text, "]"),
              [=](const Item& item) { return read_input(item, type, index.value(item)); }};
    }
  }
}

Expression Generator::stream_index(const Stream& stream, const Expression& slot) const {
  const int slot_stride = stream.planar ? geometry_.total() : 1;
  const int item_stride = stream.planar ? 1 : stream.slots;
  return {concat(stream.position.text, " * ", item_stride, " + ", slot.text, " * ", slot_stride),
          [=](const Item& item) {
            return stream.position.value(item) * item_stride + slot.value(item) * slot_stride;
          }};
}

Expression Generator::load(Place place, int depth) {
  const int kind = below(10);
  if (kind < 2 && !place.uniform) {
    const Expression index = index_below(array_size_, place);
    return {concat("array[", index.text, "]"),
            [=](const Item& item) { return item.array.at(index.value(item)); }};
  }
  if (place.isolated) return input_load(place, depth);
  if (kind == 2 && !place.uniform) {
    const int number = 1 + below(streams_.size() - 1);
    const Stream stream = streams_[number];
    const Expression index = stream_index(stream, index_below(stream.slots, place));
    return {concat("out", number, "[", index.text, "]"), [=](const Item& item) {
              const size_t offset = stream.offset + index.value(item) * stream.type.bits / 8;
              return stream.type.load(item.group->output, offset);
            }};
  }
  if (kind == 3 && !place.uniform && function_body_) return call();
  // Local memory changes only between two barriers, so it may be read anywhere else.
  if ((kind == 4 || kind == 5) && tile_type_) {
    const Expression index = index_below(geometry_.group_size(), place);
    return {concat("tile[", index.text, "]"),
            [=](const Item& item) { return item.group->tile.at(index.value(item)); }};
  }
  if (kind == 6 && tile_type_) {
    const int index = below(counter_count);
    return {concat("counters[", index, "]"),
            [=](const Item& item) -> Value { return item.group->counters[index]; }};
  }
  return input_load(place, depth);
}

Statement Generator::stream_store(int number, const Expression& slot,
                                  const Expression& value) const {
  const Stream stream = streams_[number];
  const Expression index = stream_index(stream, slot);
  return for_each_item(
      concat("out", number, "[", index.text, "] = ", value.text, ";"), [=](Item& item) {
        const size_t offset = index.value(item) * stream.type.bits / 8;
        stream.type.store(item.group->output, stream.offset + offset, value.value(item));
      });
}

Statement Generator::store(Place place) {
  if (place.isolated || one_in(3)) {
    const Expression parts[] = {index_below(array_size_, place), expression(array_type_, place)};
    return for_each_item(
        concat("array[", parts[0].text, "] = ", parts[1].text, ";"),
        [=](Item& item) { item.array.at(parts[0].value(item)) = parts[1].value(item); });
  }
  const int number = 1 + below(streams_.size() - 1);
  const Stream& stream = streams_[number];
  if (one_in(3)) {  // Neighbouring stores, which may become one wide one.
    std::vector<Statement> stores;
    for (int slot = 0; slot < stream.slots; slot++) {
      if (one_in(6)) continue;
      stores.push_back(
          stream_store(number, literal(int_type, slot), expression(stream.type, place, 0)));
    }
    return sequence(stores);
  }
  const Expression slot = index_below(stream.slots, place);
  return stream_store(number, slot, expression(stream.type, place));
}

// Sums and maxima, since their order does not matter.
Statement Generator::atomic(Place place, bool local) {
  const Expression parts[] = {index_below(counter_count, place), expression(uint_type, place, 0)};
  const bool is_maximum = !local && one_in(2);
  const int first = is_maximum ? counter_count : 0;
  return for_each_item(
      concat(is_maximum ? "atomic_max(&" : "atomic_add(&", local ? "counters[" : "totals[", first,
             " + ", parts[0].text, "], ", parts[1].text, ");"),
      [=](Item& item) {
        const Value index = first + parts[0].value(item), value = parts[1].value(item);
        if (local) {
          item.group->counters.at(index) += value;
        } else {
          const Value old = uint_type.load(item.group->output, 4 * index);
          uint_type.store(item.group->output, 4 * index,
                          is_maximum ? std::max(old, value) : old + value);
        }
      });
}

Statement Generator::tree_reduction() const {
  const int size = geometry_.group_size();
  const Statement step{concat("if (lane < step && lane + step < ", size,
                              ") tile[lane] ^= tile[lane + step];\n", barrier.text)};
  return {concat("for (int step = 128; step > 0; step >>= 1) ", braced(step.text), "\n"),
          [=](const Items& items) {
            if (items.empty()) return;
            std::vector<Value>& tile = items[0]->group->tile;
            for (int step = 128; step > 0; step >>= 1) {
              for (int i = 0; i < step && i + step < size; i++) tile[i] ^= tile[i + step];
            }
          }};
}

// Changes local memory, between barriers. Nothing there reads what it changes.
Statement Generator::exchange(Place place) {
  place.isolated = true;
  const Expression chosen = one_in(2) ? literal(int_type, 1) : condition(place);
  Statement change;
  if (one_in(4)) {
    change = atomic(place, true);
  } else {
    const Expression value = expression(*tile_type_, place, 1);
    const bool reversed = one_in(3);
    const int last = geometry_.group_size() - 1;
    change = for_each_item(
        concat("tile[", reversed ? concat(last, " - ") : "", "lane] = ", value.text, ";"),
        [=](Item& item) {
          item.group->tile[reversed ? last - item.lane : item.lane] = value.value(item);
        });
  }
  const Statement guarded{concat("if (", chosen.text, ") ", change.text),
                          [=](const Items& items) { change.run(those(items, chosen.value)); }};
  return sequence({barrier, guarded, barrier, one_in(5) ? tree_reduction() : Statement{}});
}

}  // namespace trefoil::random
