#pragma once

#include <map>

#include "device/image_view.h"
#include "device/resource.h"
#include "runtime/memory/memory.h"
#include "util/object_mutex.h"

namespace trefoil {

namespace device {
class Stream;
}

struct ImageLayout {
  cl_mem_object_type type;
  cl_image_format format;
  device::Extent extent;  // In pixels, none zero. The layers of an array are the third.
  size_t pixel_bytes;
  size_t row_pitch;
  size_t slice_pitch;

  size_t bytes() const { return slice_pitch * extent[2]; }
  bool is_array() const {
    return type == CL_MEM_OBJECT_IMAGE1D_ARRAY || type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
  }
  bool has_slices() const { return is_array() || type == CL_MEM_OBJECT_IMAGE3D; }
  bool has_height() const {
    return type == CL_MEM_OBJECT_IMAGE2D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY ||
           type == CL_MEM_OBJECT_IMAGE3D;
  }
  bool fits(const Device& device) const;
};

class Image final : public Memory {
 public:
  // Leaves CL_MEM_COPY_HOST_PTR to initialize().
  Image(Context& context, const MemoryRequest& request, const ImageLayout& layout);
  // Over the bytes of a buffer or of another image.
  Image(Memory& parent, const MemoryRequest& request, const ImageLayout& layout);

  const ImageLayout& layout() const { return layout_; }
  const cl_image_format& format() const { return layout_.format; }
  // Throws unless the device can hold an image of this size and format.
  void require_usable_on(const Device& device) const;

  Window window(const device::Extent& origin, const device::Extent& region);
  // For a kernel that is about to be launched on `stream`.
  device::ImageView acquire(device::Stream& stream, Access access) const;

 private:
  const ImageLayout layout_;
  const pipe_format gallium_format_;

  // A CPU device's buffers have no resource, but an image over one needs it.
  mutable ObjectMutex wrappers_mutex_;
  mutable std::map<const device::Screen*, device::Resource> wrappers_;
};

}  // namespace trefoil
