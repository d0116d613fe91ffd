#include "drivers/lanepipe/analysis/plan.h"

#include <algorithm>
#include <cmath>

#include "drivers/lanepipe/analysis/cost.h"
#include "drivers/lanepipe/analysis/crosswise.h"
#include "drivers/lanepipe/instructions.h"
#include "drivers/lanepipe/target.h"

namespace trefoil::lanepipe {
namespace {

// Bounds on what the parts of a gang may multiply: compile time, and the footprint in the caches of
// data and of decoded instructions.
constexpr unsigned most_instructions = 1800;
constexpr unsigned most_scratch_bytes = 32 << 10;
constexpr unsigned most_lanes = 32;
// Two units, with four cycles of latency each.
constexpr double ample_parallelism = 7;
// The processor by itself overlaps gangs that are shorter than this.
constexpr unsigned overlapped_instructions = 40;
// A larger gang too often holds the edge of an image.
constexpr unsigned most_items = 64;

// Enough lanes to fill a register with the usual element, but no more than a group's row has.
Gang single_vector(const Cost& cost, const Variant& variant) {
  Gang gang{.lanes = std::min(host_target().vector_bits / cost.element_bits, most_lanes),
            .element_bits = cost.element_bits};
  while (variant.walk != Walk::flat && gang.lanes > 4 &&
         (gang.lanes >= 2 * variant.extent()[0] ||
          (gang.lanes > host_target().lanes() && variant.extent()[0] % gang.lanes != 0))) {
    gang.lanes /= 2;
  }
  return gang;
}

// As many parts as the registers hold. They hide latency, and they share the scalar work.
unsigned count_parts(const Cost& cost, const Variant& variant, uint32_t lanes,
                     uint64_t scratch_bytes, bool crosswise) {
  const double live = std::max(cost.live_bits * lanes / host_target().vector_bits, 1.0);
  // With more lanes than usual, a word takes several registers.
  const unsigned instructions = cost.instructions * std::max(lanes / host_target().lanes(), 1U);
  const bool repeats = cost.loops || variant.walk != Walk::flat || crosswise;
  const bool brief = cost.instructions < overlapped_instructions;
  // More parts share more scalar work, but each row of a gang has its own to begin with.
  unsigned parts = repeats ? 8 : cost.instructions < 8 || (brief && variant.short_rows) ? 2 : 4;
  // Some spilling is worth it where too little else would hide the latency.
  const unsigned spilling_parts = cost.parallelism >= ample_parallelism ? 1
                                  : cost.loops || brief                 ? 2
                                                                        : 4;
  while (parts > 1 &&
         (parts * live > (parts > spilling_parts ? 1.0 : 2.0) * host_target().vector_registers ||
          parts * lanes > most_items ||
          parts * instructions * (parts > 2 ? 1.5 : 1) > most_instructions ||
          scratch_bytes * parts * lanes > most_scratch_bytes)) {
    parts /= 2;
  }
  return parts;
}

// The instructions that a gang spends on a value of this shape.
double copies(nir_scalar value, const Shape& shape, const Gang& gang) {
  // Scalar floats take the vector units too, and are broadcast in the end.
  const double scalar = gives_float(operation_of(value)) ? 1.5 : 0.5;
  return (shape.has(by_row) ? gang.rows : 1) * (shape.regular ? scalar : gang.columns);
}

double access_cost(const AccessInfo& access, const Shape& address, const Gang& gang) {
  const double rows = address.has(by_row) || access.kind != AccessInfo::Kind::load ? gang.rows : 1;
  if (address.regular && address.stride == 0) return rows * access.components;
  const bool dense = address.regular && access.is_dense(address.stride);
  // Global memory is seldom in the nearest cache.
  const double distance = access.space == Space::global ? 3 : 1;
  if (dense) return rows * gang.columns * distance * access.components;
  // More streams than the cache has ways evict each other.
  const double eviction = access.components > 4 && rows * gang.columns > 2 ? 4 : 1;
  return rows * gang.columns * eviction * 2 * gang.lanes * std::ceil(access.components / 4.0);
}

// A rough count of instructions for each work-item.
double estimated_time(nir_function_impl* function, const Variant& variant, const Gang& gang) {
  const Shapes shapes(function, variant, gang);
  double total = 0;
  nir_foreach_block(block, function) {
    double own = 2;
    nir_foreach_instr(instruction, block) {
      if (const auto access = access_of(instruction)) {
        // Four words of a lane move as one.
        own += access_cost(*access, shapes[access->address], gang) /
               (is_crosswise(*access, shapes, variant) ? std::min(gang.rows, 4U) : 1);
      } else if (nir_def* defined = nir_instr_def(instruction)) {
        own += copies({defined, 0}, shapes[{defined, 0}], gang);
      }
    }
    if (const nir_if* branch = nir_block_get_following_if(block)) {
      const Shape& condition = shapes[source(branch->condition)];
      if (condition.has(within_gang)) own += condition.regular ? 2 * gang.rows : 3 * gang.parts();
    }
    total += own * weight(block);
  }
  return total / gang.items();
}

bool fits(const Gang& gang, const Variant& variant) {
  if (variant.short_rows) return gang.columns == 1;
  if (variant.walk == Walk::flat) return gang.rows == 1 || variant.several_rows;
  const auto extent = variant.extent();
  return (gang.columns == 1 || extent[0] % gang.width() == 0) && extent[1] % gang.rows == 0;
}

bool has_crosswise_access(nir_function_impl* function, const Variant& variant) {
  const Gang pair{.lanes = host_target().lanes(), .rows = 2};
  if (!fits(pair, variant)) return false;
  const Shapes shapes(function, variant, pair);
  return any_instruction(&function->cf_node, [&](nir_instr* instruction) {
    const auto access = access_of(instruction);
    return access && is_crosswise(*access, shapes, variant);
  });
}

// Whole rows suit streams. A tile keeps in cache what its rows share, or what they write side by
// side.
bool wants_tiles(nir_function_impl* function, const Shapes& shapes) {
  return any_instruction(&function->cf_node, [&](nir_instr* instruction) {
    const auto access = access_of(instruction);
    if (!access || access->space != Space::global) return false;
    const Shape& address = shapes[access->address];
    const bool scattered = !address.regular || std::abs(address.stride) > 64;
    const bool shared =
        address.has(by_lane) && !address.has(by_row) && weight(instruction->block) > 1;
    return scattered || shared;
  });
}

}  // namespace

Plan plan_for(nir_shader* shader, const Variant& variant) {
  if (variant.scalar) return {};
  nir_function_impl* function = nir_shader_get_entrypoint(shader);
  Plan plan{.gang{.lanes = host_target().lanes()}};
  // A sub-group is one vector, and its operations see nothing of other parts. Where work-items
  // wait for each other, each further part would only wait longer.
  if (variant.subgroups || variant.waits) return plan;
  const Cost cost = estimate_cost(function, Shapes(function, variant, plan.gang));
  plan.gang = single_vector(cost, variant);

  const uint32_t lanes = plan.gang.lanes;
  const bool crosswise = has_crosswise_access(function, variant);
  const unsigned parts = count_parts(cost, variant, lanes, shader->scratch_size, crosswise);
  double least = INFINITY;
  for (uint32_t rows = 1; rows <= parts; rows *= 2) {
    for (uint32_t columns = parts / rows; columns >= 1; columns /= 2) {
      const Gang gang{lanes, columns, rows, plan.gang.element_bits};
      if (!fits(gang, variant) ||
          (variant.walk == Walk::flat && !cost.own_streams && gang.parts() * 2 < parts))
        continue;
      // Fewer parts, or more rows, have to be clearly better.
      const double estimate = estimated_time(function, variant, gang) *
                              std::pow(1.0 * parts / gang.parts(), 0.25) * (rows > 1 ? 1.1 : 1);
      if (estimate < least) {
        least = estimate;
        plan.gang = gang;
      }
    }
  }

  plan.tile_height = plan.gang.rows;
  if (variant.several_rows && wants_tiles(function, Shapes(function, variant, {lanes, 1, 2}))) {
    // Lines whose distance is a large power of two share a set of the cache, so few stay there.
    plan.tile_width = std::max(plan.gang.width(), crosswise ? 16U : 32U);
    plan.tile_height = crosswise ? 64 : 32;
  }
  return plan;
}

}  // namespace trefoil::lanepipe
