// Recording barriers, copies and fills in a command buffer.

#include "api/recorder.h"
#include "api/transfers.h"

using namespace trefoil;

namespace {

void require_plain(const cl_properties* properties, const cl_mutable_command_khr* command_out) {
  read_properties(properties, {});
  require(!command_out, CL_INVALID_VALUE, "only a kernel's launch has a mutable handle");
}

}  // namespace

cl_int khr::clCommandBarrierWithWaitListKHR(cl_command_buffer_khr buffer, cl_command_queue queue,
                                            const cl_properties* properties, cl_uint wait_count,
                                            const cl_sync_point_khr* wait_list,
                                            cl_sync_point_khr* point_out,
                                            cl_mutable_command_khr* command_out) {
  return guard([&] {
    const Recorder recorder(buffer, queue, wait_count, wait_list, point_out);
    require_plain(properties, command_out);
    recorder.add(nullptr);
  });
}

cl_int khr::clCommandCopyBufferKHR(cl_command_buffer_khr buffer, cl_command_queue queue,
                                   const cl_properties* properties, cl_mem from, cl_mem to,
                                   size_t from_offset, size_t to_offset, size_t size,
                                   cl_uint wait_count, const cl_sync_point_khr* wait_list,
                                   cl_sync_point_khr* point_out,
                                   cl_mutable_command_khr* command_out) {
  return guard([&] {
    const Recorder recorder(buffer, queue, wait_count, wait_list, point_out);
    require_plain(properties, command_out);
    copy_buffer(recorder, from, to, from_offset, to_offset, size);
  });
}

cl_int khr::clCommandCopyBufferRectKHR(
    cl_command_buffer_khr buffer, cl_command_queue queue, const cl_properties* properties,
    cl_mem from, cl_mem to, const size_t* from_origin, const size_t* to_origin,
    const size_t* region, size_t from_row_pitch, size_t from_slice_pitch, size_t to_row_pitch,
    size_t to_slice_pitch, cl_uint wait_count, const cl_sync_point_khr* wait_list,
    cl_sync_point_khr* point_out, cl_mutable_command_khr* command_out) {
  return guard([&] {
    const Recorder recorder(buffer, queue, wait_count, wait_list, point_out);
    require_plain(properties, command_out);
    copy_rectangle(recorder, from, to, {from_origin, region, from_row_pitch, from_slice_pitch},
                   {to_origin, region, to_row_pitch, to_slice_pitch});
  });
}

cl_int khr::clCommandCopyBufferToImageKHR(cl_command_buffer_khr buffer, cl_command_queue queue,
                                          const cl_properties* properties, cl_mem from, cl_mem to,
                                          size_t from_offset, const size_t* to_origin,
                                          const size_t* region, cl_uint wait_count,
                                          const cl_sync_point_khr* wait_list,
                                          cl_sync_point_khr* point_out,
                                          cl_mutable_command_khr* command_out) {
  return guard([&] {
    const Recorder recorder(buffer, queue, wait_count, wait_list, point_out);
    require_plain(properties, command_out);
    copy_buffer_to_image(recorder, from, to, from_offset, to_origin, region);
  });
}

cl_int khr::clCommandCopyImageKHR(cl_command_buffer_khr buffer, cl_command_queue queue,
                                  const cl_properties* properties, cl_mem from, cl_mem to,
                                  const size_t* from_origin, const size_t* to_origin,
                                  const size_t* region, cl_uint wait_count,
                                  const cl_sync_point_khr* wait_list, cl_sync_point_khr* point_out,
                                  cl_mutable_command_khr* command_out) {
  return guard([&] {
    const Recorder recorder(buffer, queue, wait_count, wait_list, point_out);
    require_plain(properties, command_out);
    copy_image(recorder, from, to, from_origin, to_origin, region);
  });
}

cl_int khr::clCommandCopyImageToBufferKHR(cl_command_buffer_khr buffer, cl_command_queue queue,
                                          const cl_properties* properties, cl_mem from, cl_mem to,
                                          const size_t* from_origin, const size_t* region,
                                          size_t to_offset, cl_uint wait_count,
                                          const cl_sync_point_khr* wait_list,
                                          cl_sync_point_khr* point_out,
                                          cl_mutable_command_khr* command_out) {
  return guard([&] {
    const Recorder recorder(buffer, queue, wait_count, wait_list, point_out);
    require_plain(properties, command_out);
    copy_image_to_buffer(recorder, from, to, from_origin, region, to_offset);
  });
}

cl_int khr::clCommandFillBufferKHR(cl_command_buffer_khr buffer, cl_command_queue queue,
                                   const cl_properties* properties, cl_mem to, const void* pattern,
                                   size_t pattern_size, size_t offset, size_t size,
                                   cl_uint wait_count, const cl_sync_point_khr* wait_list,
                                   cl_sync_point_khr* point_out,
                                   cl_mutable_command_khr* command_out) {
  return guard([&] {
    const Recorder recorder(buffer, queue, wait_count, wait_list, point_out);
    require_plain(properties, command_out);
    fill_buffer(recorder, to, pattern, pattern_size, offset, size);
  });
}

cl_int khr::clCommandFillImageKHR(cl_command_buffer_khr buffer, cl_command_queue queue,
                                  const cl_properties* properties, cl_mem to, const void* color,
                                  const size_t* origin, const size_t* region, cl_uint wait_count,
                                  const cl_sync_point_khr* wait_list, cl_sync_point_khr* point_out,
                                  cl_mutable_command_khr* command_out) {
  return guard([&] {
    const Recorder recorder(buffer, queue, wait_count, wait_list, point_out);
    require_plain(properties, command_out);
    fill_image(recorder, to, color, origin, region);
  });
}

cl_int khr::clCommandSVMMemcpyKHR(cl_command_buffer_khr buffer, cl_command_queue queue,
                                  const cl_properties* properties, void* to, const void* from,
                                  size_t size, cl_uint wait_count,
                                  const cl_sync_point_khr* wait_list, cl_sync_point_khr* point_out,
                                  cl_mutable_command_khr* command_out) {
  return guard([&] {
    const Recorder recorder(buffer, queue, wait_count, wait_list, point_out);
    require_plain(properties, command_out);
    copy_shared(recorder, false, to, from, size);
  });
}

cl_int khr::clCommandSVMMemFillKHR(cl_command_buffer_khr buffer, cl_command_queue queue,
                                   const cl_properties* properties, void* to, const void* pattern,
                                   size_t pattern_size, size_t size, cl_uint wait_count,
                                   const cl_sync_point_khr* wait_list, cl_sync_point_khr* point_out,
                                   cl_mutable_command_khr* command_out) {
  return guard([&] {
    const Recorder recorder(buffer, queue, wait_count, wait_list, point_out);
    require_plain(properties, command_out);
    fill_shared(recorder, to, pattern, pattern_size, size);
  });
}
