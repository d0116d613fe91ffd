#pragma once

#include <CL/cl.h>

#include <array>
#include <cstddef>
#include <vector>

namespace trefoil {

// What a device can do beyond OpenCL's minimum. The queries, the extension lists and the
// compiler's macros all come from here.
struct Features {
  bool compiler = false;
  bool fp16 = false;
  bool fp64 = false;
  bool fp32_denormals = false;
  bool fused_multiply_add = false;
  bool exact_divide_and_sqrt = false;
  bool int64_atomics = false;
  bool c11_atomics = false;    // Every memory order and scope.
  bool float_atomics = false;  // Loads, stores, sums, minima and maxima, as are the next two.
  bool double_atomics = false;
  bool half_atomics = false;
  bool kernel_clock = false;  // At every scope.
  bool generic_addresses = false;
  bool program_scope_variables = false;
  bool non_uniform_groups = false;
  bool group_collectives = false;
  bool sub_groups = false;
  bool sub_group_extensions = false;  // Extended types, vote, ballot, shuffles and the like.
  bool intel_sub_groups = false;      // With the char, short and long forms.
  bool integer_dot_product = false;
  bool extended_bit_operations = false;
  bool images = false;
  bool read_write_images = false;
  bool image_3d_writes = false;
  bool depth_images = false;
  bool images_from_buffers = false;  // 2D images; a 1D image buffer needs only `images`.
  bool coarse_grained_svm = false;
  bool svm = false;  // Every kind, with atomics.
  bool unified_shared_memory = false;
  bool native_kernels = false;
  bool sub_devices = false;
  bool pipes = false;
  bool device_enqueue = false;
};

// The limits of a feature are zero on a device without it.
struct Limits {
  cl_uint compute_units = 0;
  cl_uint clock_megahertz = 0;
  cl_ulong global_memory = 0;
  cl_ulong max_allocation = 0;
  cl_ulong local_memory = 0;
  cl_ulong max_constant_buffer = 0;
  cl_uint max_constant_arguments = 0;
  size_t max_parameter_size = 0;
  size_t max_global_variable = 0;
  size_t printf_buffer = 0;
  cl_uint buffer_alignment = 0;  // Of a buffer and of a sub-buffer's origin, in bytes.
  size_t max_group_size = 0;
  std::array<size_t, 3> max_group_sizes{};
  size_t group_size_multiple = 0;
  cl_uint max_sub_groups = 0;
  cl_uint max_read_images = 0;
  cl_uint max_write_images = 0;
  cl_uint max_samplers = 0;
  size_t max_image_2d = 0;  // Pixels along one side.
  size_t max_image_3d = 0;
  size_t max_image_layers = 0;
  size_t max_image_buffer = 0;
  cl_uint image_pitch_alignment = 0;  // Of a 2D image made from a buffer, in pixels.
  cl_uint image_base_alignment = 0;
  cl_uint max_pipe_arguments = 0;
  cl_uint max_pipe_reservations = 0;
  cl_uint max_pipe_packet = 0;
  cl_uint preferred_device_queue = 0;  // In bytes, as is the next.
  cl_uint max_device_queue = 0;
  cl_uint max_device_queues = 0;
  cl_uint max_device_events = 0;
};

}  // namespace trefoil
