// Loads and stores of scalars: in the input, in the output's streams, and in named objects.

#include <algorithm>

#include "random/generator.h"

namespace trefoil::random {
namespace {

Value read_input(Type type, Value index) {
  return input().load(type, input_origin + index * type.size());
}

}  // namespace

// Any short or ushort, in the forms that a stride analysis must see through or must not trust.
Expression Generator::input_index(const Place& place, int depth) {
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

Expression Generator::input_load(const Place& place, int depth) {
  const Type type = integer_type();
  const std::string pointer = concat("((global const ", type.name(), "*)in)");
  switch (below(6)) {
    case 0: {
      const int length = pick({2, 3, 4, 8}), element = below(length);
      const Expression index = cast({8, false}, affine(place));
      return {
          concat("vload", length, "(", index.text, ", ", pointer, ").s", element),
          [=](const Item& item) { return read_input(type, index.value(item) * length + element); }};
    }
    case 1: {
      // The sum wraps round within a vector, and the lanes before that must not be loaded.
      const Expression number = affine(place);
      const std::string sum = concat("almost_wrapped + (uint)", number.text);
      return {concat("(", sum, " < 20000u ? ", pointer, "[", sum, "] : (", type.name(), ")0)"),
              [=, base = kernel_.scalars.almost_wrapped](const Item& item) {
                const Value index = uint_type.wrap(base + number.value(item));
                return index < 20000 ? read_input(type, index) : 0;
              }};
    }
    default: {
      const Expression index = input_index(place, depth);
      return {concat(pointer, "[", index.text, "]"),
              [=](const Item& item) { return read_input(type, index.value(item)); }};
    }
  }
}

Expression Generator::stream_index(const Stream& stream, const Expression& slot) const {
  const int slot_stride = stream.planar ? kernel_.geometry.total() : 1;
  const int item_stride = stream.planar ? 1 : stream.slots;
  return {concat(stream.position.text, " * ", item_stride, " + ", slot.text, " * ", slot_stride),
          [=](const Item& item) {
            return stream.position.value(item) * item_stride + slot.value(item) * slot_stride;
          }};
}

Expression Generator::load(Type type, const Place& place, int depth) {
  const int kind = below(12);
  if (kind < 2 && !place.uniform) {
    if (const auto result = pure_call(*scalar_layout(uint_type), place)) {
      return convert(type, uint_type, {result->text, [result = result->value](const Item& item) {
                                         return result(item).load(uint_type, 0);
                                       }});
    }
  }
  if (kind == 2 && !place.uniform) {
    if (const auto test = pointer_test(place)) {
      return convert(type, int_type, cast(int_type, *test));
    }
  }
  if (kind == 3 && !place.uniform && !place.isolated) {
    const int number = 1 + below(streams_.size() - 1);
    const Stream stream = streams_[number];
    const Expression index = stream_index(stream, index_below(stream.slots, place));
    return convert(
        type, stream.type,
        {concat(has(aliases) && one_in(2) ? "alias" : "out", number, "[", index.text, "]"),
         [stream, index = index.value](const Item& item) {
           const size_t offset = stream.offset + index(item) * stream.type.size();
           return item.group->machine.output.load(stream.type, offset);
         }});
  }
  // Local memory changes only between two barriers, so it may be read anywhere else.
  if ((kind == 4 || kind == 5) && has(barriers) && !place.isolated) {
    const Expression index = index_below(kernel_.geometry.group_size(), place);
    return convert(type, tile_type_,
                   {concat("tile[", index.text, "]"), [index = index.value](const Item& item) {
                      return item.group->tile.at(index(item));
                    }});
  }
  if (kind == 6 && has(barriers) && !place.isolated) {
    const int index = below(counter_count);
    return convert(type, uint_type,
                   {concat("counters[", index, "]"),
                    [=](const Item& item) -> Value { return item.group->counters[index]; }});
  }
  if (const auto found = kind < 10 ? locate_scalar(false, place) : std::nullopt) {
    return convert(type, found->layout->type, found->load());
  }
  const Type loaded = type.is_float ? int_type : type;
  return convert(type, loaded, cast(loaded, input_load(place, depth)));
}

Statement Generator::stream_store(int number, const Expression& slot, const Expression& value) {
  const Stream stream = streams_[number];
  const Expression index = stream_index(stream, slot);
  const bool by_alias = has(aliases) && !alias_is_const_ && one_in(2);
  return for_each_item(
      concat(by_alias ? "alias" : "out", number, "[", index.text, "] = ", value.text, ";"),
      [stream, index = index.value, value = value.value](Item& item) {
        const size_t offset = stream.offset + index(item) * stream.type.size();
        item.group->machine.output.store(stream.type, offset, value(item));
      });
}

Statement Generator::store_to_stream(const Place& place) {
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

// Reads and writes one element, which a loop may keep in a register.
Statement Generator::update_stream(const Place& place) {
  const int number = 1 + below(streams_.size() - 1);
  const Stream stream = streams_[number];
  const Expression index = stream_index(stream, literal(int_type, below(stream.slots)));
  const Expression value = expression(stream.type, place, 0);
  return for_each_item(concat("out", number, "[", index.text, "] ^= ", value.text, ";"),
                       [stream, index = index.value, value = value.value](Item& item) {
                         const size_t offset = stream.offset + index(item) * stream.type.size();
                         Bytes& output = item.group->machine.output;
                         output.store(stream.type, offset,
                                      output.load(stream.type, offset) ^ value(item));
                       });
}

// Stores to parts of one object, which may overlap, each through a plain cast of its address.
Statement Generator::store_in_pieces(Location whole, const Place& place) {
  whole.fixed = true;
  const bool is_vector = whole.layout->kind == Layout::Kind::vector;
  std::vector<Statement> stores(pick({2, 3, 4}));
  for (Statement& store : stores) {
    store = numbered(Statement{}, [&] {
      const Type type = is_vector && !one_in(6) ? whole.layout->type : any_type();
      const int count = has(vectors) && one_in(2) ? pick({2, 2, 2, 3, 4}) : 1;
      const LayoutPointer layout = count == 1 ? scalar_layout(type) : vector_layout(type, count);
      const int fitting = whole.layout->size / layout->size;
      const Location first = whole.moved("", layout, 0);
      if (fitting == 0 || !first.is_aligned()) return Statement{};
      const std::string base =
          concat("((", whole.reach.pointer_to(layout->name), ")&", whole.text, ")");
      const int last = count > 1 && one_in(2) ? 0 : fitting - 1;
      const Location piece = subscript(first, base, layout, 0, last, place);
      return count == 1 ? piece.store(expression(type, place, 0))
                        : piece.store(vector(type, count, place, 0));
    });
  }
  return sequence(stores);
}

Statement Generator::store_to_object(const Place& place) {
  if (has(casts) && one_in(7)) {
    const Want small{true, [](const Layout& layout) {
                       return !layout.holds_pointers && layout.size > 4 && layout.size <= 64;
                     }};
    if (const auto whole = find(small, place)) return store_in_pieces(*whole, place);
  }
  const int kind = below(12);
  if (kind < 3 && has(vectors)) return vector_store(place);
  if (kind >= 3 && kind < 6 && (!records_.empty() || long_record_)) return copy(place);
  if (kind >= 6 && kind < 8 && has(pointers)) return pointer_store(place);
  if (kind == 8 && (has(overruns) || has(pointers))) return sweep(place);
  const std::optional<Location> scalar = locate_scalar(true, place);
  if (!scalar) return assignment(place);
  return scalar->store(expression(scalar->layout->type, place, pick({0, 1, 1, 2})));
}

Statement Generator::store(Place place) {
  if (!place.isolated && one_in(4)) return store_to_stream(place);
  if (scope_.roots.empty() || one_in(2)) return store_to_object(place);
  // Stores close together in one object are those that an optimizer merges and drops.
  if (!place.focus) place.focus = below(scope_.roots.size());
  std::vector<Statement> stores(pick({2, 2, 3}));
  for (Statement& store : stores) {
    store = numbered(Statement{}, [&] { return store_to_object(place); });
  }
  budget_--;
  return sequence(stores);
}

}  // namespace trefoil::random
