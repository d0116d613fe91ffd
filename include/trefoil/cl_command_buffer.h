#pragma once

// cl_khr_command_buffer 0.9.8, and cl_khr_command_buffer_mutable_dispatch 0.9.5. Older
// OpenCL-Headers give the same names to functions and a struct of another shape, so those are in a
// namespace here.

#include <CL/cl_ext.h>

#ifndef CL_COMMAND_BUFFER_CONTEXT_KHR
#define CL_COMMAND_BUFFER_CONTEXT_KHR 0x1299
#endif
#ifndef CL_COMMAND_BUFFER_STATE_FINALIZED_KHR
#define CL_COMMAND_BUFFER_STATE_FINALIZED_KHR 2
#endif
#ifndef CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR
#define CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR 0x129A
#endif
#ifndef CL_MUTABLE_COMMAND_PROPERTIES_ARRAY_KHR
#define CL_MUTABLE_COMMAND_PROPERTIES_ARRAY_KHR 0x12A2
#endif
#ifndef CL_MUTABLE_DISPATCH_ASSERTS_KHR
#define CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR 0x12B7
#define CL_MUTABLE_DISPATCH_ASSERTS_KHR 0x12B8
#define CL_MUTABLE_DISPATCH_ASSERT_NO_ADDITIONAL_WORK_GROUPS_KHR (1 << 0)
#endif

namespace trefoil::khr {

// cl_mutable_dispatch_config_khr. A count of zero or a null pointer changes nothing.
struct DispatchUpdate {
  static constexpr cl_uint type = 0;  // CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR

  cl_mutable_command_khr command = nullptr;
  cl_uint argument_count = 0;
  cl_uint pointer_count = 0;
  cl_uint setting_count = 0;
  cl_uint dimensions = 0;
  const cl_mutable_dispatch_arg_khr* arguments = nullptr;       // As for clSetKernelArg,
  const cl_mutable_dispatch_arg_khr* pointers = nullptr;        // clSetKernelArgSVMPointer
  const cl_mutable_dispatch_exec_info_khr* settings = nullptr;  // and clSetKernelExecInfo.
  const size_t* offset = nullptr;
  const size_t* global = nullptr;
  const size_t* local = nullptr;
};

inline constexpr cl_bitfield all_dispatch_fields =
    CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR | CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR |
    CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR | CL_MUTABLE_DISPATCH_ARGUMENTS_KHR |
    CL_MUTABLE_DISPATCH_EXEC_INFO_KHR;

cl_command_buffer_khr clCreateCommandBufferKHR(cl_uint queue_count, const cl_command_queue* queues,
                                               const cl_properties* properties, cl_int* status_out);
cl_int clRetainCommandBufferKHR(cl_command_buffer_khr handle);
cl_int clReleaseCommandBufferKHR(cl_command_buffer_khr handle);
cl_int clFinalizeCommandBufferKHR(cl_command_buffer_khr handle);
cl_int clEnqueueCommandBufferKHR(cl_uint queue_count, cl_command_queue* queues,
                                 cl_command_buffer_khr handle, cl_uint wait_count,
                                 const cl_event* wait_list, cl_event* event_out);
cl_int clGetCommandBufferInfoKHR(cl_command_buffer_khr handle, cl_uint name, size_t capacity,
                                 void* value, size_t* size_out);

cl_int clCommandBarrierWithWaitListKHR(cl_command_buffer_khr buffer, cl_command_queue queue,
                                       const cl_properties* properties, cl_uint wait_count,
                                       const cl_sync_point_khr* wait_list,
                                       cl_sync_point_khr* point_out,
                                       cl_mutable_command_khr* command_out);
cl_int clCommandCopyBufferKHR(cl_command_buffer_khr buffer, cl_command_queue queue,
                              const cl_properties* properties, cl_mem from, cl_mem to,
                              size_t from_offset, size_t to_offset, size_t size, cl_uint wait_count,
                              const cl_sync_point_khr* wait_list, cl_sync_point_khr* point_out,
                              cl_mutable_command_khr* command_out);
cl_int clCommandCopyBufferRectKHR(cl_command_buffer_khr buffer, cl_command_queue queue,
                                  const cl_properties* properties, cl_mem from, cl_mem to,
                                  const size_t* from_origin, const size_t* to_origin,
                                  const size_t* region, size_t from_row_pitch,
                                  size_t from_slice_pitch, size_t to_row_pitch,
                                  size_t to_slice_pitch, cl_uint wait_count,
                                  const cl_sync_point_khr* wait_list, cl_sync_point_khr* point_out,
                                  cl_mutable_command_khr* command_out);
cl_int clCommandCopyBufferToImageKHR(cl_command_buffer_khr buffer, cl_command_queue queue,
                                     const cl_properties* properties, cl_mem from, cl_mem to,
                                     size_t from_offset, const size_t* to_origin,
                                     const size_t* region, cl_uint wait_count,
                                     const cl_sync_point_khr* wait_list,
                                     cl_sync_point_khr* point_out,
                                     cl_mutable_command_khr* command_out);
cl_int clCommandCopyImageKHR(cl_command_buffer_khr buffer, cl_command_queue queue,
                             const cl_properties* properties, cl_mem from, cl_mem to,
                             const size_t* from_origin, const size_t* to_origin,
                             const size_t* region, cl_uint wait_count,
                             const cl_sync_point_khr* wait_list, cl_sync_point_khr* point_out,
                             cl_mutable_command_khr* command_out);
cl_int clCommandCopyImageToBufferKHR(cl_command_buffer_khr buffer, cl_command_queue queue,
                                     const cl_properties* properties, cl_mem from, cl_mem to,
                                     const size_t* from_origin, const size_t* region,
                                     size_t to_offset, cl_uint wait_count,
                                     const cl_sync_point_khr* wait_list,
                                     cl_sync_point_khr* point_out,
                                     cl_mutable_command_khr* command_out);
cl_int clCommandFillBufferKHR(cl_command_buffer_khr buffer, cl_command_queue queue,
                              const cl_properties* properties, cl_mem to, const void* pattern,
                              size_t pattern_size, size_t offset, size_t size, cl_uint wait_count,
                              const cl_sync_point_khr* wait_list, cl_sync_point_khr* point_out,
                              cl_mutable_command_khr* command_out);
cl_int clCommandFillImageKHR(cl_command_buffer_khr buffer, cl_command_queue queue,
                             const cl_properties* properties, cl_mem to, const void* color,
                             const size_t* origin, const size_t* region, cl_uint wait_count,
                             const cl_sync_point_khr* wait_list, cl_sync_point_khr* point_out,
                             cl_mutable_command_khr* command_out);
cl_int clCommandSVMMemcpyKHR(cl_command_buffer_khr buffer, cl_command_queue queue,
                             const cl_properties* properties, void* to, const void* from,
                             size_t size, cl_uint wait_count, const cl_sync_point_khr* wait_list,
                             cl_sync_point_khr* point_out, cl_mutable_command_khr* command_out);
cl_int clCommandSVMMemFillKHR(cl_command_buffer_khr buffer, cl_command_queue queue,
                              const cl_properties* properties, void* to, const void* pattern,
                              size_t pattern_size, size_t size, cl_uint wait_count,
                              const cl_sync_point_khr* wait_list, cl_sync_point_khr* point_out,
                              cl_mutable_command_khr* command_out);
cl_int clCommandNDRangeKernelKHR(cl_command_buffer_khr buffer, cl_command_queue queue,
                                 const cl_properties* properties, cl_kernel kernel,
                                 cl_uint dimensions, const size_t* offset, const size_t* global,
                                 const size_t* local, cl_uint wait_count,
                                 const cl_sync_point_khr* wait_list, cl_sync_point_khr* point_out,
                                 cl_mutable_command_khr* command_out);

cl_int clUpdateMutableCommandsKHR(cl_command_buffer_khr handle, cl_uint count, const cl_uint* types,
                                  const void** updates);
cl_int clGetMutableCommandInfoKHR(cl_mutable_command_khr handle, cl_uint name, size_t capacity,
                                  void* value, size_t* size_out);

}  // namespace trefoil::khr
