#include "groups.h"

#include "latency.h"

namespace trefoil::bench {
namespace {

std::vector<Recipe> joined(std::initializer_list<std::vector<Recipe>> families) {
  std::vector<Recipe> all;
  for (const auto& family : families) all.insert(all.end(), family.begin(), family.end());
  return all;
}

}  // namespace

std::vector<RecipeGroup> recipe_groups() {
  return {
      {"kernels", joined({streaming_recipes(), filter_recipes(), matrix_recipes(),
                          cooperative_recipes(), integer_recipes(), math_recipes()})},
      {"irregular",
       joined({accumulator_recipes(), vector_recipes(), divergent_recipes(), modular_recipes(),
               physics_recipes(), cipher_recipes(), stepping_recipes(), control_recipes()})},
      {unseen_group, joined({unseen_float_recipes(), unseen_integer_recipes()})},
  };
}

std::vector<std::pair<const char*, const char*>> all_rows() {
  std::vector<std::pair<const char*, const char*>> rows;
  for (const RecipeGroup& group : recipe_groups()) {
    for (const Recipe& recipe : group.recipes) rows.emplace_back(group.name, recipe.name);
  }
  for (const char* name :
       {round_trip_name, enqueued_chain_name, replayed_chain_name, paused_name}) {
    rows.emplace_back("latency", name);
  }
  for (const char* name : latency_names) rows.emplace_back("latency", name);
  for (const auto& transfer : transfers) rows.emplace_back("bandwidth", transfer.first);
  for (const char* name : {triad_rows.opencl, triad_rows.native})
    rows.emplace_back("bandwidth", name);
  for (const RowPair& pair : {fma_rows, read_rows}) {
    for (const char* name : {pair.opencl, pair.native}) rows.emplace_back("ceilings", name);
  }
  return rows;
}

}  // namespace trefoil::bench
