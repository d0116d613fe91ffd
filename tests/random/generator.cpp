#include "random/generator.h"

namespace trefoil::random {
namespace {

constexpr char shared_parameters[] =
    "global const uchar* in, int w, int small, uint almost_wrapped";

}  // namespace

Generator::Generator(uint64_t seed, std::set<int> omitted)
    : engine_(seed), omitted_(std::move(omitted)) {
  choose_geometry();
  scalars_ = {static_cast<int32_t>(geometry_.global[0]), below(7), ~0u - below(40)};
  for (Type& type : variable_types_) type = one_in(3) ? int_type : any_type();
  array_type_ = any_type();
  array_size_ = pick({2, 5, 8, 19, 70});
  if (one_in(2)) tile_type_ = any_type();
  choose_streams();
}

void Generator::choose_geometry() {
  const int dimensions = pick({1, 1, 2, 2, 3});
  const bool has_offset = one_in(3);
  do {
    geometry_ = {};
    for (int axis = 0; axis < dimensions; axis++) {
      const size_t size = axis == 0 ? pick({1, 2, 3, 4, 7, 8, 12, 16, 17, 31, 32, 33, 64, 100, 128})
                                    : pick({1, 1, 2, 3, 4, 5, 8, 16});
      geometry_.local.push_back(size);
      geometry_.global.push_back(size * (1 + below(size < 8 ? 9 : 3)));
      // Just under 2^32, an id that is cut to an int starts below zero and passes it.
      const size_t offset = axis == 0 && one_in(4) ? 0xffffffff - below(20) : below(20);
      geometry_.offset.push_back(has_offset ? offset : 0);
    }
  } while (geometry_.group_size() > 256 || geometry_.total() > 400);
}

void Generator::choose_streams() {
  const int total = geometry_.total(), turn = below(total);
  const Expression positions[] = {
      {"id", [](const Item& item) -> Value { return item.id; }},
      {concat("(", total - 1, " - id)"),
       [=](const Item& item) -> Value { return total - 1 - item.id; }},
      {concat("((id + ", turn, ") % ", total, ")"),
       [=](const Item& item) -> Value { return (item.id + turn) % total; }},
  };
  output_size_ = 2 * counter_count * sizeof(uint32_t);  // The global atomics' sums and maxima.
  const auto add = [&](const Stream& stream) {
    streams_.push_back(stream);
    output_size_ += (total * stream.slots * stream.type.bits / 8 + 31) / 32 * 32;
  };
  // The first stream gets the variables' last values.
  add({ulong_type, variable_count, output_size_, true, positions[0]});
  for (int i = 0; i < 3; i++) {
    add({any_type(), pick({1, 1, 2, 3, 4, 5, 8}), output_size_, one_in(3),
         positions[pick({0, 0, 0, 1, 2})]});
  }
}

Statement Generator::prologue() const {
  std::string id, lane;
  for (size_t axis = 0; axis < geometry_.global.size(); axis++) {
    const char* join = axis == 0 ? "" : " + ";
    const Geometry before{{geometry_.global.begin(), geometry_.global.begin() + axis},
                          {geometry_.local.begin(), geometry_.local.begin() + axis}};
    const int offset = static_cast<int>(geometry_.offset[axis]);
    id += concat(join, "(", "xyz"[axis], " - ", offset, ") * ",
                 axis == 1 ? "w" : std::to_string(before.total()));
    lane += concat(join, "(int)get_local_id(", axis, ") * ", before.group_size());
  }
  return for_each_item(
      concat("int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);\nint id = ", id,
             ";\nint lane = ", lane, ";\n", array_type_.name(), " array[", array_size_,
             "];\nfor (int i = 0; i < ", array_size_, "; i++) array[i] = 3 * i;"),
      [type = array_type_, size = array_size_](Item& item) {
        item.array.resize(size);
        for (int i = 0; i < size; i++) item.array[i] = type.wrap(3 * i);
      });
}

Statement Generator::declare_variables(Place place) {
  std::vector<Statement> declarations;
  for (int i = 0; i < variable_count; i++) {
    place.uniform = i < uniform_variable_count || one_in(4);
    const Expression initial = cast(variable_types_[i], one_in(2) ? affine(place)  //
                                                                  : input_load(place, 0));
    declarations.push_back(
        for_each_item(concat(variable_types_[i].name(), " v", i, " = ", initial.text, ";"),
                      [=](Item& item) { item.variables[i] = initial.value(item); }));
  }
  return sequence(declarations);
}

Statement Generator::declare_memory() const {
  std::string text = "global uint* totals = (global uint*)out;\n";
  for (size_t i = 0; i < streams_.size(); i++) {
    const std::string pointer = concat("global ", streams_[i].type.name(), "*");
    text += concat(pointer, " out", i, " = (", pointer, ")(out + ", streams_[i].offset, ");\n");
  }
  if (!tile_type_) return {text};
  const int size = geometry_.group_size();
  return {concat(text, "local ", tile_type_->name(), " tile[", size, "];\nlocal uint counters[",
                 counter_count, "];\ntile[lane] = 0;\nfor (int i = lane; i < ", counter_count,
                 "; i += ", size, ") counters[i] = 0;\nbarrier(CLK_LOCAL_MEM_FENCE);\n")};
}

Expression Generator::call() const {
  std::string text = "f(in, w, small, almost_wrapped";
  for (int i = 0; i < variable_count; i++) text += concat(", v", i);
  return {text + ")", [body = *function_body_](const Item& caller) {
            Item callee = caller;
            body.run({&callee});
            return callee.result;
          }};
}

std::string Generator::define_function() {
  const Place place{.nesting = 1, .in_function = true, .isolated = true};
  const Statement work = block(place, 3);
  const Expression result = expression(ulong_type, place);
  function_body_ = sequence({prologue(), work,
                             for_each_item(concat("return ", result.text, ";"),
                                           [=](Item& item) { item.result = result.value(item); })});
  std::string text = concat(one_in(2) ? "__attribute__((noinline)) " : "", "ulong f(");
  text += shared_parameters;
  for (int i = 0; i < variable_count; i++) text += concat(", ", variable_types_[i].name(), " v", i);
  return concat(text, ") ", braced(function_body_->text), "\n\n");
}

Kernel Generator::kernel() {
  const std::string function = one_in(3) ? define_function() : "";
  std::vector<Statement> parts = {
      {concat("in += ", input_origin, ";\n")}, prologue(), declare_memory(), declare_variables({})};
  parts.push_back(block({.converged = true, .barriers_follow = tile_type_.has_value()}, 6));
  parts.push_back(block({}, 3));
  for (int i = 0; i < variable_count; i++) {
    const Expression variable{concat("v", i), [=](const Item& item) { return item.variables[i]; }};
    parts.push_back(
        numbered(Statement{}, [&] { return stream_store(0, literal(int_type, i), variable); }));
  }
  const Statement body = sequence(parts);
  return {concat(function, "kernel void k(global uchar* out, ", shared_parameters, ") ",
                 braced(body.text), "\n"),
          geometry_, scalars_, output_size_, body};
}

}  // namespace trefoil::random
