#pragma once

#include "drivers/lanepipe/analysis/shapes.h"

namespace trefoil::lanepipe {

// A guess at how often a block runs.
double weight(const nir_block* block);

// What a kernel does with vectors where it is hot.
struct Cost {
  unsigned instructions = 0;
  uint32_t element_bits = 32;  // The width that most of the work has.
  double live_bits = 0;        // That each lane keeps in registers, on average.
  double parallelism = 1;      // The instructions that could run side by side, on average.
  bool loops = false;
  bool own_streams = false;  // In a loop, each lane reads from a place of its own.
};

// `shapes` are those of a single vector.
Cost estimate_cost(nir_function_impl* function, const Shapes& shapes);

}  // namespace trefoil::lanepipe
