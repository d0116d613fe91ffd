#include "random/kernel.h"

#include "util/concat.h"

namespace trefoil::random {
namespace {

std::string list(const std::vector<size_t>& sizes) {
  std::string text;
  for (const size_t size : sizes) text += concat(" ", size);
  return text;
}

}  // namespace

Machine Kernel::run_on_host() const {
  Machine machine{objects, output};
  const int size = geometry.group_size();
  for (int index = 0; index < geometry.group_count(); index++) {
    Group group{machine, index, {}, std::vector<Value>(size), {}};
    group.scratch.resize(scratch_size, Bytes::State::undefined);
    std::vector<Item> items(size);
    Items all;
    for (int lane = 0; lane < size; lane++) {
      items[lane] = make_item(geometry, group, lane);
      items[lane].loop_counters.resize(loop_counter_count);
      all.push_back(&items[lane]);
    }
    body.run(all);
  }
  return machine;
}

std::string Kernel::describe() const {
  std::string names;
  for (int topic = 0; topic < topic_count; topic++) {
    if (topics[topic]) names += concat(" ", topic_table[topic].name);
  }
  return concat("// topics:", names, "\n// options: ", options, "\n// global",
                list(geometry.global), ", local", list(geometry.local), ", offset",
                list(geometry.offset), "\n// w = ", scalars.width, ", small = ", scalars.small,
                ", almost_wrapped = ", scalars.almost_wrapped, "\n", source);
}

}  // namespace trefoil::random
