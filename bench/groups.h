#pragma once

#include <utility>
#include <vector>

#include "trials.h"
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

inline constexpr char round_trip_name[] = "round_trip";
inline constexpr char enqueued_chain_name[] = "chain_enqueued";
inline constexpr char replayed_chain_name[] = "chain_replayed";
inline constexpr char paused_name[] = "after_pause";

inline constexpr std::pair<const char*, Transfer> transfers[] = {
    {"write_buffer", Transfer::write},
    {"read_buffer", Transfer::read},
    {"copy_buffer", Transfer::copy},
    {"fill_buffer", Transfer::fill},
};

// The rows of a kernel and of a native loop that does the same work.
struct RowPair {
  const char* kernel;
  const char* opencl;
  const char* native;
};

inline constexpr RowPair triad_rows{"triad", "opencl_triad", "native_triad"};
inline constexpr RowPair fma_rows{"fma_peak", "opencl_fma", "native_fma"};
inline constexpr RowPair read_rows{"read_peak", "opencl_read", "native_read"};

// Each row's group and name.
std::vector<std::pair<const char*, const char*>> all_rows();

}  // namespace trefoil::bench
