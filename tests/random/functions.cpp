// Functions and their calls. One that is pure changes nothing but its own variables, and so may be
// called within an expression.

#include <utility>

#include "random/generator.h"

namespace trefoil::random {
namespace {

Aggregate as_bytes(const Layout& layout, const Expression& scalar) {
  return {scalar.text, [type = layout.type, is_pointer = layout.holds_pointers, size = layout.size,
                        scalar = scalar.value](const Item& item) {
            Bytes bytes;
            bytes.resize(size, Bytes::State::undefined);
            if (is_pointer) {
              bytes.store_address(0, scalar(item));
            } else {
              bytes.store(type, 0, scalar(item));
            }
            return bytes;
          }};
}

Aggregate as_bytes(const Layout& layout, const Vector& vector) {
  return {vector.text, [type = layout.type, count = layout.count, size = layout.size,
                        vector = vector.value](const Item& item) {
            Bytes bytes;
            bytes.resize(size, Bytes::State::undefined);
            const Lanes lanes = vector(item);
            for (int i = 0; i < count; i++) bytes.store(type, i * type.size(), lanes[i]);
            return bytes;
          }};
}

}  // namespace

Statement Generator::leave(const Place& place) {
  if (!place.result) {
    return for_each_item("return;", [](Item& item) { item.flow = Flow::returned; });
  }
  const Aggregate result = place.result->is_record()
                               ? aggregate(place.result, place)
                               : as_bytes(*place.result, infix(expression(uint_type, place, 1),
                                                               named(wrapping_operators, "^"),
                                                               uint_type, variable(digest)));
  return for_each_item(concat("return ", result.text, ";"), [result = result.value](Item& item) {
    item.result = result(item);
    item.flow = Flow::returned;
  });
}

void Generator::define_function() {
  Function function{new_name('f'), parameter_layouts_.empty() || one_in(2),
                    scalar_layout(uint_type)};
  std::vector<LayoutPointer> records = records_;
  if (long_record_) records.push_back(long_record_);
  if (function.pure && !records.empty() && !one_in(3)) function.result = pick(records);
  std::vector<LayoutPointer> layouts = parameter_layouts_;
  if (!records.empty() && !one_in(4)) {
    layouts.push_back(one_in(2) && function.result->is_record() ? function.result : pick(records));
  }
  if (has(vectors) && one_in(3)) layouts.push_back(any_vector());

  Scope outer = std::exchange(scope_, {tables_});
  std::string head = concat(pick({"", "", "static ", "__attribute__((noinline)) "}),
                            function.result->name, " ", function.name, "(", common_parameters);
  for (int i = 0; i < variable_count; i++) head += concat(", ", variable_types_[i].name(), " v", i);
  for (const LayoutPointer& layout : layouts) {
    function.parameters.push_back(allocate(new_name('a'), layout, Space::private_));
    scope_.roots.push_back({function.parameters.back()});
    head += concat(", ", layout->name, " ", function.parameters.back().text);
  }
  const Place place{
      .nesting = 1, .isolated = true, .pure = function.pure, .result = function.result};
  declare_ids();
  if (has(tables) && one_in(3)) declare_table(object_layout(), Space::private_);
  if (layouts.empty() || one_in(3)) declare_private(object_layout(), place);
  budget_ = pick({2, 3, 4});
  const Statement work = sequence({block(place, 3), observe_objects(place), leave(place)});
  function.body = after_declarations(scope_.declarations, work);
  scope_ = std::move(outer);

  definitions_.push_back({function.name, {concat(head, ") ", braced(function.body.text), "\n")}});
  functions_.push_back(function);
}

std::optional<Aggregate> Generator::call(const Function& function, const Place& place) {
  std::string text = function.name + "(in, w, small, almost_wrapped";
  for (int i = 0; i < variable_count; i++) text += concat(", v", i);
  std::vector<Action<Bytes, const Item&>> arguments;
  for (const Location& parameter : function.parameters) {
    const LayoutPointer& layout = parameter.layout;
    std::optional<Aggregate> argument;
    if (layout->kind == Layout::Kind::pointer) {
      if (const auto value = pointer(layout, place)) argument = as_bytes(*layout, *value);
    } else if (layout->holds_pointers) {
      if (const auto found = locate(layout, false, place)) argument = found->load_aggregate();
    } else if (layout->is_record()) {
      argument = aggregate(layout, place, 0);
    } else {
      argument = as_bytes(*layout, vector(layout->type, layout->count, place, 0));
    }
    if (!argument) return std::nullopt;
    text += ", " + argument->text;
    arguments.push_back(argument->value);
  }
  return Aggregate{text + ")", [function, arguments](const Item& caller) {
                     std::vector<Bytes> values;
                     for (const auto& argument : arguments) values.push_back(argument(caller));
                     Item callee = caller;
                     callee.flow = Flow::running;
                     for (size_t i = 0; i < values.size(); i++) {
                       callee.write(function.parameters[i].address(callee), values[i]);
                     }
                     function.body.run({&callee});
                     return callee.result;
                   }};
}

std::optional<Aggregate> Generator::pure_call(const Layout& result, const Place& place) {
  for (const Function& function : functions_) {
    // A call costs as much to build as its function does.
    if (!function.pure || function.result->name != result.name || budget_ < -2) continue;
    budget_ -= 2;
    return call(function, place);
  }
  return std::nullopt;
}

Statement Generator::call_statement(const Place& place) {
  const Function function = pick(functions_);
  if (function.result->is_record()) {
    const std::optional<Location> to = locate(function.result, true, place);
    if (const auto result = to ? call(function, place) : std::nullopt) return to->store(*result);
  } else if (const auto result =
                 function.pure || !place.pure ? call(function, place) : std::nullopt) {
    budget_--;
    return mix_into_digest({result->text, [result = result->value](const Item& item) {
                              return result(item).load(uint_type, 0);
                            }});
  }
  return store(place);
}

}  // namespace trefoil::random
