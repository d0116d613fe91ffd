#include "drivers/lanepipe/analysis/crosswise.h"

#include "drivers/lanepipe/analysis/objects.h"
#include "drivers/lanepipe/analysis/steps.h"

namespace trefoil::lanepipe {
namespace {

// What a value gains from one row to the next, modulo 2^32.
std::optional<uint32_t> row_step(nir_scalar value, const Shapes& shapes) {
  return follow_step(value, true, [&](nir_scalar term) -> Step {
    if (!shapes[term].has(by_row)) return 0;
    const bool position = nir_scalar_is_intrinsic(term) &&
                          nir_scalar_intrinsic_op(term) == nir_intrinsic_load_global_invocation_id;
    return position ? Step(1) : std::nullopt;
  });
}

}  // namespace

bool is_crosswise(const AccessInfo& access, const Shapes& shapes, const Variant& variant) {
  const Shape& address = shapes[access.address];
  const bool jumps = !address.regular || !access.is_dense(address.stride);
  return jumps && access.components == 1 && access.bit_size >= 32 && !access.coherent &&
         access.kind != AccessInfo::Kind::atomic &&
         (access.space == Space::shared || access.space == Space::global) &&
         row_step(access.address, shapes) == access.bytes() && is_in_small_object(access, variant);
}

}  // namespace trefoil::lanepipe
