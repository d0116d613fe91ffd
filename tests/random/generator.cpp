#include "random/generator.h"

namespace trefoil::random {

Kernel Generator::generate(uint64_t seed, Topics topics, const std::set<int>& omitted) {
  Generator generator(seed, topics, omitted);
  generator.write_kernel();
  return std::move(generator.kernel_);
}

Generator::Generator(uint64_t seed, Topics topics, const std::set<int>& omitted)
    : engine_(seed), omitted_(omitted), kernel_{topics} {
  choose_geometry();
  kernel_.scalars = {static_cast<int32_t>(kernel_.geometry.global[0]), below(7), ~0u - below(40)};
  kernel_.objects.push_back({Object::Home::input, Space::global, 0, input().size(), false});
  for (Type& type : variable_types_) type = one_in(3) ? int_type : any_type();
  variable_types_[digest] = uint_type;
  tile_type_ = integer_type();
  alias_is_const_ = one_in(3);
  waiting_lane_ = one_in(2) ? 0 : below(kernel_.geometry.group_size());
  reserve_output(2 * counter_count * sizeof(uint32_t));  // The global atomics' sums and maxima.
  locks_offset_ = reserve_output(16 * sizeof(uint32_t));
}

void Generator::choose_geometry() {
  Geometry& geometry = kernel_.geometry;
  const int dimensions = pick({1, 1, 2, 2, 3});
  const bool has_offset = one_in(3);
  // A fair lock crawls when there are more threads that want it than there are cores.
  const int most_groups = has(waits) ? 12 : 400, most_items = has(long_copies) ? 70 : 300;
  do {
    geometry = {};
    for (int axis = 0; axis < dimensions; axis++) {
      const size_t size = axis == 0 ? pick({1, 2, 3, 4, 7, 8, 12, 16, 17, 31, 32, 33, 64, 100, 128})
                                    : pick({1, 1, 2, 3, 4, 5, 8, 16});
      geometry.local.push_back(size);
      geometry.global.push_back(size * (1 + below(size < 8 ? 9 : 3)));
      // Just under 2^32, an id that is cut to an int starts below zero and passes it.
      const size_t offset = axis == 0 && one_in(4) ? 0xffffffff - below(20) : below(20);
      geometry.offset.push_back(has_offset ? offset : 0);
    }
  } while (geometry.group_size() > 256 || geometry.total() > most_items ||
           geometry.group_count() > most_groups);
}

void Generator::choose_streams() {
  const int total = kernel_.geometry.total(), turn = below(total);
  const Expression positions[] = {
      {"id", [](const Item& item) -> Value { return item.id; }},
      {concat("(", total - 1, " - id)"),
       [=](const Item& item) -> Value { return total - 1 - item.id; }},
      {concat("((id + ", turn, ") % ", total, ")"),
       [=](const Item& item) -> Value { return (item.id + turn) % total; }},
  };
  // The first stream gets the variables' last values.
  streams_ = {{ulong_type, variable_count, 0, true, positions[0]}};
  for (int i = 0; i < 2; i++) {
    streams_.push_back({integer_type(), pick({1, 1, 2, 3, 4, 5, 8}), 0, one_in(3),
                        positions[pick({0, 0, 0, 1, 2})]});
  }
  for (size_t i = 0; i < streams_.size(); i++) {
    Stream& stream = streams_[i];
    stream.offset = reserve_output(total * stream.slots * stream.type.size());
    for (const std::string buffer : {"out", "alias"}) {
      const Reach reach{Space::global, buffer == "out" || !alias_is_const_};
      const std::string type = reach.pointer_to(stream.type.name()), name = concat(buffer, i);
      declare(name,
              concat(type, " ", name, " = (", type, ")(", buffer, " + ", stream.offset, ");"));
    }
  }
  declare("totals", "global uint* totals = (global uint*)out;");
  declare("locks",
          concat("global atomic_uint* locks = (global atomic_uint*)(out + ", locks_offset_, ");"));
}

void Generator::declare(const std::string& name, const std::string& line) {
  scope_.declarations.push_back({name, {line + "\n"}});
}

void Generator::declare_ids() {
  const Geometry& geometry = kernel_.geometry;
  for (int axis = 0; axis < 3; axis++) {
    declare({"xyz"[axis]}, concat("int ", "xyz"[axis], " = get_global_id(", axis, ");"));
  }
  std::string id, lane;
  for (size_t axis = 0; axis < geometry.global.size(); axis++) {
    const char* join = axis == 0 ? "" : " + ";
    const Geometry before{{geometry.global.begin(), geometry.global.begin() + axis},
                          {geometry.local.begin(), geometry.local.begin() + axis}};
    const int offset = static_cast<int>(geometry.offset[axis]);
    id += concat(join, "(", "xyz"[axis], " - ", offset, ") * ",
                 axis == 1 ? "w" : std::to_string(before.total()));
    lane += concat(join, "(int)get_local_id(", axis, ") * ", before.group_size());
  }
  declare("id", concat("int id = ", id, ";"));
  declare("lane", concat("int lane = ", lane, ";"));
}

void Generator::declare_variables() {
  for (int i = 0; i < variable_count; i++) {
    const Place place{.uniform = i < uniform_variable_count || one_in(4)};
    const Type type = variable_types_[i];
    const Expression initial = numbered(literal(type, 0), [&] {
      return convert(type, int_type,
                     cast(int_type, one_in(2) ? affine(place) : input_load(place, 0)));
    });
    scope_.declarations.push_back(
        {concat("v", i), for_each_item(concat(type.name(), " v", i, " = ", initial.text, ";"),
                                       [i, value = initial.value](Item& item) {
                                         item.variables[i] = value(item);
                                       })});
  }
}

void Generator::write_kernel() {
  define_float_helpers();
  choose_records();
  declare("in", concat("in += ", input_origin, ";"));
  declare_ids();
  choose_streams();
  declare_variables();
  if (has(barriers)) declare_tile();
  std::string parameters = concat("global uchar* out, ", common_parameters);
  if (has(aliases)) {
    parameters += concat(", global ", alias_is_const_ ? "const " : "", "uchar* alias");
  }
  if (!records_.empty() && one_in(4)) parameters += ", " + declare_record_argument();
  declare_objects();
  if (has(pointers)) declare_pointers();
  for (int count = has(calls) ? pick({1, 1, 2}) : 0; count > 0; count--) define_function();

  std::vector<Statement> parts;
  if (has(waits) && one_in(2)) {
    parts.push_back(numbered(Statement{}, [&] { return wait_for_earlier_group(); }));
  }
  budget_ = pick({5, 7, 9, 12, 16}) - 2 * functions_.size();
  const Place top{.converged = true, .barriers_follow = has(barriers)};
  if (has(gotos)) parts.push_back(statement(top));
  if (has(gotos) && one_in(2)) {
    parts.push_back(numbered(Statement{}, [&] { return goto_region(top); }));
  }
  do {
    parts.push_back(statement(top));
  } while (budget_ > 0);
  // With no barrier to come, a work-item may return alone.
  if (has(barriers) && one_in(2)) parts.push_back(statement({.nesting = 1}));
  parts.push_back(observe_objects({}));
  for (int i = 0; i < variable_count; i++) {
    parts.push_back(numbered(Statement{}, [&] {
      return stream_store(0, literal(int_type, i),
                          convert(ulong_type, variable_types_[i], variable(i)));
    }));
  }

  Statement body = after_declarations(scope_.declarations, sequence(parts));
  body.text = concat("kernel void k(", parameters, ") ", braced(body.text), "\n");
  kernel_.body = after_declarations(definitions_, body);
  kernel_.source = (has(floats) ? "#pragma OPENCL FP_CONTRACT OFF\n" : "") + kernel_.body.text;
  kernel_.options = "-w";
  if (has(generics) || has(waits) || has(atomic_loads)) kernel_.options += " -cl-std=CL3.0";
  if (has(floats) && has(division)) kernel_.options += " -cl-fp32-correctly-rounded-divide-sqrt";
}

}  // namespace trefoil::random
