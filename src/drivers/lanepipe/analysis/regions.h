#pragma once

#include <set>
#include <vector>

#include "drivers/lanepipe/analysis/layouts.h"
#include "drivers/lanepipe/analysis/partition.h"

namespace trefoil::lanepipe {

// What each region has to do, and how values get from one to another.
class Regions : public Partition {
 public:
  Regions(nir_function_impl* function, const Shapes& shapes, const Layouts& layouts);

  // Whether the region does anything that one pass for the whole group would not do.
  bool needs_gangs(unsigned region) const { return busy_regions_.contains(region); }

  // Cheaper to compute again, in each region that needs it, than to keep.
  bool recomputed(nir_scalar value) const { return recompute_cost(value) <= cheap; }
  // Has to be kept for a later region.
  bool carried(nir_scalar value) const { return carried_[shapes_.index()(value)]; }
  // The loop's phi whose storage this value can take over, which saves a copy for each turn.
  nir_def* coalesced_phi(nir_scalar value) const;

 private:
  static constexpr uint8_t cheap = 12;

  nir_def* phi_to_take_over(nir_scalar value) const;
  void find_costs(nir_function_impl* function);
  void find_uses(nir_block* block);
  void use(nir_scalar value, unsigned region);
  uint8_t recompute_cost(nir_scalar value) const { return costs_[shapes_.index()(value)]; }

  const Shapes& shapes_;
  const Layouts& layouts_;
  std::set<unsigned> busy_regions_;
  std::vector<uint8_t> costs_;
  std::vector<bool> carried_;
  std::vector<unsigned> last_use_;
};

// Values that are the same wherever they are asked for: constants, arguments, sizes and the
// position.
bool is_ambient(nir_scalar value);

}  // namespace trefoil::lanepipe
