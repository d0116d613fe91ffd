#include "runtime/memory/image.h"

#include "runtime/memory/image_format.h"
#include "runtime/memory/storage.h"
#include "runtime/memory/window.h"
#include "runtime/objects/error.h"

namespace trefoil {
namespace {

std::shared_ptr<Storage> make_storage(const Context& context, const MemoryRequest& request,
                                      const ImageLayout& layout) {
  return std::make_shared<Storage>(
      context, layout.bytes(), request.flags, request.host,
      Storage::Pixels{image_shape(layout.type), gallium_format(layout.format), layout.extent,
                      layout.pixel_bytes, layout.row_pitch, layout.slice_pitch});
}

}  // namespace

bool ImageLayout::fits(const Device& device) const {
  const Limits& limits = device.limits();
  if (type == CL_MEM_OBJECT_IMAGE1D_BUFFER) return extent[0] <= limits.max_image_buffer;
  if (type == CL_MEM_OBJECT_IMAGE3D) return std::ranges::max(extent) <= limits.max_image_3d;
  return std::max(extent[0], extent[1]) <= limits.max_image_2d &&
         extent[2] <= limits.max_image_layers;
}

Image::Image(Context& context, const MemoryRequest& request, const ImageLayout& layout)
    : Memory(context, layout.type, request, layout.bytes(), make_storage(context, request, layout)),
      layout_(layout),
      gallium_format_(gallium_format(layout.format)) {}

Image::Image(Memory& parent, const MemoryRequest& request, const ImageLayout& layout)
    : Memory(parent, layout.type, request, 0, layout.bytes()),
      layout_(layout),
      gallium_format_(gallium_format(layout.format)) {}

void Image::require_usable_on(const Device& device) const {
  // With one device, making the image has checked all this.
  if (context().devices().size() == 1) return;
  require(device.features().images, CL_INVALID_OPERATION, device.name(), " has no images");
  require(layout_.fits(device), CL_INVALID_IMAGE_SIZE, "the image is too large for ",
          device.name());
  const bool over_buffer = type() == CL_MEM_OBJECT_IMAGE2D && !storage().is_texture();
  require(!over_buffer || device.features().images_from_buffers, CL_INVALID_OPERATION,
          device.name(), " has no 2D images over buffers");
  require(supports_format(device, format(), type(), flags()), CL_IMAGE_FORMAT_NOT_SUPPORTED,
          device.name(), " lacks the image's format");
}

Window Image::window(const device::Extent& origin, const device::Extent& region) {
  return {Ref<Memory>(this),
          storage_offset() + origin[0] * layout_.pixel_bytes + origin[1] * layout_.row_pitch +
              origin[2] * layout_.slice_pitch,
          {region[0] * layout_.pixel_bytes, region[1], region[2]},
          layout_.row_pitch,
          layout_.slice_pitch,
          origin};
}

device::ImageView Image::acquire(device::Stream& stream, Access access) const {
  const device::Screen& screen = stream.screen();
  device::ImageView view{.format = gallium_format_,
                         .read = access != Access::write,
                         .written = access != Access::read,
                         .size = size()};
  if (storage().is_texture()) {
    view.resource = &storage().acquire_texture(screen, access);
    return view;
  }

  view.width = layout_.extent[0];
  if (layout_.has_height()) {
    view.height = layout_.extent[1];
    view.row_pitch = layout_.row_pitch / layout_.pixel_bytes;
  }
  const device::Address address =
      storage().acquire_bytes(screen, {storage_offset(), storage_offset() + size()}, access);
  if (address.resource) {
    view.resource = address.resource;
    view.offset = address.offset;
    return view;
  }
  const std::lock_guard lock(wrappers_mutex_);
  if (!wrappers_.contains(&screen)) {
    wrappers_.emplace(&screen, device::Resource::wrap_buffer(screen, address.host(), size()));
  }
  view.resource = &wrappers_.at(&screen);
  return view;
}

}  // namespace trefoil
