#pragma once

#include <vector>

#include "workload.h"

namespace trefoil::bench {

// Held out from tuning, so its rows are neither run nor listed unless they are asked for by name.
inline constexpr char unseen_group[] = "unseen";

// Workloads that share a table and a geometric mean.
struct RecipeGroup {
  const char* name;
  std::vector<Recipe> recipes;
};

std::vector<RecipeGroup> recipe_groups();

}  // namespace trefoil::bench
