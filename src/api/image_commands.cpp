#include "api/memory_arguments.h"
#include "api/transfers.h"
#include "runtime/memory/image.h"
#include "runtime/memory/image_format.h"

using namespace trefoil;

namespace {

Image& enqueued_image(const Enqueue& enqueue, cl_mem handle) {
  require(enqueue.device().features().images, CL_INVALID_OPERATION, "the device has no images");
  auto& image = enqueue.member<Image>(handle);
  image.require_usable_on(enqueue.device());
  return image;
}

// The API gives the layer of a 1D array second, and the runtime third.
device::Extent coordinates(const Image& image, const size_t* given) {
  require(given != nullptr, CL_INVALID_VALUE, "an origin or the region is NULL");
  if (image.type() == CL_MEM_OBJECT_IMAGE1D_ARRAY) return {given[0], given[2], given[1]};
  return {given[0], given[1], given[2]};
}

Window image_window(Image& image, const size_t* given_origin, const size_t* given_region) {
  const device::Extent origin = coordinates(image, given_origin);
  const device::Extent region = coordinates(image, given_region);
  const device::Extent& extent = image.layout().extent;
  for (size_t i = 0; i < extent.size(); ++i) {
    require(region[i] != 0, CL_INVALID_VALUE, "the region is empty");
    require(origin[i] < extent[i] && region[i] <= extent[i] - origin[i], CL_INVALID_VALUE,
            "the region is not inside the image");
  }
  return image.window(origin, region);
}

// The application's side of a read or a write.
Window host_window(const Image& image, const device::Extent& size, const void* pointer,
                   size_t row_pitch, size_t slice_pitch) {
  if (row_pitch == 0) row_pitch = size[0];
  require(row_pitch >= size[0], CL_INVALID_VALUE, "the row pitch is less than a row");
  if (slice_pitch == 0 || !image.layout().has_slices()) slice_pitch = row_pitch * size[1];
  require(slice_pitch / size[1] >= row_pitch, CL_INVALID_VALUE,
          "the slice pitch is less than a slice");
  return {{}, device::Address::of(pointer).offset, size, row_pitch, slice_pitch};
}

// The buffer's side of a copy to or from an image.
Window packed_window(Buffer& buffer, size_t offset, const device::Extent& size) {
  Window bytes = buffer_window(buffer, offset, size[0] * size[1] * size[2]);
  return Window::packed(std::move(bytes.memory), bytes.offset, size);
}

}  // namespace

void trefoil::copy_image(const Enqueue& enqueue, cl_mem from, cl_mem to, const size_t* from_origin,
                         const size_t* to_origin, const size_t* region) {
  Image& source = enqueued_image(enqueue, from);
  Image& target = enqueued_image(enqueue, to);
  require(source.format().image_channel_order == target.format().image_channel_order &&
              source.format().image_channel_data_type == target.format().image_channel_data_type,
          CL_IMAGE_FORMAT_MISMATCH, "the two images have different formats");
  const Window read = image_window(source, from_origin, region);
  const Window written = image_window(target, to_origin, region);
  if (written.size == read.size) {
    enqueue_copy(enqueue, CL_COMMAND_COPY_IMAGE, false, written, read);
    return;
  }
  // The layers of a 1D array go to or from the rows of another type of image.
  enqueue.submit(CL_COMMAND_COPY_IMAGE, false,
                 [=](Execution& run) { copy_row_by_row(run.stream(), written, read); });
}

void trefoil::copy_image_to_buffer(const Enqueue& enqueue, cl_mem from, cl_mem to,
                                   const size_t* from_origin, const size_t* region,
                                   size_t to_offset) {
  Image& image = enqueued_image(enqueue, from);
  Buffer& buffer = enqueued_buffer(enqueue, to);
  require(image.parent() != &buffer, CL_INVALID_MEM_OBJECT, "the image is made from the buffer");
  const Window read = image_window(image, from_origin, region);
  enqueue_copy(enqueue, CL_COMMAND_COPY_IMAGE_TO_BUFFER, false,
               packed_window(buffer, to_offset, read.size), read);
}

void trefoil::copy_buffer_to_image(const Enqueue& enqueue, cl_mem from, cl_mem to,
                                   size_t from_offset, const size_t* to_origin,
                                   const size_t* region) {
  Buffer& buffer = enqueued_buffer(enqueue, from);
  Image& image = enqueued_image(enqueue, to);
  require(image.parent() != &buffer, CL_INVALID_MEM_OBJECT, "the image is made from the buffer");
  const Window written = image_window(image, to_origin, region);
  enqueue_copy(enqueue, CL_COMMAND_COPY_BUFFER_TO_IMAGE, false, written,
               packed_window(buffer, from_offset, written.size));
}

void trefoil::fill_image(const Enqueue& enqueue, cl_mem to, const void* color, const size_t* origin,
                         const size_t* region) {
  Image& target = enqueued_image(enqueue, to);
  require(color != nullptr, CL_INVALID_VALUE, "the colour is NULL");
  enqueue_fill(enqueue, CL_COMMAND_FILL_IMAGE, image_window(target, origin, region),
               pack_color(target.format(), color));
}

cl_int clEnqueueReadImage(cl_command_queue command_queue, cl_mem image, cl_bool blocking_read,
                          const size_t* origin, const size_t* region, size_t row_pitch,
                          size_t slice_pitch, void* ptr, cl_uint num_events_in_wait_list,
                          const cl_event* event_wait_list, cl_event* event) {
  return guard([&] {
    const Enqueue enqueue(command_queue, num_events_in_wait_list, event_wait_list, event);
    Image& source = enqueued_image(enqueue, image);
    const Window from = image_window(source, origin, region);
    enqueue_read(enqueue, CL_COMMAND_READ_IMAGE, blocking_read, from,
                 host_window(source, from.size, ptr, row_pitch, slice_pitch));
  });
}

cl_int clEnqueueWriteImage(cl_command_queue command_queue, cl_mem image, cl_bool blocking_write,
                           const size_t* origin, const size_t* region, size_t input_row_pitch,
                           size_t input_slice_pitch, const void* ptr,
                           cl_uint num_events_in_wait_list, const cl_event* event_wait_list,
                           cl_event* event) {
  return guard([&] {
    const Enqueue enqueue(command_queue, num_events_in_wait_list, event_wait_list, event);
    Image& target = enqueued_image(enqueue, image);
    const Window to = image_window(target, origin, region);
    enqueue_write(enqueue, CL_COMMAND_WRITE_IMAGE, blocking_write, to,
                  host_window(target, to.size, ptr, input_row_pitch, input_slice_pitch));
  });
}

cl_int clEnqueueCopyImage(cl_command_queue command_queue, cl_mem src_image, cl_mem dst_image,
                          const size_t* src_origin, const size_t* dst_origin, const size_t* region,
                          cl_uint num_events_in_wait_list, const cl_event* event_wait_list,
                          cl_event* event) {
  return guard([&] {
    const Enqueue enqueue(command_queue, num_events_in_wait_list, event_wait_list, event);
    copy_image(enqueue, src_image, dst_image, src_origin, dst_origin, region);
  });
}

cl_int clEnqueueCopyImageToBuffer(cl_command_queue command_queue, cl_mem src_image,
                                  cl_mem dst_buffer, const size_t* src_origin, const size_t* region,
                                  size_t dst_offset, cl_uint num_events_in_wait_list,
                                  const cl_event* event_wait_list, cl_event* event) {
  return guard([&] {
    const Enqueue enqueue(command_queue, num_events_in_wait_list, event_wait_list, event);
    copy_image_to_buffer(enqueue, src_image, dst_buffer, src_origin, region, dst_offset);
  });
}

cl_int clEnqueueCopyBufferToImage(cl_command_queue command_queue, cl_mem src_buffer,
                                  cl_mem dst_image, size_t src_offset, const size_t* dst_origin,
                                  const size_t* region, cl_uint num_events_in_wait_list,
                                  const cl_event* event_wait_list, cl_event* event) {
  return guard([&] {
    const Enqueue enqueue(command_queue, num_events_in_wait_list, event_wait_list, event);
    copy_buffer_to_image(enqueue, src_buffer, dst_image, src_offset, dst_origin, region);
  });
}

cl_int clEnqueueFillImage(cl_command_queue command_queue, cl_mem image, const void* fill_color,
                          const size_t* origin, const size_t* region,
                          cl_uint num_events_in_wait_list, const cl_event* event_wait_list,
                          cl_event* event) {
  return guard([&] {
    const Enqueue enqueue(command_queue, num_events_in_wait_list, event_wait_list, event);
    fill_image(enqueue, image, fill_color, origin, region);
  });
}

void* clEnqueueMapImage(cl_command_queue command_queue, cl_mem image, cl_bool blocking_map,
                        cl_map_flags map_flags, const size_t* origin, const size_t* region,
                        size_t* image_row_pitch, size_t* image_slice_pitch,
                        cl_uint num_events_in_wait_list, const cl_event* event_wait_list,
                        cl_event* event, cl_int* errcode_ret) {
  return guard(errcode_ret, [&] {
    const Enqueue enqueue(command_queue, num_events_in_wait_list, event_wait_list, event);
    Image& mapped = enqueued_image(enqueue, image);
    const Window window = image_window(mapped, origin, region);
    const bool has_slices = mapped.layout().has_slices();
    require(image_row_pitch && (image_slice_pitch || !has_slices), CL_INVALID_VALUE,
            "there is nowhere to put a pitch");
    void* pointer = enqueue_map(enqueue, CL_COMMAND_MAP_IMAGE, blocking_map, window, map_flags);
    *image_row_pitch = window.row_pitch;
    if (image_slice_pitch) *image_slice_pitch = has_slices ? window.slice_pitch : 0;
    return pointer;
  });
}
