#include "device/resource.h"

#include <algorithm>
#include <optional>
#include <string>

#include "device/failure.h"
#include "device/gallium/driver.h"
#include "device/gallium/targets.h"
#include "device/screen.h"
#include "util/u_inlines.h"
#include "util/working.h"

namespace trefoil::device {
namespace {

pipe_resource describe_buffer(uint64_t size) {
  if (size > INT32_MAX) throw AllocationFailure("a Gallium buffer holds less than 2 GiB");
  pipe_resource description{};
  description.target = PIPE_BUFFER;
  description.format = PIPE_FORMAT_R8_UNORM;
  description.width0 = std::max<uint64_t>(size, 1);
  description.height0 = description.depth0 = description.array_size = 1;
  description.bind = PIPE_BIND_GLOBAL | PIPE_BIND_SAMPLER_VIEW | PIPE_BIND_SHADER_IMAGE;
  return description;
}

pipe_resource describe_texture(const TextureLayout& layout) {
  const bool volume = layout.shape == TextureShape::volume;
  pipe_resource description{};
  description.target = target_of(layout.shape);
  description.format = layout.format;
  description.width0 = layout.size[0];
  description.height0 = layout.size[1];
  description.depth0 = volume ? layout.size[2] : 1;
  description.array_size = volume ? 1 : layout.size[2];
  description.bind =
      (layout.sampled ? PIPE_BIND_SAMPLER_VIEW : 0) | (layout.stored ? PIPE_BIND_SHADER_IMAGE : 0);
  return description;
}

pipe_resource* create(const Screen& screen, const pipe_resource& description) {
  static LibraryUse allocating;
  std::optional<Working> use;
  if (!screen.caps().cpu) use.emplace(allocating);
  pipe_resource* resource = screen.pipe()->resource_create(screen.pipe(), &description);
  if (!resource) throw AllocationFailure("no memory is left on " + screen.caps().name);
  return resource;
}

}  // namespace

Resource::Resource(pipe_resource* adopted)
    : resource_(adopted, [](pipe_resource* owned) {
        if (!libraries_are_closed()) pipe_resource_reference(&owned, nullptr);
      }) {}

bool Resource::is_texture() const { return resource_->target != PIPE_BUFFER; }

Resource Resource::buffer(const Screen& screen, uint64_t size) {
  return Resource(create(screen, describe_buffer(size)));
}

Resource Resource::staging(const Screen& screen, uint64_t size) {
  pipe_resource description = describe_buffer(size);
  description.usage = PIPE_USAGE_STAGING;
  description.flags = PIPE_RESOURCE_FLAG_MAP_PERSISTENT;
  return Resource(create(screen, description));
}

Resource Resource::texture(const Screen& screen, const TextureLayout& layout) {
  return Resource(create(screen, describe_texture(layout)));
}

Resource Resource::wrap(const Screen& screen, const pipe_resource& description, void* memory) {
  auto* resource = screen.pipe()->resource_from_user_memory(screen.pipe(), &description, memory);
  if (!resource) throw AllocationFailure("the driver could not use host memory for an image");
  return Resource(resource);
}

Resource Resource::wrap_buffer(const Screen& screen, void* memory, uint64_t size) {
  if (screen.driver().quirks().sizes_images_by_view) size = std::min<uint64_t>(size, INT32_MAX);
  return wrap(screen, describe_buffer(size), memory);
}

Resource Resource::wrap_texture(const Screen& screen, void* memory, const TextureLayout& layout) {
  return wrap(screen, describe_texture(layout), memory);
}

}  // namespace trefoil::device
