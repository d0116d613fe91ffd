#include "drivers/lanepipe/variant.h"

#include <algorithm>

#include "drivers/lanepipe/instructions.h"
#include "drivers/lanepipe/target.h"
#include "util/concat.h"

namespace trefoil::lanepipe {
namespace {

// Rows are worth sharing work between when a launch has at least this many.
constexpr uint64_t many_rows = 32;
// At four bytes each, this many results are past the share of cache that a few cores have.
constexpr uint64_t items_beyond_cache = 4 << 20;
// Leaves room for the span of a gang's lanes.
constexpr uint64_t small_object_bytes = (uint64_t{1} << 32) - (1 << 20);

// Neighbours along the first axis are most often neighbours in memory, so it is left only when it
// is too short to fill half a vector.
std::array<uint8_t, 3> order_axes(const std::array<uint64_t, 3>& extent) {
  constexpr std::array<uint8_t, 3> axes{0, 1, 2};
  if (extent[0] * 2 >= host_target().lanes()) return axes;
  if (extent[2] > std::max(extent[0], extent[1])) return {2, 0, 1};
  return extent[1] > extent[0] ? std::array<uint8_t, 3>{1, 0, 2} : axes;
}

void choose_walk(Variant& variant, const Traits& traits, const Launch& launch) {
  const std::array items{launch.items(0), launch.items(1), launch.items(2)};
  const auto& block = launch.block;
  if (traits.cooperative || traits.reads_groups) variant.block = block;
  variant.beyond_cache =
      double(items[0]) * double(items[1]) * double(items[2]) >= items_beyond_cache;
  if (traits.subgroups) {
    variant.walk = block[0] % host_target().lanes() == 0 ? Walk::grouped : Walk::linear;
  } else if (traits.cooperative) {
    variant.walk = Walk::grouped;
    variant.axes = order_axes({block[0], block[1], block[2]});
    variant.scalar = block.at(variant.axes[0]) == 1;
  } else {
    variant.axes = order_axes(items);
    variant.scalar = items.at(variant.axes[0]) == 1;
    variant.several_rows = items.at(variant.axes[1]) >= many_rows;
  }
}

}  // namespace

Traits traits_of(nir_shader* shader) {
  Traits traits{.textures = BITSET_LAST_BIT(shader->info.textures_used),
                .images = BITSET_LAST_BIT(shader->info.images_used),
                .samplers = BITSET_LAST_BIT(shader->info.samplers_used)};
  nir_foreach_function_impl(function, shader) {
    for_each_instruction(&function->cf_node, [&](nir_instr* instruction) {
      if (instruction->type != nir_instr_type_intrinsic) return;
      const auto* intrinsic = nir_instr_as_intrinsic(instruction);
      const auto access = access_of(intrinsic);
      traits.subgroups |= is_subgroup_operation(intrinsic);
      traits.cooperative |= traits.subgroups || is_group_barrier(instruction) ||
                            (access && access->space == Space::shared);
      traits.reads_groups |= intrinsic->intrinsic == nir_intrinsic_load_local_invocation_id ||
                             intrinsic->intrinsic == nir_intrinsic_load_local_invocation_index ||
                             intrinsic->intrinsic == nir_intrinsic_load_workgroup_id;
    });
  }
  return traits;
}

std::array<uint32_t, 3> Variant::extent() const {
  if (walk == Walk::linear) return {block[0] * block[1] * block[2], 1, 1};
  return {block.at(axes[0]), block.at(axes[1]), block.at(axes[2])};
}

std::string Variant::text() const {
  std::string text =
      concat(int(walk), axes[0], axes[1], scalar, subgroups, several_rows, small_objects,
             beyond_cache, ' ', block[0], ' ', block[1], ' ', block[2]);
  for (const pipe_format format : formats) text += concat(" format ", int(format));
  for (const Sampler& each : samplers)
    text += concat(" sampler ", each.wrap, each.linear, each.normalized);
  return text;
}

Variant variant_for(const Traits& traits, const Launch& launch) {
  Variant variant{.subgroups = traits.subgroups,
                  .small_objects = launch.largest_object <= small_object_bytes};
  choose_walk(variant, traits, launch);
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
