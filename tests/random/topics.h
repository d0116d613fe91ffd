#pragma once

#include <bitset>
#include <string_view>

namespace trefoil::random {

// What a kernel may have beside integers, arrays, branches and loops. Each seed takes only some
// topics, so that a small kernel is dense in those.
enum Topic {
  gotos,
  barriers,
  calls,
  structs,
  packing,
  unions,
  casts,
  overruns,
  pointers,
  generics,
  long_copies,
  tables,
  vectors,
  floats,
  doubles,
  denormals,
  division,
  aliases,
  waits,
  atomic_loads,
  exits,
  topic_count,
};

using Topics = std::bitset<topic_count>;

struct TopicEntry {
  std::string_view name;
  int percent;  // Of the seeds.
};

inline constexpr TopicEntry topic_table[topic_count] = {
    {"gotos", 45},      {"barriers", 35}, {"calls", 30},    {"structs", 55},  {"packing", 50},
    {"unions", 40},     {"casts", 55},    {"overruns", 45}, {"pointers", 35}, {"generics", 50},
    {"long-copies", 8}, {"tables", 30},   {"vectors", 50},  {"floats", 35},   {"doubles", 30},
    {"denormals", 100}, {"division", 50}, {"aliases", 20},  {"waits", 8},     {"atomic-loads", 25},
    {"exits", 40},
};

}  // namespace trefoil::random
