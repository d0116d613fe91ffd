#include <algorithm>

#include "device/gallium/driver.h"
#include "drivers/lanepipe/inspect.h"
#include "drivers/lanepipe/lanepipe.h"

namespace trefoil::device {
namespace {

// Applications do pass one pointer for two `restrict` arguments, to work in place.
bool may_meet(const GlobalBinding& one, const GlobalBinding& other) {
  if ((one.is_restrict || other.is_restrict) && one.address.offset != other.address.offset) {
    return false;
  }
  return other.address.offset - other.bytes_before < one.address.offset + one.size &&
         one.address.offset - one.bytes_before < other.address.offset + other.size;
}

lanepipe::MemoryFacts facts_of(const Launch& launch) {
  lanepipe::MemoryFacts facts{.largest_object = 0};
  for (const GlobalBinding& global : launch.globals) {
    facts.largest_object = std::max(facts.largest_object, global.bytes_before + global.size);
    if (global.size != GlobalBinding::unknown_size) facts.total_bytes += global.size;
  }
  for (const auto& views : {launch.textures, launch.images}) {
    for (const ImageView& view : views) {
      facts.largest_object = std::max(facts.largest_object, view.size);
    }
  }
  // Images and memory of unknown size can be other names for a buffer's bytes.
  const bool only_buffers = facts.largest_object != GlobalBinding::unknown_size &&
                            launch.textures.empty() && launch.images.empty();
  for (const GlobalBinding& global : launch.globals) {
    const size_t slot = global.argument_offset.value_or(UINT32_MAX) / sizeof(uint64_t);
    if (slot >= 64) continue;
    facts.bound_arguments |= uint64_t{1} << slot;
    if (global.size != GlobalBinding::unknown_size) {
      facts.bytes_ahead.at(slot) = uint32_t(std::min<uint64_t>(global.size, UINT32_MAX));
    }
    const auto meets = [&](const GlobalBinding& other) { return may_meet(global, other); };
    if (only_buffers && std::ranges::count_if(launch.globals, meets) == 1) {
      facts.separate_arguments |= uint64_t{1} << slot;
    }
  }
  return facts;
}

class Lanepipe final : public Driver {
 public:
  constexpr Lanepipe()
      : Driver("lanepipe",
               {.cpu = true, .context_per_stream = true, .sizes_images_by_view = true}) {}

  pipe_screen* create_screen() const override { return lanepipe::create_screen(); }

  void amend_caps(Caps& caps, pipe_screen* /*screen*/) const override {
    caps.vector_bytes = lanepipe::vector_bytes();
    caps.accurate_rsqrt = caps.exact_ldexp = lanepipe::uses_avx512();
    caps.limits_threads = caps.wide_ids = caps.host_textures = true;
    caps.survives_fork = caps.survives_exit = caps.prepares_launches = true;
    caps.fp32_denormals = caps.fused_multiply_add = caps.exact_divide_and_sqrt = true;
    caps.lowers_all_operations = caps.prefers_dense_stores = caps.interleaves_sub_groups = true;
    caps.kernel_clock = caps.raw_image_access = caps.orders_sub_groups = true;
  }

  void lower(nir_shader* /*shader*/, const Caps& /*caps*/) const override {}

  std::string remarks(nir_shader* shader) const override { return lanepipe::remarks_on(shader); }
  std::string assembly(nir_shader* shader) const override { return lanepipe::assembly_of(shader); }

  std::chrono::nanoseconds launch(pipe_context* context, const pipe_grid_info& grid,
                                  const Launch& launch, unsigned most_threads) const override {
    return lanepipe::launch(context, grid, facts_of(launch), most_threads);
  }

  void prepare(pipe_context* context, const pipe_grid_info& grid,
               const Launch& launch) const override {
    lanepipe::prepare(context, grid, facts_of(launch));
  }

  PlannedLaunch::Start plan(pipe_context* context, const pipe_grid_info& grid,
                            const Launch& launch) const override {
    return lanepipe::plan(context, grid, facts_of(launch), launch.arguments.size());
  }
};

constexpr Lanepipe the_lanepipe;

}  // namespace

const Driver& lanepipe_driver() { return the_lanepipe; }

}  // namespace trefoil::device
