#pragma once

#include <vector>

#include "workload.h"

namespace trefoil::bench {

// Workloads that share a table and a geometric mean.
struct RecipeGroup {
  const char* name;
  std::vector<Recipe> recipes;
};

std::vector<RecipeGroup> recipe_groups();

}  // namespace trefoil::bench
