#include "drivers/lanepipe/runtime/resource.h"

#include <new>

#include "pipe/p_context.h"
#include "pipe/p_screen.h"
#include "util/format/u_format.h"
#include "util/u_inlines.h"

namespace trefoil::lanepipe {
namespace {

constexpr unsigned resource_alignment = 128;

pipe_resource* wrap(pipe_screen* screen, const pipe_resource* description, void* memory) {
  auto* resource = new (std::nothrow) HostResource{*description};
  if (!resource) return nullptr;
  pipe_reference_init(&resource->reference, 1);
  resource->screen = screen;
  resource->address = static_cast<std::byte*>(memory);
  resource->row_pitch = util_format_get_stride(resource->format, resource->width0);
  resource->slice_pitch = uint64_t{resource->row_pitch} * resource->height0;
  return resource;
}

pipe_resource* create(pipe_screen* screen, const pipe_resource* description) {
  std::unique_ptr<HostResource> resource(
      static_cast<HostResource*>(wrap(screen, description, nullptr)));
  if (!resource) return nullptr;
  const uint64_t size = resource->slice_pitch * resource->depth0 * resource->array_size;
  resource->owned.reset(std::aligned_alloc(resource_alignment, align64(size, resource_alignment)));
  resource->address = static_cast<std::byte*>(resource->owned.get());
  return resource->address ? resource.release() : nullptr;
}

void* map(pipe_context* /*context*/, pipe_resource* mapped, unsigned /*level*/, unsigned usage,
          const pipe_box* box, pipe_transfer** transfer) {
  const auto& resource = *static_cast<HostResource*>(mapped);
  *transfer = new (std::nothrow) pipe_transfer{.resource = mapped,
                                               .usage = pipe_map_flags(usage),
                                               .box = *box,
                                               .stride = resource.row_pitch,
                                               .layer_stride = resource.slice_pitch};
  if (!*transfer) return nullptr;
  return resource.address + box->z * resource.slice_pitch + box->y * uint64_t{resource.row_pitch} +
         box->x * uint64_t{util_format_get_blocksize(resource.format)};
}

void unmap(pipe_context* /*context*/, pipe_transfer* transfer) { delete transfer; }

}  // namespace

void install_resource_hooks(pipe_screen& screen) {
  screen.resource_create = create;
  screen.resource_from_user_memory = wrap;
  screen.resource_destroy = [](pipe_screen*, pipe_resource* resource) {
    delete static_cast<HostResource*>(resource);
  };
}

void install_transfer_hooks(pipe_context& context) {
  context.buffer_map = context.texture_map = map;
  context.buffer_unmap = context.texture_unmap = unmap;
}

}  // namespace trefoil::lanepipe
