#include "drivers/lanepipe/analysis/plan.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "drivers/lanepipe/analysis/shapes.h"
#include "drivers/lanepipe/instructions.h"
#include "drivers/lanepipe/target.h"

namespace trefoil::lanepipe {
namespace {

// Bounds on what the parts of a gang may multiply: compile time and the cache's footprint.
constexpr unsigned most_instructions = 3000;
constexpr unsigned most_scratch_bytes = 32 << 10;

// A guess at how often a block runs.
double weight(const nir_block* block) {
  double turns = 1;
  for (const nir_loop* loop = loop_of(&block->cf_node); loop; loop = loop_of(&loop->cf_node)) {
    turns *= 16;
  }
  return turns;
}

// What is hot in a kernel, from the shapes of a single vector.
struct Census {
  unsigned instructions = 0;
  bool loops = false;
  double live = 0;  // The vector registers in use, on average.
};

// Doubles take two registers a vector, so kernels full of them get half the lanes.
bool mostly_doubles(nir_function_impl* function) {
  double balance = 0;
  for_each_instruction(&function->cf_node, [&](nir_instr* instruction) {
    if (instruction->type != nir_instr_type_alu) return;
    const auto* alu = nir_instr_as_alu(instruction);
    if (nir_alu_type_get_base_type(nir_op_infos[alu->op].output_type) != nir_type_float) return;
    balance += weight(instruction->block) * (alu->def.bit_size == 64 ? 1 : -1);
  });
  return balance > 0;
}

Census take_census(nir_function_impl* function, const Shapes& shapes, uint32_t lanes) {
  Census census;
  // A value that comes from outside a loop is not counted in it: it can be a memory operand.
  std::vector<uint32_t> last_use(shapes.index().size());
  const auto use = [&](nir_scalar value, const nir_block* block, uint32_t place) {
    if (loop_of(&block->cf_node) != loop_of(&value.def->parent_instr->block->cf_node)) return;
    last_use[shapes.index()(value)] = std::max(last_use[shapes.index()(value)], place);
  };
  for_each_instruction(&function->cf_node, [&](nir_instr* instruction) {
    if (instruction->type != nir_instr_type_phi) {
      for_each_operand(instruction, [&](nir_scalar value) {
        use(value, instruction->block, instruction->index);
      });
      return;
    }
    nir_foreach_phi_src(incoming, nir_instr_as_phi(instruction)) {
      use(source(incoming->src), incoming->pred, incoming->pred->end_ip);
    }
  });

  std::vector<std::pair<uint32_t, double>> alive;
  double total = 0;
  for_each_instruction(&function->cf_node, [&](nir_instr* instruction) {
    std::erase_if(alive, [&](auto& value) { return value.first <= instruction->index; });
    nir_def* defined = nir_instr_def(instruction);
    if (!defined || shapes[{defined, 0}].regular) return;
    const double registers =
        std::max(1.0, 1.0 * defined->bit_size * lanes / host_target().vector_bits);
    // Past this many, the answer is the same.
    for (unsigned component = 0; component < defined->num_components && alive.size() < 64;
         ++component) {
      alive.emplace_back(last_use[shapes.index()({defined, component})], registers);
    }
    ++census.instructions;
    const double turns = weight(instruction->block);
    census.loops |= turns > 1;
    total += turns;
    for (const auto& value : alive) census.live += turns * value.second;
  });
  census.live /= std::max(total, 1.0);
  return census;
}

// As many parts as the registers hold. They hide latency, and they share the scalar work.
unsigned count_parts(const Census& census, const Variant& variant, unsigned scratch_bytes) {
  const bool repeats = census.loops || variant.walk != Walk::flat;
  unsigned parts = repeats ? 8 : census.instructions < 8 ? 2 : 4;
  while (parts > 1 &&
         (parts * census.live > (parts > 2 ? 1.25 : 2.0) * host_target().vector_registers ||
          parts * census.instructions > most_instructions ||
          parts * scratch_bytes > most_scratch_bytes)) {
    parts /= 2;
  }
  return parts;
}

// The instructions that a gang spends on a value of this shape.
double copies(const Shape& shape, const Gang& gang) {
  return (shape.has(by_row) ? gang.rows : 1) * (shape.regular ? 0.5 : gang.columns);
}

double access_cost(const Access& access, const Shape& address, const Gang& gang) {
  const double rows = address.has(by_row) || access.kind != Access::Kind::load ? gang.rows : 1;
  if (address.regular && address.stride == 0) return rows * access.components;
  const bool dense = address.regular && std::abs(address.stride) <= 2 * access.bytes();
  return rows * gang.columns * (dense ? access.components : 2.0 * gang.lanes);
}

// A rough count of instructions for each work-item.
double cost(nir_function_impl* function, const Shapes& shapes, const Gang& gang) {
  double total = 0;
  nir_foreach_block(block, function) {
    double own = 2;
    nir_foreach_instr(instruction, block) {
      if (const auto access = access_of(instruction)) {
        own += access_cost(*access, shapes[access->address], gang);
      } else if (nir_def* defined = nir_instr_def(instruction)) {
        own += copies(shapes[{defined, 0}], gang);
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
  if (variant.walk == Walk::flat) return gang.rows == 1 || variant.several_rows;
  const auto extent = variant.extent();
  return (gang.columns == 1 || extent[0] % gang.width() == 0) && extent[1] % gang.rows == 0;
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
  // A sub-group is one vector, and its operations see nothing of other parts.
  if (variant.subgroups) return plan;
  if (mostly_doubles(function)) plan.gang = {.lanes = plan.gang.lanes / 2, .element_bits = 64};
  while (variant.walk != Walk::flat && plan.gang.lanes >= 2 * variant.extent()[0] &&
         plan.gang.lanes > 4) {
    plan.gang.lanes /= 2;
  }

  const uint32_t lanes = plan.gang.lanes;
  const Census census = take_census(function, Shapes(function, variant, plan.gang), lanes);
  const unsigned parts = count_parts(census, variant, shader->scratch_size * lanes);
  double least = INFINITY;
  for (uint32_t rows = 1; rows <= parts; rows *= 2) {
    for (uint32_t columns = parts / rows; columns >= 1; columns /= 2) {
      const Gang gang{lanes, columns, rows, plan.gang.element_bits};
      if (!fits(gang, variant) || (variant.walk == Walk::flat && gang.parts() * 2 < parts))
        continue;
      // Fewer parts, or more rows, have to be clearly better.
      const double estimate = cost(function, Shapes(function, variant, gang), gang) *
                              std::pow(1.0 * parts / gang.parts(), 0.25) * (rows > 1 ? 1.1 : 1);
      if (estimate < least) {
        least = estimate;
        plan.gang = gang;
      }
    }
  }

  plan.tile_height = plan.gang.rows;
  if (variant.several_rows && wants_tiles(function, Shapes(function, variant, {lanes, 1, 2}))) {
    plan.tile_width = std::max(plan.gang.width(), 32U);
    plan.tile_height = 32;
  }
  return plan;
}

}  // namespace trefoil::lanepipe
