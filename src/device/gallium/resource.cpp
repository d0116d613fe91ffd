#include "device/resource.h"

#include <algorithm>
#include <optional>
#include <string>

#include "device/failure.h"
#include "device/gallium/driver.h"
#include "device/gallium/targets.h"
#include "device/screen.h"
#include "util/format/u_format.h"
#include "util/u_inlines.h"
#include "util/working.h"

namespace trefoil::device {
namespace {

pipe_resource describe_buffer(uint64_t size) {
  pipe_resource description{};
  description.target = PIPE_BUFFER;
  description.format = PIPE_FORMAT_R8_UNORM;
  description.width0 = std::clamp<uint64_t>(size, 1, UINT32_MAX);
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

}  // namespace

Resource::Resource(const Screen& screen, pipe_resource* adopted, uint64_t counted)
    : resource_(adopted,
                [&screen, counted](pipe_resource* owned) {
                  if (libraries_are_closed()) return;
                  pipe_resource_reference(&owned, nullptr);
                  screen.allocated_ -= counted;
                }),
      size_(counted) {}

Resource Resource::create(const Screen& screen, const pipe_resource& description, uint64_t size) {
  static LibraryUse allocating;
  std::optional<Working> use;
  if (!screen.caps().cpu) use.emplace(allocating);
  if ((screen.allocated_ += size) <= screen.caps().resident_memory) {
    pipe_resource* resource = description.target == PIPE_BUFFER
                                  ? screen.driver().create_buffer(screen.pipe(), description, size)
                                  : screen.pipe()->resource_create(screen.pipe(), &description);
    if (resource) return {screen, resource, size};
  }
  screen.allocated_ -= size;
  throw AllocationFailure("no memory is left on " + screen.caps().name);
}

bool Resource::is_texture() const { return resource_->target != PIPE_BUFFER; }

Resource Resource::buffer(const Screen& screen, uint64_t size) {
  return create(screen, describe_buffer(size), std::max<uint64_t>(size, 1));
}

Resource Resource::staging(const Screen& screen, uint64_t size) {
  pipe_resource description = describe_buffer(size);
  description.usage = PIPE_USAGE_STAGING;
  description.flags = PIPE_RESOURCE_FLAG_MAP_PERSISTENT;
  return create(screen, description, std::max<uint64_t>(size, 1));
}

Resource Resource::texture(const Screen& screen, const TextureLayout& layout) {
  pipe_resource description = describe_texture(layout);
  if (screen.driver().quirks().loses_compressed_images) description.bind |= PIPE_BIND_CONST_BW;
  const auto [width, height, depth] = layout.size;
  return create(screen, description,
                width * height * depth * util_format_get_blocksize(layout.format));
}

Resource Resource::wrap(const Screen& screen, const pipe_resource& description, void* memory) {
  auto* resource = screen.pipe()->resource_from_user_memory(screen.pipe(), &description, memory);
  if (!resource) throw AllocationFailure("the driver could not use host memory for an image");
  return {screen, resource, 0};
}

Resource Resource::wrap_buffer(const Screen& screen, void* memory, uint64_t size) {
  if (screen.driver().quirks().sizes_images_by_view) size = std::min<uint64_t>(size, INT32_MAX);
  if (size > INT32_MAX) throw AllocationFailure("the buffer of an image holds less than 2 GiB");
  return wrap(screen, describe_buffer(size), memory);
}

Resource Resource::wrap_texture(const Screen& screen, void* memory, const TextureLayout& layout) {
  return wrap(screen, describe_texture(layout), memory);
}

}  // namespace trefoil::device
