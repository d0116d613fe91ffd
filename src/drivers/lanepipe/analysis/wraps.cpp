#include "drivers/lanepipe/analysis/wraps.h"

#include <bit>

#include "drivers/lanepipe/analysis/steps.h"
#include "drivers/lanepipe/target.h"

namespace trefoil::lanepipe {
namespace {

// In a longer ring, few gangs hold the jump.
constexpr uint64_t most_gangs_in_ring = 8;
constexpr unsigned most_wraps_followed = 8;

// The count of values that `x & mask` or `x % size` goes through, or zero.
uint64_t ring_of(nir_scalar value) {
  const nir_op operation = operation_of(value);
  const bool divides = operation == nir_op_umod || operation == nir_op_irem;
  if ((operation != nir_op_iand && !divides) || !nir_scalar_is_const(operand(value, 1))) return 0;
  const uint64_t constant = nir_scalar_as_uint(operand(value, 1));
  return divides ? constant : std::has_single_bit(constant + 1) ? constant + 1 : 0;
}

class WrapFinder {
 public:
  explicit WrapFinder(const Shapes& shapes) : shapes_(shapes) {}

  bool wraps = false;

  // From lane to lane, between jumps.
  Step step_of(nir_scalar value) {
    return follow_step(value, true, [this](nir_scalar term) { return own_step(term); });
  }

 private:
  bool is_short_ring(nir_scalar value) const {
    const Gang& gang = shapes_.gang();
    return ring_of(value) >= gang.lanes && ring_of(value) <= most_gangs_in_ring * gang.width();
  }

  Step own_step(nir_scalar value) {
    if (shapes_[value].exact()) return shapes_[value].stride;
    if (++followed_ > most_wraps_followed) return std::nullopt;
    if (is_short_ring(value)) {
      wraps = true;
      return step_of(operand(value, 0));
    }
    nir_instr* maker = value.def->parent_instr;
    if (maker->type != nir_instr_type_phi || nir_cf_node_prev(&maker->block->cf_node)) {
      return std::nullopt;
    }
    // A place that goes round a ring from turn to turn keeps the step that it starts with.
    Step first;
    nir_foreach_phi_src(way, nir_instr_as_phi(maker)) {
      if (way->pred->index < maker->block->index) {
        first = step_of(source(way->src));
      } else if (!is_short_ring(source(way->src))) {
        return std::nullopt;
      }
    }
    wraps = true;
    return first;
  }

  const Shapes& shapes_;
  unsigned followed_ = 0;
};

}  // namespace

bool wraps_round(const AccessInfo& access, const Shapes& shapes) {
  if (access.space != Space::shared || access.kind == AccessInfo::Kind::atomic ||
      access.components != 1 || access.bit_size < 32 || shapes.gang().lanes < 4 ||
      shapes[access.address].exact() || !host_target().masked_access) {
    return false;
  }
  WrapFinder finder(shapes);
  const Step step = finder.step_of(access.address);
  return step && uint32_t(*step) == access.bytes() && finder.wraps;
}

}  // namespace trefoil::lanepipe
