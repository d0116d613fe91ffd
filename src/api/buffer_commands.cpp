#include "api/memory_arguments.h"
#include "api/transfers.h"

using namespace trefoil;

namespace {

// `start + count * step`, which the application's numbers may take past 64 bits.
uint64_t advance(uint64_t start, uint64_t count, uint64_t step) {
  uint64_t result = 0;
  require(!__builtin_mul_overflow(count, step, &result) &&
              !__builtin_add_overflow(result, start, &result),
          CL_INVALID_VALUE, "the rectangle is out of bounds");
  return result;
}

// The rectangle within `whole`.
Window rectangle_window(Window whole, const Rectangle& rectangle) {
  const auto& [origin, region, given_row_pitch, given_slice_pitch] = rectangle;
  require(origin && region, CL_INVALID_VALUE, "an origin or the region is NULL");
  require(region[0] && region[1] && region[2], CL_INVALID_VALUE, "the region is empty");
  const uint64_t row_pitch = given_row_pitch ? given_row_pitch : region[0];
  require(row_pitch >= region[0], CL_INVALID_VALUE, "a row pitch is less than the region's width");
  const uint64_t least_slice_pitch = advance(0, region[1], row_pitch);
  const uint64_t slice_pitch = given_slice_pitch ? given_slice_pitch : least_slice_pitch;
  require(slice_pitch >= least_slice_pitch && slice_pitch % row_pitch == 0, CL_INVALID_VALUE,
          "a slice pitch must be a multiple of its row pitch, and hold the region's rows");

  const uint64_t first = advance(advance(origin[0], origin[1], row_pitch), origin[2], slice_pitch);
  const uint64_t span =
      advance(advance(region[0], region[1] - 1, row_pitch), region[2] - 1, slice_pitch);
  const uint64_t end = advance(first, 1, span);
  require(end <= whole.size[0], CL_INVALID_VALUE, "the rectangle ends at byte ", end, " of ",
          whole.size[0]);
  return {std::move(whole.memory),
          whole.offset + first,
          {region[0], region[1], region[2]},
          row_pitch,
          slice_pitch};
}

Window buffer_rectangle(const Enqueue& enqueue, cl_mem handle, const Rectangle& rectangle) {
  Buffer& buffer = enqueued_buffer(enqueue, handle);
  return rectangle_window(buffer.window(0, buffer.size()), rectangle);
}

Window host_rectangle(const void* pointer, const Rectangle& rectangle) {
  require(pointer != nullptr, CL_INVALID_VALUE, "the host pointer is NULL");
  return rectangle_window(Window::of_host(pointer, PTRDIFF_MAX), rectangle);
}

}  // namespace

void trefoil::copy_buffer(const Enqueue& enqueue, cl_mem from, cl_mem to, size_t from_offset,
                          size_t to_offset, size_t size) {
  Buffer& source = enqueued_buffer(enqueue, from);
  Buffer& target = enqueued_buffer(enqueue, to);
  enqueue_copy(enqueue, CL_COMMAND_COPY_BUFFER, false, buffer_window(target, to_offset, size),
               buffer_window(source, from_offset, size));
}

void trefoil::copy_rectangle(const Enqueue& enqueue, cl_mem from, cl_mem to,
                             const Rectangle& from_rectangle, const Rectangle& to_rectangle) {
  Window source = buffer_rectangle(enqueue, from, from_rectangle);
  Window target = buffer_rectangle(enqueue, to, to_rectangle);
  require(from != to || target.row_pitch == source.row_pitch ||
              target.slice_pitch == source.slice_pitch,
          CL_INVALID_VALUE, "a copy within one buffer cannot change both pitches");
  enqueue_copy(enqueue, CL_COMMAND_COPY_BUFFER_RECT, false, std::move(target), std::move(source));
}

void trefoil::fill_buffer(const Enqueue& enqueue, cl_mem to, const void* pattern,
                          size_t pattern_size, size_t offset, size_t size) {
  Window target = buffer_window(enqueued_buffer(enqueue, to), offset, size);
  enqueue_fill(enqueue, CL_COMMAND_FILL_BUFFER, std::move(target),
               check_pattern(pattern, pattern_size, offset, size));
}

cl_int clEnqueueReadBuffer(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_read,
                           size_t offset, size_t size, void* ptr, cl_uint num_events_in_wait_list,
                           const cl_event* event_wait_list, cl_event* event) {
  return guard([&] {
    const Enqueue enqueue(command_queue, num_events_in_wait_list, event_wait_list, event);
    enqueue_read(enqueue, CL_COMMAND_READ_BUFFER, blocking_read,
                 buffer_window(enqueued_buffer(enqueue, buffer), offset, size),
                 Window::of_host(ptr, size));
  });
}

cl_int clEnqueueWriteBuffer(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_write,
                            size_t offset, size_t size, const void* ptr,
                            cl_uint num_events_in_wait_list, const cl_event* event_wait_list,
                            cl_event* event) {
  return guard([&] {
    const Enqueue enqueue(command_queue, num_events_in_wait_list, event_wait_list, event);
    enqueue_write(enqueue, CL_COMMAND_WRITE_BUFFER, blocking_write,
                  buffer_window(enqueued_buffer(enqueue, buffer), offset, size),
                  Window::of_host(ptr, size));
  });
}

cl_int clEnqueueCopyBuffer(cl_command_queue command_queue, cl_mem src_buffer, cl_mem dst_buffer,
                           size_t src_offset, size_t dst_offset, size_t size,
                           cl_uint num_events_in_wait_list, const cl_event* event_wait_list,
                           cl_event* event) {
  return guard([&] {
    const Enqueue enqueue(command_queue, num_events_in_wait_list, event_wait_list, event);
    copy_buffer(enqueue, src_buffer, dst_buffer, src_offset, dst_offset, size);
  });
}

cl_int clEnqueueReadBufferRect(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_read,
                               const size_t* buffer_origin, const size_t* host_origin,
                               const size_t* region, size_t buffer_row_pitch,
                               size_t buffer_slice_pitch, size_t host_row_pitch,
                               size_t host_slice_pitch, void* ptr, cl_uint num_events_in_wait_list,
                               const cl_event* event_wait_list, cl_event* event) {
  return guard([&] {
    const Enqueue enqueue(command_queue, num_events_in_wait_list, event_wait_list, event);
    Window from = buffer_rectangle(enqueue, buffer,
                                   {buffer_origin, region, buffer_row_pitch, buffer_slice_pitch});
    enqueue_read(enqueue, CL_COMMAND_READ_BUFFER_RECT, blocking_read, std::move(from),
                 host_rectangle(ptr, {host_origin, region, host_row_pitch, host_slice_pitch}));
  });
}

cl_int clEnqueueWriteBufferRect(cl_command_queue command_queue, cl_mem buffer,
                                cl_bool blocking_write, const size_t* buffer_origin,
                                const size_t* host_origin, const size_t* region,
                                size_t buffer_row_pitch, size_t buffer_slice_pitch,
                                size_t host_row_pitch, size_t host_slice_pitch, const void* ptr,
                                cl_uint num_events_in_wait_list, const cl_event* event_wait_list,
                                cl_event* event) {
  return guard([&] {
    const Enqueue enqueue(command_queue, num_events_in_wait_list, event_wait_list, event);
    Window to = buffer_rectangle(enqueue, buffer,
                                 {buffer_origin, region, buffer_row_pitch, buffer_slice_pitch});
    enqueue_write(enqueue, CL_COMMAND_WRITE_BUFFER_RECT, blocking_write, std::move(to),
                  host_rectangle(ptr, {host_origin, region, host_row_pitch, host_slice_pitch}));
  });
}

cl_int clEnqueueCopyBufferRect(cl_command_queue command_queue, cl_mem src_buffer, cl_mem dst_buffer,
                               const size_t* src_origin, const size_t* dst_origin,
                               const size_t* region, size_t src_row_pitch, size_t src_slice_pitch,
                               size_t dst_row_pitch, size_t dst_slice_pitch,
                               cl_uint num_events_in_wait_list, const cl_event* event_wait_list,
                               cl_event* event) {
  return guard([&] {
    const Enqueue enqueue(command_queue, num_events_in_wait_list, event_wait_list, event);
    copy_rectangle(enqueue, src_buffer, dst_buffer,
                   {src_origin, region, src_row_pitch, src_slice_pitch},
                   {dst_origin, region, dst_row_pitch, dst_slice_pitch});
  });
}

cl_int clEnqueueFillBuffer(cl_command_queue command_queue, cl_mem buffer, const void* pattern,
                           size_t pattern_size, size_t offset, size_t size,
                           cl_uint num_events_in_wait_list, const cl_event* event_wait_list,
                           cl_event* event) {
  return guard([&] {
    const Enqueue enqueue(command_queue, num_events_in_wait_list, event_wait_list, event);
    fill_buffer(enqueue, buffer, pattern, pattern_size, offset, size);
  });
}

void* clEnqueueMapBuffer(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_map,
                         cl_map_flags map_flags, size_t offset, size_t size,
                         cl_uint num_events_in_wait_list, const cl_event* event_wait_list,
                         cl_event* event, cl_int* errcode_ret) {
  return guard(errcode_ret, [&] {
    const Enqueue enqueue(command_queue, num_events_in_wait_list, event_wait_list, event);
    const Window window = buffer_window(enqueued_buffer(enqueue, buffer), offset, size);
    require(size != 0, CL_INVALID_VALUE, "the size is zero");
    return enqueue_map(enqueue, CL_COMMAND_MAP_BUFFER, blocking_map, window, map_flags);
  });
}
