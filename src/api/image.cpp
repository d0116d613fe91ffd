// Making images, and asking about them.

#include "runtime/memory/image.h"

#include <algorithm>

#include "api/info.h"
#include "api/memory_arguments.h"
#include "runtime/memory/image_format.h"

using namespace trefoil;

namespace {

bool is_image_type(cl_mem_object_type type) {
  return type >= CL_MEM_OBJECT_IMAGE2D && type <= CL_MEM_OBJECT_IMAGE1D_BUFFER;
}

// With tight pitches. `bad_size` differs between the calls of OpenCL 1.1 and the later ones.
ImageLayout check_layout(const Context& context, const cl_image_format* format,
                         const cl_image_desc* description, cl_int bad_size) {
  require(format && pixel_bytes(*format), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
          "the image format is NULL, or none that OpenCL defines");
  require(description && is_image_type(description->image_type), CL_INVALID_IMAGE_DESCRIPTOR,
          "the image descriptor is NULL, or has no image type");
  require(description->num_mip_levels == 0 && description->num_samples == 0,
          CL_INVALID_IMAGE_DESCRIPTOR, "num_mip_levels and num_samples must be 0");

  ImageLayout layout{
      description->image_type, *format, {description->image_width, 1, 1}, pixel_bytes(*format)};
  if (layout.has_height()) layout.extent[1] = description->image_height;
  if (layout.has_slices()) {
    layout.extent[2] = layout.is_array() ? description->image_array_size : description->image_depth;
  }
  require(std::ranges::count(layout.extent, 0) == 0, bad_size, "a size of the image is zero");
  require(
      std::ranges::any_of(context.devices(), [&](auto& device) { return layout.fits(*device); }),
      CL_INVALID_IMAGE_SIZE, "an image of ", layout.extent[0], " by ", layout.extent[1], " by ",
      layout.extent[2], " is too large for every device");
  layout.row_pitch = layout.extent[0] * layout.pixel_bytes;
  layout.slice_pitch = layout.extent[1] * layout.row_pitch;
  return layout;
}

// The layout of the memory that the image is made from.
ImageLayout with_pitches(ImageLayout layout, const cl_image_desc& description, cl_int bad_size) {
  constexpr size_t most = size_t{1} << 47;
  if (description.image_row_pitch) {
    require(description.image_row_pitch >= layout.row_pitch && description.image_row_pitch < most &&
                description.image_row_pitch % layout.pixel_bytes == 0,
            bad_size, "the row pitch must hold a row, and be a multiple of the pixel's size");
    layout.row_pitch = description.image_row_pitch;
  }
  layout.slice_pitch = layout.extent[1] * layout.row_pitch;
  if (description.image_slice_pitch && layout.has_slices()) {
    require(description.image_slice_pitch >= layout.slice_pitch &&
                description.image_slice_pitch < most &&
                description.image_slice_pitch % layout.row_pitch == 0,
            bad_size, "the slice pitch must hold a slice, and be a multiple of the row pitch");
    layout.slice_pitch = description.image_slice_pitch;
  }
  return layout;
}

bool any_device_supports(const Context& context, const cl_image_format& format,
                         cl_mem_object_type type, cl_mem_flags flags) {
  return std::ranges::any_of(context.devices(), [&](const Ref<Device>& device) {
    return supports_format(*device, format, type, flags);
  });
}

void check_supported(const Context& context, const ImageLayout& layout, cl_mem_flags flags) {
  require(any_device_supports(context, layout.format, layout.type, flags),
          CL_IMAGE_FORMAT_NOT_SUPPORTED, "no device has this format for this type and access");
}

void check_plane_over_buffer(const ImageLayout& layout, const Buffer& buffer) {
  require(buffer.context().any_device_has(&Features::images_from_buffers), CL_INVALID_OPERATION,
          "no device has 2D images over buffers");
  // Gallium keeps the pitch of such an image in 16 bits.
  require(layout.row_pitch / layout.pixel_bytes <= UINT16_MAX, CL_INVALID_IMAGE_SIZE,
          "the row pitch is more than 65535 pixels");
  for (const auto& device : buffer.context().devices()) {
    if (!device->features().images_from_buffers) continue;
    const Limits& limits = device->limits();
    require(layout.row_pitch % (limits.image_pitch_alignment * layout.pixel_bytes) == 0,
            CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
            "the row pitch is not aligned to CL_DEVICE_IMAGE_PITCH_ALIGNMENT");
    const auto address = reinterpret_cast<uintptr_t>(buffer.host_pointer());
    require(address % (limits.image_base_alignment * layout.pixel_bytes) == 0,
            CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
            "the buffer's host pointer is not aligned to CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT");
  }
}

// The same pixels under the other channel order of a pair, such as CL_RGBA and CL_sRGBA.
ImageLayout reinterpreted(const ImageLayout& layout, const ImageLayout& original) {
  require(layout.type == CL_MEM_OBJECT_IMAGE2D && original.type == layout.type &&
              original.extent == layout.extent,
          CL_INVALID_IMAGE_DESCRIPTOR, "an image from an image needs two 2D images of one size");
  const auto plain = [](const cl_image_format& format) -> cl_channel_order {
    switch (format.image_channel_order) {
      case CL_sRGBA: return CL_RGBA;
      case CL_sBGRA: return CL_BGRA;
      case CL_DEPTH: return CL_R;
      default: return format.image_channel_order;
    }
  };
  require(plain(layout.format) == plain(original.format) &&
              layout.format.image_channel_data_type == original.format.image_channel_data_type,
          CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "the format does not go with the other image's");
  ImageLayout result = original;
  result.format = layout.format;
  return result;
}

Ref<Image> create_over(Context& context, MemoryRequest request, ImageLayout layout,
                       const cl_image_desc& description) {
  auto& parent = from_handle<Memory>(description.mem_object, CL_INVALID_IMAGE_DESCRIPTOR);
  require(&parent.context() == &context, CL_INVALID_IMAGE_DESCRIPTOR,
          "mem_object belongs to another context");
  require(parent.type() != CL_MEM_OBJECT_PIPE, CL_INVALID_IMAGE_DESCRIPTOR, "mem_object is a pipe");
  request.flags = inherit_flags(parent, request.flags);
  if (const auto* image = dynamic_cast<const Image*>(&parent)) {
    layout = reinterpreted(layout, image->layout());
  } else {
    if (layout.type == CL_MEM_OBJECT_IMAGE2D) {
      layout = with_pitches(layout, description, CL_INVALID_IMAGE_DESCRIPTOR);
      check_plane_over_buffer(layout, static_cast<const Buffer&>(parent));
    } else {
      require(layout.type == CL_MEM_OBJECT_IMAGE1D_BUFFER, CL_INVALID_IMAGE_DESCRIPTOR,
              "this type of image cannot be made from a buffer");
    }
    require(layout.bytes() <= parent.size(), CL_INVALID_IMAGE_DESCRIPTOR, "the image has ",
            layout.bytes(), " bytes and its buffer only ", parent.size());
  }
  check_supported(context, layout, request.flags);
  return make_ref<Image>(parent, request, layout);
}

Ref<Image> create_image(cl_context handle, const cl_mem_properties* properties, cl_mem_flags flags,
                        const cl_image_format* format, const cl_image_desc* description, void* host,
                        cl_int bad_size) {
  auto& context = from_handle<Context>(handle);
  require(context.any_device_has(&Features::images), CL_INVALID_OPERATION, "no device has images");
  require(!properties || properties[0] == 0, CL_INVALID_PROPERTY, "an image takes no properties");
  const MemoryRequest request = check_request(properties, flags, host);
  const ImageLayout tight = check_layout(context, format, description, bad_size);
  if (description->mem_object || tight.type == CL_MEM_OBJECT_IMAGE1D_BUFFER) {
    return create_over(context, request, tight, *description);
  }

  require(host || (!description->image_row_pitch && !description->image_slice_pitch), bad_size,
          "the pitches must be 0 with no host_ptr");
  const ImageLayout given = with_pitches(tight, *description, bad_size);
  check_supported(context, tight, flags);
  require(tight.bytes() <= max_allocation(context), CL_MEM_OBJECT_ALLOCATION_FAILURE,
          "the image has ", tight.bytes(), " bytes, more than CL_DEVICE_MAX_MEM_ALLOC_SIZE");
  auto image = make_ref<Image>(context, request, flags & CL_MEM_USE_HOST_PTR ? given : tight);
  if (flags & CL_MEM_COPY_HOST_PTR) {
    const Window whole = image->window({}, tight.extent);
    image->initialize(
        whole,
        {{}, device::Address::of(host).offset, whole.size, given.row_pitch, given.slice_pitch});
  }
  return image;
}

Answered query(const Image& image, cl_image_info name, const InfoWriter& out) {
  const ImageLayout& layout = image.layout();
  const Memory* parent = image.parent();
  switch (name) {
    case CL_IMAGE_FORMAT: return out.value<cl_image_format>(layout.format);
    case CL_IMAGE_ELEMENT_SIZE: return out.value<size_t>(layout.pixel_bytes);
    case CL_IMAGE_ROW_PITCH: return out.value<size_t>(layout.row_pitch);
    case CL_IMAGE_SLICE_PITCH:
      return out.value<size_t>(layout.has_slices() ? layout.slice_pitch : 0);
    case CL_IMAGE_WIDTH: return out.value<size_t>(layout.extent[0]);
    case CL_IMAGE_HEIGHT: return out.value<size_t>(layout.has_height() ? layout.extent[1] : 0);
    case CL_IMAGE_DEPTH:
      return out.value<size_t>(layout.type == CL_MEM_OBJECT_IMAGE3D ? layout.extent[2] : 0);
    case CL_IMAGE_ARRAY_SIZE: return out.value<size_t>(layout.is_array() ? layout.extent[2] : 0);
    case CL_IMAGE_BUFFER:
      return out.value<cl_mem>(dynamic_cast<const Buffer*>(parent) ? parent->handle() : nullptr);
    case CL_IMAGE_NUM_MIP_LEVELS:
    case CL_IMAGE_NUM_SAMPLES: return out.value<cl_uint>(0);
    default: unknown_query(name);
  }
}

}  // namespace

cl_mem clCreateImageWithProperties(cl_context context, const cl_mem_properties* properties,
                                   cl_mem_flags flags, const cl_image_format* image_format,
                                   const cl_image_desc* image_desc, void* host_ptr,
                                   cl_int* errcode_ret) {
  return guard(errcode_ret, [&] {
    return create_image(context, properties, flags, image_format, image_desc, host_ptr,
                        CL_INVALID_IMAGE_DESCRIPTOR);
  });
}

cl_mem clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format* image_format,
                     const cl_image_desc* image_desc, void* host_ptr, cl_int* errcode_ret) {
  return guard(errcode_ret, [&] {
    return create_image(context, nullptr, flags, image_format, image_desc, host_ptr,
                        CL_INVALID_IMAGE_DESCRIPTOR);
  });
}

cl_mem clCreateImage2D(cl_context context, cl_mem_flags flags, const cl_image_format* image_format,
                       size_t image_width, size_t image_height, size_t image_row_pitch,
                       void* host_ptr, cl_int* errcode_ret) {
  return guard(errcode_ret, [&] {
    const cl_image_desc description{.image_type = CL_MEM_OBJECT_IMAGE2D,
                                    .image_width = image_width,
                                    .image_height = image_height,
                                    .image_row_pitch = image_row_pitch};
    return create_image(context, nullptr, flags, image_format, &description, host_ptr,
                        CL_INVALID_IMAGE_SIZE);
  });
}

cl_mem clCreateImage3D(cl_context context, cl_mem_flags flags, const cl_image_format* image_format,
                       size_t image_width, size_t image_height, size_t image_depth,
                       size_t image_row_pitch, size_t image_slice_pitch, void* host_ptr,
                       cl_int* errcode_ret) {
  return guard(errcode_ret, [&] {
    const cl_image_desc description{.image_type = CL_MEM_OBJECT_IMAGE3D,
                                    .image_width = image_width,
                                    .image_height = image_height,
                                    .image_depth = image_depth,
                                    .image_row_pitch = image_row_pitch,
                                    .image_slice_pitch = image_slice_pitch};
    return create_image(context, nullptr, flags, image_format, &description, host_ptr,
                        CL_INVALID_IMAGE_SIZE);
  });
}

cl_int clGetSupportedImageFormats(cl_context context, cl_mem_flags flags,
                                  cl_mem_object_type image_type, cl_uint num_entries,
                                  cl_image_format* image_formats, cl_uint* num_image_formats) {
  return guard([&] {
    const auto& owner = from_handle<Context>(context);
    check_flags(flags);
    require(is_image_type(image_type), CL_INVALID_VALUE, "image_type is no type of image");
    std::vector<cl_image_format> formats = known_formats();
    std::erase_if(formats, [&](const cl_image_format& format) {
      return !any_device_supports(owner, format, image_type, flags);
    });
    ListWriter(num_entries, image_formats, num_image_formats).write_what_fits(formats);
  });
}

cl_int clGetImageInfo(cl_mem image, cl_image_info param_name, size_t param_value_size,
                      void* param_value, size_t* param_value_size_ret) {
  return guard([&] {
    query(from_handle<Image>(image), param_name,
          {param_value_size, param_value, param_value_size_ret});
  });
}
