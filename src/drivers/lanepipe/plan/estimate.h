#pragma once

#include "drivers/lanepipe/analysis/shapes.h"
#include "drivers/lanepipe/plan/arrangement.h"

namespace trefoil::lanepipe {

// Guesses the cycles that one work-item takes, for any gang.
class Estimator {
 public:
  explicit Estimator(const Arrangement& arrangement);

  // The width that most of the work on vectors has.
  uint32_t element_bits() const { return element_bits_; }
  // That each part of a gang adds to the code.
  unsigned instructions() const { return instructions_; }

  bool has_loops() const { return !recurrences_.empty(); }
  const Shapes& spread() const { return spread_; }

  // Infinite if the gang makes nothing of the arrangement's packs.
  double cycles(const Gang& gang) const;

 private:
  friend class GangEstimate;

  void measure(nir_instr* instruction, std::map<unsigned, double>& work);
  double time_of(nir_cf_node* node, std::vector<double>& ready) const;

  const Arrangement& arrangement_;
  Variant spread_variant_;
  Shapes spread_;  // For one whole vector. They tell what depends on each work-item's data.
  uint32_t element_bits_ = 32;
  unsigned instructions_ = 0;
  std::vector<bool> folded_;                       // Into the address of an access.
  std::vector<uint32_t> last_use_;                 // Within the value's own loop.
  std::vector<double> depths_;                     // The longest chain of each block.
  std::map<const nir_loop*, double> recurrences_;  // The least time for a turn.
};

}  // namespace trefoil::lanepipe
