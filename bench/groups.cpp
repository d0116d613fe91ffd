#include "groups.h"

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

}  // namespace trefoil::bench
