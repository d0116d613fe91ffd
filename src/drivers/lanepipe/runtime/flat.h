#pragma once

// Launches whose gangs ignore the edges of work-groups.

#include <array>

#include "drivers/lanepipe/runtime/version.h"
#include "util/thread_pool.h"

namespace trefoil::lanepipe {

// Some positions, along each coordinate.
using Box = std::array<Interval, 3>;

// The tiles of a box, numbered with the first coordinate running fastest.
struct Tiling {
  Box box;
  uint64_t width;
  uint64_t height;
  bool merges;  // Neighbouring tiles are better run as one, row by row.

  uint64_t across() const;
  uint64_t down() const;
  uint64_t count() const { return across() * down() * box[2].size(); }
};

// The box starts at a multiple of any gang's sides.
Tiling tiling_for(const Plan& plan, const Box& box);

// For the work-items that fill no whole gang, and for gangs that are given up.
bool needs_narrow_code(const Plan& plan, const Outline& outline, const Tiling& tiling);

// One thread's work on the launch: optimistic code where it can, and other code for the rest.
void run_tiles(Claims& claims, Version& version, const Frame& frame, const Tiling& tiling);

}  // namespace trefoil::lanepipe
