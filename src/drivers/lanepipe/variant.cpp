#include "drivers/lanepipe/variant.h"

#include <algorithm>

#include "drivers/lanepipe/analysis/axes.h"
#include "drivers/lanepipe/instructions.h"
#include "drivers/lanepipe/target.h"
#include "nir/positions.h"
#include "nir/waiting_loops.h"
#include "util/concat.h"
#include "util/settings.h"
#include "util/thread_pool.h"

namespace trefoil::lanepipe {
namespace {

// With fewer vectors than this in a row, too many wide gangs would hold one of its ends.
constexpr uint64_t vectors_in_long_row = 32;
// Past the cache that a group of cores shares, given enough work-items to touch most of it.
constexpr uint64_t bytes_beyond_cache = 40 << 20;
constexpr uint64_t items_beyond_cache = 1 << 20;
constexpr uint64_t small_object_bytes = (uint64_t{1} << 32) - small_object_slack;

// The lanes run along the densest axis, unless it is too short to fill half a vector.
std::array<uint8_t, 3> order_axes(const std::array<uint64_t, 3>& extent, uint8_t first) {
  const auto fills = [&](uint8_t axis) { return extent.at(axis) * 2 >= host_target().lanes(); };
  if (!fills(first)) first = fills(0) ? 0 : std::ranges::max_element(extent) - extent.begin();
  constexpr std::array<std::array<uint8_t, 3>, 3> orders{{{0, 1, 2}, {1, 0, 2}, {2, 1, 0}}};
  return orders.at(first);
}

void choose_walk(Variant& variant, const Traits& traits, const BoundLaunch& launch) {
  const std::array items{launch.items(0), launch.items(1), launch.items(2)};
  const auto& block = launch.block;
  if (traits.cooperative || traits.reads_groups) variant.block = block;
  if (traits.subgroups) {
    variant.walk = block[0] % traits.subgroup_size == 0 ? Walk::grouped : Walk::linear;
  } else if (traits.cooperative) {
    variant.walk = Walk::grouped;
    variant.axes = order_axes({block[0], block[1], block[2]}, traits.densest_axis);
    variant.scalar = block.at(variant.axes[0]) == 1;
  } else {
    variant.axes = order_axes(items, traits.densest_axis);
    // A work-item or two for each thread: in one vector they would leave the other threads idle.
    const double all_items = double(items[0]) * double(items[1]) * double(items[2]);
    variant.scalar =
        items.at(variant.axes[0]) == 1 || (traits.loops && all_items <= 2 * thread_count());
    variant.several_rows = items.at(variant.axes[1]) >= many_rows;
    variant.short_rows = variant.several_rows &&
                         items.at(variant.axes[0]) < vectors_in_long_row * host_target().lanes();
    variant.beyond_cache =
        launch.memory.total_bytes >= bytes_beyond_cache && all_items >= items_beyond_cache;
  }
}

}  // namespace

uint32_t subgroup_size_of(const nir_shader& shader) {
  const gl_subgroup_size required = shader.info.subgroup_size;
  return required >= SUBGROUP_SIZE_REQUIRE_4 ? uint32_t{required} : host_target().lanes();
}

Traits traits_of(nir_shader* shader) {
  Traits traits{.subgroup_size = subgroup_size_of(*shader),
                .textures = uint32_t(BITSET_LAST_BIT(shader->info.textures_used)),
                .images = uint32_t(BITSET_LAST_BIT(shader->info.images_used)),
                .samplers = uint32_t(BITSET_LAST_BIT(shader->info.samplers_used))};
  const nir_block* storing = nullptr;
  nir_foreach_function_impl(function, shader) {
    for_each_instruction(&function->cf_node, [&](nir_instr* instruction) {
      traits.loops |= instruction->type == nir_instr_type_jump;
      if (instruction->type != nir_instr_type_intrinsic) return;
      const auto* intrinsic = nir_instr_as_intrinsic(instruction);
      const auto access = access_of(intrinsic);
      traits.subgroups |= is_subgroup_operation(intrinsic);
      traits.reads_clock |= intrinsic->intrinsic == nir_intrinsic_shader_clock;
      traits.cooperative |= traits.subgroups || is_group_barrier(instruction) ||
                            (access && access->space == Space::shared);
      if (access && access->space == Space::global && access->kind != AccessInfo::Kind::load) {
        traits.fears_overlap |= access->kind == AccessInfo::Kind::atomic ||
                                loop_of(&instruction->block->cf_node) ||
                                (storing && storing != instruction->block);
        storing = instruction->block;
      }
      traits.reads_groups |= intrinsic->intrinsic == nir_intrinsic_load_local_invocation_id ||
                             intrinsic->intrinsic == nir_intrinsic_load_local_invocation_index ||
                             intrinsic->intrinsic == nir_intrinsic_load_workgroup_id;
    });
  }
  traits.waits = !waiting_loops_of(nir_shader_get_entrypoint(shader)).empty();
  // In a debugger, the work-items of a group then follow each other.
  traits.cooperative |= traits.waits || is_stepped(shader);
  // An image's rows run along the first coordinate, whatever the buffers do. So does the order in
  // which work-items expect each other to run.
  if (traits.textures + traits.images == 0 && !traits.waits && !is_stepped(shader)) {
    traits.densest_axis = densest_axis(nir_shader_get_entrypoint(shader));
  }
  return traits;
}

std::array<uint32_t, 3> Variant::extent() const {
  if (walk == Walk::linear) return {block[0] * block[1] * block[2], 1, 1};
  return {block.at(axes[0]), block.at(axes[1]), block.at(axes[2])};
}

std::string Variant::text() const {
  std::string text =
      concat(int(walk), axes[0], axes[1], scalar, subgroups, reads_clock, waits, audited, small_ids,
             several_rows, short_rows, small_objects, beyond_cache, ' ', separate_arguments, ' ',
             bound_arguments, ' ', block[0], ' ', block[1], ' ', block[2]);
  for (const pipe_format format : formats) text += concat(" format ", int(format));
  for (const SamplerMode& each : samplers)
    text += concat(" sampler ", each.wrap, each.linear, each.normalized);
  return text + fixed.text();
}

Variant variant_for(const Traits& traits, const BoundLaunch& launch) {
  Variant variant{
      .subgroups = traits.subgroups,
      .reads_clock = traits.reads_clock,
      .waits = traits.waits,
      .audited = settings().debug.shapes,
      .small_ids = (launch.items(0) | launch.items(1) | launch.items(2)) < small_id_limit,
      .small_objects = launch.memory.largest_object <= small_object_bytes};
  if (variant.small_objects) variant.bound_arguments = launch.memory.bound_arguments;
  choose_walk(variant, traits, launch);
  if (traits.fears_overlap || variant.beyond_cache) {
    variant.separate_arguments = launch.memory.separate_arguments;
  }
  for (unsigned index = 0; index < traits.textures; ++index) {
    variant.formats.push_back(launch.textures.at(index).format);
  }
  for (unsigned index = 0; index < traits.images; ++index) {
    variant.formats.push_back(launch.images.at(index).format);
  }
  variant.samplers.assign(launch.samplers.begin(), launch.samplers.begin() + traits.samplers);
  return variant;
}

}  // namespace trefoil::lanepipe
