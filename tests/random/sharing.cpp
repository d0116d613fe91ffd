// What work-items do together: atomics, and changes of local memory between barriers.

#include <algorithm>

#include "random/generator.h"

namespace trefoil::random {
namespace {

constexpr char barrier[] = "barrier(CLK_LOCAL_MEM_FENCE);\n";

}  // namespace

void Generator::declare_tile() {
  const int size = kernel_.geometry.group_size();
  const std::string wait = "barrier(CLK_LOCAL_MEM_FENCE);";
  declare("tile",
          concat("local ", tile_type_.name(), " tile[", size, "];\ntile[lane] = 0;\n", wait));
  declare("counters", concat("local uint counters[", counter_count, "];\nfor (int j = lane; j < ",
                             counter_count, "; j += ", size, ") counters[j] = 0;\n", wait));
  declare("arrivals",
          concat("local atomic_uint arrivals;\nif (lane == 0) atomic_init(&arrivals, 0);\n", wait));
}

// Sums and maxima, since their order does not matter.
Statement Generator::atomic(const Place& place, bool local) {
  const Expression slot = index_below(counter_count, place),
                   operand = expression(uint_type, place, 0);
  const bool is_maximum = !local && one_in(2);
  const int first = is_maximum ? counter_count : 0;
  return for_each_item(
      concat(is_maximum ? "atomic_max(&" : "atomic_add(&", local ? "counters[" : "totals[", first,
             " + ", slot.text, "], ", operand.text, ");"),
      [=, slot = slot.value, operand = operand.value](Item& item) {
        const Value index = first + slot(item), value = operand(item);
        if (local) {
          item.group->counters.at(index) += value;
        } else {
          Bytes& output = item.group->machine.output;
          const Value old = output.load(uint_type, 4 * index);
          output.store(uint_type, 4 * index, is_maximum ? std::max(old, value) : old + value);
        }
      });
}

Statement Generator::tree_reduction() const {
  const int size = kernel_.geometry.group_size();
  const std::string step = concat("if (lane < step && lane + step < ", size,
                                  ") tile[lane] ^= tile[lane + step];\n", barrier);
  return {concat("for (int step = 128; step > 0; step >>= 1) ", braced(step), "\n"),
          [=](const Items& items) {
            std::vector<Value>& tile = items[0]->group->tile;
            for (int step = 128; step > 0; step >>= 1) {
              for (int i = 0; i < step && i + step < size; i++) tile[i] ^= tile[i + step];
            }
          }};
}

// What an atomic reads depends on the order of the work-items, but a variable must keep it.
Statement Generator::carry_across_barrier() {
  const size_t offset = reserve_output(kernel_.geometry.total() * sizeof(uint32_t));
  const char* const relaxed = "memory_order_relaxed, memory_scope_work_group)";
  const std::string read =
      one_in(4) ? "atomic_fetch_or_explicit(&arrivals, 0, " : "atomic_load_explicit(&arrivals, ";
  return for_each_item(
      braced(concat("volatile global uint* kept = (global uint*)(out + ", offset, ") + id;\n",
                    "atomic_fetch_add_explicit(&arrivals, 1, ", relaxed, ";\nuint seen = ", read,
                    relaxed, ";\n*kept = seen;\n", barrier, "v", digest, " = v", digest,
                    " * 31 + (seen - *kept);\n*kept = 0;")),
      [](Item& item) { item.mix(0); });
}

// Changes local memory, between barriers. No other work-item there reads what one changes.
Statement Generator::exchange(Place place) {
  if (has(atomic_loads) && one_in(2)) return carry_across_barrier();
  place.isolated = true;
  place.converged = false;
  const int last = kernel_.geometry.group_size() - 1;
  const auto shared = std::ranges::find_if(scope_.roots, &Root::shared);
  if (shared != scope_.roots.end() && one_in(2)) {
    place.owns_shared = true;
    place.focus = shared - scope_.roots.begin();
    const Expression owner = is_lane(below(last + 1));
    return sequence({{barrier}, only_if(owner, store(place)), {barrier}});
  }
  const Expression chosen = one_in(2) ? literal(int_type, 1) : condition(place);
  Statement change;
  if (one_in(4)) {
    change = atomic(place, true);
  } else {
    const Expression value = expression(tile_type_, place, 1);
    const bool reversed = one_in(3);
    change = for_each_item(
        concat("tile[", reversed ? concat(last, " - ") : "", "lane] = ", value.text, ";"),
        [=, value = value.value](Item& item) {
          item.group->tile[reversed ? last - item.lane : item.lane] = value(item);
        });
  }
  return sequence(
      {{barrier}, only_if(chosen, change), {barrier}, one_in(5) ? tree_reduction() : Statement{}});
}

}  // namespace trefoil::random
