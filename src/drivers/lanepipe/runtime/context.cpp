#include "drivers/lanepipe/runtime/context.h"

#include <algorithm>
#include <new>

#include "drivers/lanepipe/lanepipe.h"
#include "drivers/lanepipe/launch.h"
#include "drivers/lanepipe/runtime/kernel.h"
#include "drivers/lanepipe/runtime/resource.h"
#include "drivers/lanepipe/target.h"
#include "pipe/p_context.h"
#include "util/format/u_format.h"
#include "util/u_inlines.h"

namespace trefoil::lanepipe {
namespace {

// Launches end before launch() returns, so bindings hold addresses and no references.
struct PipeContext : pipe_context {
  ComputeKernel* kernel = nullptr;
  BoundLaunch launch;
};

PipeContext& own(pipe_context* context) { return *static_cast<PipeContext*>(context); }

// pipe_sampler_view and pipe_image_view have unions of the same shape.
template <typename Extent>
BoundImage describe(const pipe_resource* viewed, pipe_format format, const Extent& extent,
                    bool rows_in_buffer) {
  if (!viewed) return {};
  const auto& resource = *static_cast<const HostResource*>(viewed);
  const unsigned pixel = util_format_get_blocksize(format);
  if (rows_in_buffer) {
    const auto& rows = extent.tex2d_from_buf;
    return {{resource.address + uint64_t{rows.offset} * pixel,
             0,
             rows.row_stride * pixel,
             {rows.width, rows.height, 1}},
            format};
  }
  if (resource.target == PIPE_BUFFER) {
    return {{resource.address + extent.buf.offset, 0, 0, {extent.buf.size / pixel, 1, 1}}, format};
  }
  return {{resource.address,
           resource.slice_pitch,
           resource.row_pitch,
           {resource.width0, resource.height0, uint32_t{resource.depth0} * resource.array_size}},
          format};
}

void install_image_hooks(pipe_context& hooks) {
  hooks.create_sampler_state = [](pipe_context*, const pipe_sampler_state* state) -> void* {
    return new (std::nothrow)
        SamplerMode{uint8_t(state->wrap_s), state->mag_img_filter == PIPE_TEX_FILTER_LINEAR,
                    !state->unnormalized_coords};
  };
  hooks.delete_sampler_state = [](pipe_context*, void* state) {
    delete static_cast<SamplerMode*>(state);
  };
  hooks.bind_sampler_states = [](pipe_context* context, pipe_shader_type, unsigned first,
                                 unsigned count, void** states) {
    for (unsigned index = 0; states && index < count; ++index) {
      const auto* sampler = static_cast<SamplerMode*>(states[index]);
      own(context).launch.samplers.at(first + index) = sampler ? *sampler : SamplerMode{};
    }
  };
  hooks.create_sampler_view = [](pipe_context* context, pipe_resource* resource,
                                 const pipe_sampler_view* description) {
    auto* view = new (std::nothrow) pipe_sampler_view(*description);
    if (!view) return view;
    pipe_reference_init(&view->reference, 1);
    view->context = context;
    view->texture = nullptr;
    pipe_resource_reference(&view->texture, resource);
    return view;
  };
  hooks.sampler_view_destroy = [](pipe_context*, pipe_sampler_view* view) {
    pipe_resource_reference(&view->texture, nullptr);
    delete view;
  };
  hooks.set_sampler_views = [](pipe_context* context, pipe_shader_type, unsigned first,
                               unsigned count, unsigned unbound, bool, pipe_sampler_view** views) {
    for (unsigned index = 0; index < count + unbound; ++index) {
      const auto* view = views && index < count ? views[index] : nullptr;
      own(context).launch.textures.at(first + index) =
          view ? describe(view->texture, view->format, view->u, view->is_tex2d_from_buf)
               : BoundImage{};
    }
  };
  hooks.set_shader_images = [](pipe_context* context, pipe_shader_type, unsigned first,
                               unsigned count, unsigned unbound, const pipe_image_view* views) {
    for (unsigned index = 0; index < count + unbound; ++index) {
      const auto* view = views && index < count ? &views[index] : nullptr;
      own(context).launch.images.at(first + index) =
          view ? describe(view->resource, view->format, view->u,
                          view->access & PIPE_IMAGE_ACCESS_TEX2D_FROM_BUFFER)
               : BoundImage{};
    }
  };
}

const BoundLaunch& bind(pipe_context* context, const pipe_grid_info& grid,
                        const MemoryFacts& memory, unsigned most_threads) {
  BoundLaunch& bound = own(context).launch;
  std::ranges::copy(grid.block, bound.block.begin());
  std::ranges::copy(grid.grid, bound.grid.begin());
  bound.variable_shared_bytes = grid.variable_shared_mem;
  bound.memory = memory;
  bound.most_threads = most_threads;
  return bound;
}

void install_compute_hooks(pipe_context& hooks) {
  hooks.create_compute_state = [](pipe_context*, const pipe_compute_state* state) -> void* {
    try {
      return new ComputeKernel(static_cast<nir_shader*>(const_cast<void*>(state->prog)));
    } catch (const std::bad_alloc&) {
      return nullptr;
    }
  };
  hooks.delete_compute_state = [](pipe_context*, void* state) {
    delete static_cast<ComputeKernel*>(state);
  };
  hooks.bind_compute_state = [](pipe_context* context, void* state) {
    own(context).kernel = static_cast<ComputeKernel*>(state);
  };
  hooks.get_compute_state_info = [](pipe_context*, void* state,
                                    pipe_compute_state_object_info* info) {
    const auto& kernel = *static_cast<ComputeKernel*>(state);
    *info = {.max_threads = max_block_items,
             .preferred_simd_size = kernel.subgroup_size(),
             .simd_sizes = kernel.subgroup_size(),
             .private_memory = kernel.private_bytes()};
  };
  hooks.set_constant_buffer = [](pipe_context* context, pipe_shader_type, uint, bool,
                                 const pipe_constant_buffer* buffer) {
    own(context).launch.arguments =
        buffer ? static_cast<const std::byte*>(buffer->user_buffer) : nullptr;
  };
}

}  // namespace

pipe_context* create_context(pipe_screen* screen, void* owner, unsigned /*flags*/) {
  auto* context = new (std::nothrow) PipeContext{};
  if (!context) return nullptr;
  context->screen = screen;
  context->priv = owner;
  context->destroy = [](pipe_context* destroyed) { delete &own(destroyed); };
  context->memory_barrier = [](pipe_context*, unsigned) {};
  context->flush = [](pipe_context*, pipe_fence_handle** fence, unsigned) {
    if (fence) *fence = nullptr;
  };
  install_transfer_hooks(*context);
  install_image_hooks(*context);
  install_compute_hooks(*context);
  return context;
}

std::chrono::nanoseconds launch(pipe_context* context, const pipe_grid_info& grid,
                                const MemoryFacts& memory, unsigned most_threads) {
  return own(context).kernel->run(bind(context, grid, memory, most_threads));
}

void prepare(pipe_context* context, const pipe_grid_info& grid, const MemoryFacts& memory) {
  own(context).kernel->prepare(bind(context, grid, memory, 0));
}

Start plan(pipe_context* context, const pipe_grid_info& grid, const MemoryFacts& memory,
           size_t argument_bytes) {
  return own(context).kernel->plan(bind(context, grid, memory, 0), argument_bytes);
}

}  // namespace trefoil::lanepipe
