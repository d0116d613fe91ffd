#include "drivers/lanepipe/plan/plan.h"

#include <algorithm>
#include <cmath>

#include "drivers/lanepipe/analysis/crosswise.h"
#include "drivers/lanepipe/analysis/order.h"
#include "drivers/lanepipe/instructions.h"
#include "drivers/lanepipe/plan/estimate.h"
#include "drivers/lanepipe/target.h"
#include "nir/positions.h"
#include "util/concat.h"

namespace trefoil::lanepipe {
namespace {

// Bounds on what the parts of a gang may multiply: compile time, and the footprint in the caches.
constexpr unsigned most_gang_instructions = 14000;
constexpr unsigned most_scratch_bytes = 32 << 10;
constexpr unsigned most_lanes = 32;
constexpr unsigned most_parts = 8;
// A mask is one word, and a larger gang too often holds the edge of an image.
constexpr unsigned most_items = 64;
// Past this many only packs are tried, which make the code shorter by more than the look costs.
constexpr unsigned most_instructions_to_rearrange = 30000;

// Enough lanes to fill a register with the usual element, but no more than a group's row has.
uint32_t full_lanes(uint32_t element_bits, const Variant& variant) {
  uint32_t lanes = std::min(host_target().vector_bits / element_bits, most_lanes);
  while (variant.walk != Walk::flat && lanes > 4 &&
         (lanes >= 2 * variant.extent()[0] ||
          (lanes > host_target().lanes() && variant.extent()[0] % lanes != 0))) {
    lanes /= 2;
  }
  return lanes;
}

bool fits(const Gang& gang, const Variant& variant) {
  if (variant.refills) return gang.rows == 1;
  if (variant.short_rows) return gang.columns == 1;
  if (variant.walk == Walk::flat) return gang.rows == 1 || variant.several_rows;
  const auto extent = variant.extent();
  return (gang.columns == 1 || extent[0] % gang.width() == 0) && extent[1] % gang.rows == 0;
}

std::vector<Gang> gangs_for(const Arrangement& arrangement, const Estimator& estimator) {
  const Variant& variant = arrangement.variant;
  if (variant.scalar) return {Gang{}};
  const uint32_t full = full_lanes(estimator.element_bits(), variant);
  const uint32_t fewest = arrangement.packs.empty() ? full : 2;
  std::vector<Gang> gangs;
  for (uint32_t lanes = full; lanes >= fewest; lanes /= 2) {
    for (uint32_t parts = 1; parts <= most_parts; parts *= 2) {
      const uint32_t items = lanes * parts;
      const uint64_t copies = std::max(items / std::min(full, host_target().lanes()), 1U);
      if (parts > 1 &&
          (items > most_items || copies * estimator.instructions() > most_gang_instructions ||
           uint64_t{arrangement.shader->scratch_size} * items > most_scratch_bytes)) {
        break;
      }
      // Narrow vectors side by side are no better than one wide one.
      for (uint32_t rows = lanes == full ? 1 : parts; rows <= parts; rows *= 2) {
        const Gang gang{lanes, parts / rows, rows, estimator.element_bits()};
        if (fits(gang, variant)) gangs.push_back(gang);
      }
    }
  }
  return gangs;
}

// Groups that walk through global memory in a loop, as in a matrix product, mostly share what they
// read with those beside them and with those below.
uint32_t band_for(const Arrangement& arrangement) {
  const bool walks = any_instruction(&arrangement.function()->cf_node, [](nir_instr* instruction) {
    const auto access = access_of(instruction);
    nir_loop* loop = loop_of(&instruction->block->cf_node);
    return access && access->space == Space::global && loop &&
           any_instruction(&loop->cf_node, is_group_barrier);
  });
  // A kernel that looks at its atomics may tell the order of groups, and expect the usual one.
  return walks && !sees_order_of_atomics(arrangement.shader.get()) ? 4 : 1;
}

// Whole rows suit streams. A tile keeps in cache what its rows share, or what they write side by
// side. The result is its width and height, or zeros.
std::pair<uint32_t, uint32_t> tile_for(const Arrangement& arrangement) {
  const Variant& variant = arrangement.variant;
  if (variant.walk != Walk::flat) return {0, band_for(arrangement)};
  if (!variant.several_rows || variant.refills) return {};
  const Shapes shapes(arrangement.function(), variant, {.lanes = host_target().lanes(), .rows = 2});
  bool wanted = false;
  bool crosswise = false;
  for_each_instruction(&arrangement.function()->cf_node, [&](nir_instr* instruction) {
    const auto access = access_of(instruction);
    if (!access || access->space != Space::global) return;
    const Shape& address = shapes[access->address];
    wanted |= !address.regular || std::abs(address.stride) > 64;
    wanted |= address.has(by_lane) && !address.has(by_row) && weight(instruction->block) > 1;
    crosswise |= is_crosswise(*access, shapes, variant);
  });
  if (!wanted) return {};
  // Lines whose distance is a large power of two share a set of the cache, so few stay there.
  return crosswise ? std::pair{16U, 64U} : std::pair{32U, 32U};
}

// What no estimate sees: more code takes longer to make, a large gang more often meets an edge,
// rows are more streams for the prefetcher, and scalar code is at the mercy of its branches.
double doubt(const Approach& approach, const Gang& gang, const Estimator& estimator) {
  const double size = 1 + (gang.parts() - 1) * estimator.instructions() / 15000.0;
  const double parts = std::pow(1.02, std::log2(gang.parts())) * (gang.parts() > 4 ? 1.2 : 1);
  const double rows = gang.rows == 1 ? 1 : gang.rows > 2 && !estimator.has_loops() ? 1.2 : 1.05;
  const double alone = !approach.alone ? 1 : approach.packs ? 1.1 : 1.25;
  return size * parts * rows * alone * (approach.splits ? 1.1 : 1);
}

// A pack that takes more registers than this in one part hides no more latency, and LLVM spills it.
double bulk(const Packs& packs, const Gang& gang) {
  constexpr double useful_registers = 4;
  size_t longest = 0;
  for (const Pack& pack : packs) longest = std::max(longest, pack.members.size());
  const double registers =
      double(longest * gang.lanes * gang.element_bits) / host_target().vector_bits;
  return std::pow(1.12, std::log2(std::max(registers / useful_registers, 1.0)));
}

class Planner {
 public:
  Planner(const nir_shader& shader, const Variant& variant) : shader_(shader), variant_(variant) {}

  // Returns whether the approach applies.
  bool consider(const Approach& approach) {
    const auto arrangement = arrange(shader_, variant_, approach);
    if (!arrangement) return false;
    const Estimator estimator(*arrangement);
    const auto [width, height] = tile_for(*arrangement);
    lockstep_ |= assumes_lockstep(arrangement->function(), estimator.spread());
    for (const Gang& gang : gangs_for(*arrangement, estimator)) {
      const double cycles = estimator.cycles(gang);
      if (std::isinf(cycles)) continue;
      plans_.push_back(
          {approach, gang, width != 0 ? std::max(width, gang.width()) : 0,
           variant_.walk == Walk::flat ? std::max(height, gang.rows) : height,
           float(std::min(
               cycles * doubt(approach, gang, estimator) * bulk(arrangement->packs, gang), 1e30))});
    }
    return true;
  }

  // An estimate errs most between approaches, so the best of each comes before any second best.
  std::vector<Plan> ranked() {
    std::ranges::stable_sort(plans_, {}, &Plan::cycles);
    if (lockstep_) {
      const auto width = [](const Plan& plan) {
        return std::min(plan.gang.width(), lockstep_lanes);
      };
      Plan widest = *std::ranges::max_element(plans_, {}, width);
      widest.is_required = true;
      return {widest};
    }
    std::vector<Plan> leaders;
    std::vector<Plan> others;
    for (const Plan& plan : plans_) {
      const bool seen = std::ranges::count(leaders, plan.approach, &Plan::approach) != 0;
      (seen ? others : leaders).push_back(plan);
    }
    leaders.insert(leaders.end(), others.begin(), others.end());
    return leaders;
  }

 private:
  const nir_shader& shader_;
  const Variant& variant_;
  std::vector<Plan> plans_;
  bool lockstep_ = false;
};

// A debugger follows one work-item at a time, unless the results need more.
Plan stepped_plan(const nir_shader& shader, const Variant& variant) {
  if (variant.subgroups) return {.gang{.lanes = subgroup_size_of(shader)}, .is_required = true};
  if (shader.info.shared_size + shader.info.cs.has_variable_shared_mem != 0 && !variant.scalar &&
      !variant.waits) {
    Planner planner(shader, variant);
    planner.consider({});
    if (const Plan best = planner.ranked().front(); best.is_required) return best;
  }
  return {.approach{.alone = true}, .is_required = true};
}

}  // namespace

std::string Plan::text() const {
  std::string text =
      approach.alone ? "one work-item at a time"
                     : concat(gang.rows, " x ", gang.columns, " vectors of ", gang.lanes, " lanes");
  if (approach.packs) text += ", with short vectors kept whole";
  if (approach.refills) text += ", refilling idle lanes";
  if (approach.splits) text += ", with loops split by accumulator";
  if (approach.spreads) text += ", with turns side by side";
  if (approach.separates) text += ", with local records taken apart";
  return text;
}

std::vector<Plan> plans_for(const nir_shader& shader, const Variant& variant) {
  if (is_stepped(&shader)) return {stepped_plan(shader, variant)};
  // A sub-group is one vector, which LLVM spreads over as many registers as it needs, and its
  // operations see nothing of other parts. Where work-items wait for each other, each further part
  // would only wait longer. And rearranged code would not read the clock where the kernel does.
  if (variant.subgroups || variant.waits || variant.reads_clock) {
    const uint32_t lanes = variant.subgroups ? subgroup_size_of(shader) : host_target().lanes();
    return {variant.scalar ? Plan{{.alone = true}} : Plan{.gang{.lanes = lanes}}};
  }
  unsigned size = 0;
  for_each_instruction(&nir_shader_get_entrypoint(&shader)->cf_node, [&](nir_instr*) { ++size; });
  Planner planner(shader, variant);
  planner.consider({.alone = variant.scalar});
  const bool packs = planner.consider({.alone = variant.scalar, .packs = true});
  if (variant.scalar) {
    if (size <= most_instructions_to_rearrange &&
        planner.consider({.alone = true, .spreads = true})) {
      planner.consider({.alone = true, .spreads = true, .separates = true});
    }
    return planner.ranked();
  }
  if (packs) planner.consider({.alone = true, .packs = true});
  if (size > most_instructions_to_rearrange) return planner.ranked();
  planner.consider({.alone = true});
  planner.consider(variant.walk == Walk::flat ? Approach{.refills = true}
                                              : Approach{.separates = true});
  if (planner.consider({.splits = true}) && packs)
    planner.consider({.packs = true, .splits = true});
  return planner.ranked();
}

}  // namespace trefoil::lanepipe
