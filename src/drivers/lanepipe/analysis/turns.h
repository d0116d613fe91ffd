#pragma once

#include <map>

#include "nir.h"

namespace trefoil::lanepipe {

// A guess at how often a block runs, from its depth in loops alone.
double weight(const nir_block* block);

// How many turns one work-item is expected to take in each loop.
class Turns {
 public:
  // Counts those that are known.
  explicit Turns(nir_function_impl* function);

  double operator[](const nir_loop* loop) const;
  // For a pass that adds a loop, or takes turns away from one.
  void set(const nir_loop* loop, double turns) { turns_[loop] = turns; }

 private:
  std::map<const nir_loop*, double> turns_;
};

}  // namespace trefoil::lanepipe
