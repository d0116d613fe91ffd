#include <algorithm>
#include <bit>
#include <span>

#include "lower/printf_buffer.h"
#include "program/compiler.h"
#include "runtime/objects/capabilities.h"

namespace trefoil {

Features features_of(const device::Caps& caps) {
  const bool sub_groups = caps.subgroup_sizes != 0 && caps.max_subgroups != 0;
  const bool int64_atomics = caps.int64_atomics || caps.cpu;
  return {
      .compiler = compiler::is_available(),
      .fp16 = caps.fp16,
      .fp64 = caps.fp64,
      .fp32_denormals = caps.fp32_denormals,
      .fused_multiply_add = caps.fused_multiply_add,
      .exact_divide_and_sqrt = caps.exact_divide_and_sqrt,
      .int64_atomics = int64_atomics,
      .c11_atomics = true,
      .float_atomics = true,
      // An older lavapipe ends the process on a comparing exchange of what were doubles.
      .double_atomics = caps.fp64 && int64_atomics && (caps.cpu || !caps.uses_gallivm),
      .half_atomics = caps.fp16 && caps.lowers_all_operations,
      .kernel_clock = caps.kernel_clock,
      .generic_addresses = true,
      .program_scope_variables = true,
      .non_uniform_groups = true,
      .group_collectives = sub_groups,
      .sub_groups = sub_groups,
      .sub_group_extensions = sub_groups,
      .intel_sub_groups = sub_groups && caps.raw_image_access,
      .integer_dot_product = true,
      .extended_bit_operations = true,
      .images = caps.images,
      .read_write_images = caps.images && caps.read_write_images,
      .image_3d_writes = caps.images,
      .depth_images = caps.images,
      .images_from_buffers = caps.images && caps.image_pitch_alignment != 0,
      .coarse_grained_svm = caps.cpu || caps.maps_at_device_addresses,
      .svm = caps.cpu,
      .unified_shared_memory = caps.cpu,
      .native_kernels = caps.cpu,
      .sub_devices = caps.limits_threads && caps.compute_units > 1,
      // The host and a running kernel share their tables, and one that polls must let others run.
      .pipes = caps.cpu && caps.lowers_all_operations,
      .device_enqueue = caps.cpu && caps.lowers_all_operations,
  };
}

Limits limits_of(const device::Caps& caps) {
  // Room in the argument block for offsets, sizes and addresses that the driver adds.
  constexpr uint64_t hidden_argument_bytes = 512;
  constexpr uint64_t largest_argument_bytes = 4096;
  // Constant memory is global memory here. Applications size allocations by this limit.
  constexpr uint64_t largest_constant_buffer = uint64_t{128} << 20;

  const Features features = features_of(caps);
  Limits limits{
      .compute_units = caps.compute_units,
      .clock_megahertz = caps.clock_megahertz,
      .global_memory = caps.global_memory,
      .max_allocation = caps.max_allocation,
      .local_memory = caps.local_memory,
      .max_constant_buffer = std::min(caps.max_allocation, largest_constant_buffer),
      .max_constant_arguments = 16,
      .max_parameter_size =
          std::min(caps.max_argument_bytes - hidden_argument_bytes, largest_argument_bytes),
      .printf_buffer = lower::printf_buffer_size,
      .buffer_alignment = sizeof(cl_long16),
      .max_group_size = caps.max_block_threads,
      .max_group_sizes = {caps.max_block[0], caps.max_block[1], caps.max_block[2]},
      .group_size_multiple =
          std::max(caps.cpu ? caps.vector_bytes / 4 : std::bit_floor(caps.subgroup_sizes), 1U),
      .max_sub_groups = features.sub_groups ? caps.max_subgroups : 0,
  };
  if (features.program_scope_variables) limits.max_global_variable = limits.max_constant_buffer;
  if (features.images) {
    limits.max_read_images = caps.max_textures;
    limits.max_write_images = caps.max_images;
    limits.max_samplers = caps.max_samplers;
    limits.max_image_2d = caps.max_image_2d;
    limits.max_image_3d = caps.max_image_3d;
    limits.max_image_layers = caps.max_image_layers;
    limits.max_image_buffer = caps.max_image_buffer;
  }
  if (features.images_from_buffers) {
    limits.image_pitch_alignment = caps.image_pitch_alignment;
    limits.image_base_alignment = caps.image_base_alignment;
  }
  if (features.pipes) {
    // Nothing is spent on either, so these are only large enough for any use.
    limits.max_pipe_arguments = 64;
    limits.max_pipe_reservations = 64;
    limits.max_pipe_packet = 64 << 10;
  }
  if (features.device_enqueue) {
    limits.preferred_device_queue = 16 << 20;
    limits.max_device_queue = 256 << 20;
    limits.max_device_queues = 8;
    limits.max_device_events = 16 << 10;
  }
  return limits;
}

namespace {

struct Name {
  std::string_view text;
  bool Features::*needs = nullptr;
  cl_version version = CL_MAKE_VERSION(1, 0, 0);
};

constexpr Name common_extensions[] = {
    {"cl_khr_icd"},
    {"cl_ext_buffer_device_address", nullptr, CL_MAKE_VERSION(1, 0, 2)},
    {"cl_khr_byte_addressable_store"},
    {"cl_khr_command_buffer", nullptr, CL_MAKE_VERSION(0, 9, 8)},
    {"cl_khr_command_buffer_mutable_dispatch", nullptr, CL_MAKE_VERSION(0, 9, 5)},
    {"cl_khr_create_command_queue"},
    {"cl_khr_device_uuid"},
    {"cl_khr_extended_versioning"},
    {"cl_khr_global_int32_base_atomics"},
    {"cl_khr_global_int32_extended_atomics"},
    {"cl_khr_local_int32_base_atomics"},
    {"cl_khr_local_int32_extended_atomics"},
    {"cl_khr_priority_hints"},
    {"cl_khr_semaphore"},
    {"cl_khr_suggested_local_work_size"},
    {"cl_khr_throttle_hints"},
    {"cl_khr_expect_assume", &Features::compiler},
    {"cl_khr_il_program", &Features::compiler},
    {"cl_khr_spirv_linkonce_odr", &Features::compiler},
    {"cl_khr_spirv_no_integer_wrap_decoration", &Features::compiler},
    {"cl_khr_spirv_queries", &Features::compiler},
    {"cl_ext_cxx_for_opencl", &Features::compiler},
    {"cl_intel_bfloat16_conversions"},
};

constexpr Name device_extensions[] = {
    {"cl_khr_fp16", &Features::fp16},
    {"cl_khr_fp64", &Features::fp64},
    {"cl_khr_int64_base_atomics", &Features::int64_atomics},
    {"cl_khr_int64_extended_atomics", &Features::int64_atomics},
    {"cl_khr_3d_image_writes", &Features::image_3d_writes},
    {"cl_khr_depth_images", &Features::depth_images},
    {"cl_khr_image2d_from_buffer", &Features::images_from_buffers},
    {"cl_khr_extended_bit_ops", &Features::extended_bit_operations},
    {"cl_khr_integer_dot_product", &Features::integer_dot_product, CL_MAKE_VERSION(2, 0, 0)},
    {"cl_khr_subgroup_ballot", &Features::sub_group_extensions},
    {"cl_khr_subgroup_clustered_reduce", &Features::sub_group_extensions},
    {"cl_khr_subgroup_extended_types", &Features::sub_group_extensions},
    {"cl_khr_subgroup_non_uniform_arithmetic", &Features::sub_group_extensions},
    {"cl_khr_subgroup_non_uniform_vote", &Features::sub_group_extensions},
    {"cl_khr_subgroup_rotate", &Features::sub_group_extensions},
    {"cl_khr_subgroup_shuffle", &Features::sub_group_extensions},
    {"cl_khr_subgroup_shuffle_relative", &Features::sub_group_extensions},
    {"cl_khr_subgroups", &Features::sub_groups},
    {"cl_khr_work_group_uniform_arithmetic", &Features::group_collectives},
    {"cl_khr_kernel_clock", &Features::kernel_clock},
    {"cl_ext_float_atomics", &Features::float_atomics},
    {"cl_intel_required_subgroup_size", &Features::sub_groups},
    {"cl_intel_spirv_subgroups", &Features::intel_sub_groups},
    {"cl_intel_subgroups", &Features::intel_sub_groups},
    {"cl_intel_subgroups_char", &Features::intel_sub_groups},
    {"cl_intel_subgroups_long", &Features::intel_sub_groups},
    {"cl_intel_subgroups_short", &Features::intel_sub_groups, CL_MAKE_VERSION(1, 1, 0)},
    {"cl_intel_global_variable_access", &Features::program_scope_variables},
    {"cl_intel_unified_shared_memory", &Features::unified_shared_memory, CL_MAKE_VERSION(1, 2, 0)},
};

constexpr cl_version language_version = CL_MAKE_VERSION(3, 0, 0);

constexpr Name language_features[] = {
    {"__opencl_c_int64"},
    {"__opencl_c_fp64", &Features::fp64},
    {"__opencl_c_images", &Features::images},
    {"__opencl_c_read_write_images", &Features::read_write_images},
    {"__opencl_c_3d_image_writes", &Features::image_3d_writes},
    {"__opencl_c_atomic_order_acq_rel", &Features::c11_atomics},
    {"__opencl_c_atomic_order_seq_cst", &Features::c11_atomics},
    {"__opencl_c_atomic_scope_device", &Features::c11_atomics},
    {"__opencl_c_atomic_scope_all_devices", &Features::c11_atomics},
    {"__opencl_c_generic_address_space", &Features::generic_addresses},
    {"__opencl_c_program_scope_global_variables", &Features::program_scope_variables},
    {"__opencl_c_pipes", &Features::pipes},
    {"__opencl_c_device_enqueue", &Features::device_enqueue},
    {"__opencl_c_subgroups", &Features::sub_groups},
    {"__opencl_c_work_group_collective_functions", &Features::group_collectives},
    {"__opencl_c_integer_dot_product_input_4x8bit", &Features::integer_dot_product},
    {"__opencl_c_integer_dot_product_input_4x8bit_packed", &Features::integer_dot_product},
    {"__opencl_c_kernel_clock_scope_device", &Features::kernel_clock},
    {"__opencl_c_kernel_clock_scope_work_group", &Features::kernel_clock},
    {"__opencl_c_kernel_clock_scope_sub_group", &Features::kernel_clock},
    {"__opencl_c_ext_fp16_global_atomic_load_store", &Features::half_atomics},
    {"__opencl_c_ext_fp16_local_atomic_load_store", &Features::half_atomics},
    {"__opencl_c_ext_fp16_global_atomic_add", &Features::half_atomics},
    {"__opencl_c_ext_fp16_local_atomic_add", &Features::half_atomics},
    {"__opencl_c_ext_fp16_global_atomic_min_max", &Features::half_atomics},
    {"__opencl_c_ext_fp16_local_atomic_min_max", &Features::half_atomics},
    {"__opencl_c_ext_fp32_global_atomic_add", &Features::float_atomics},
    {"__opencl_c_ext_fp32_local_atomic_add", &Features::float_atomics},
    {"__opencl_c_ext_fp32_global_atomic_min_max", &Features::float_atomics},
    {"__opencl_c_ext_fp32_local_atomic_min_max", &Features::float_atomics},
    {"__opencl_c_ext_fp64_global_atomic_add", &Features::double_atomics},
    {"__opencl_c_ext_fp64_local_atomic_add", &Features::double_atomics},
    {"__opencl_c_ext_fp64_global_atomic_min_max", &Features::double_atomics},
    {"__opencl_c_ext_fp64_local_atomic_min_max", &Features::double_atomics},
};

void add(std::vector<cl_name_version>& list, const Name& name) {
  name.text.copy(list.emplace_back(cl_name_version{name.version, {}}).name,
                 CL_NAME_VERSION_MAX_NAME_SIZE - 1);
}

void add(std::vector<cl_name_version>& list, std::span<const Name> names,
         const Features& features) {
  for (const Name& name : names) {
    if (!name.needs || features.*name.needs) add(list, name);
  }
}

}  // namespace

std::vector<cl_name_version> platform_extensions() {
  std::vector<cl_name_version> list;
  const bool compiler = compiler::is_available();
  add(list, common_extensions, {.compiler = compiler});
  // In the embedded profile, 64-bit integers are an extension.
  if (!compiler) add(list, {"cles_khr_int64"});
  return list;
}

std::vector<cl_name_version> extensions_of(const Features& features, const device::Caps& caps) {
  std::vector<cl_name_version> list = platform_extensions();
  add(list, device_extensions, features);
  // A driver that works on an image's bytes can encode them as well as it decodes them.
  if (features.images && caps.raw_image_access) add(list, {"cl_khr_srgb_image_writes"});
  if (caps.pci) add(list, {"cl_khr_pci_bus_info"});
  return list;
}

std::vector<cl_name_version> language_features_of(const Features& features) {
  std::vector<cl_name_version> list;
  add(list, language_features, features);
  for (auto& entry : list) entry.version = language_version;
  return list;
}

compiler::FeatureSet compiler_features_of(const device::Caps& caps) {
  Features features = features_of(caps);
  compiler::FeatureSet set{
      .correctly_rounded_divide_sqrt = features.exact_divide_and_sqrt,
      .embedded_profile = !features.compiler,
      .local_memory_size = caps.local_memory,
      .max_parameter_size = limits_of(caps).max_parameter_size,
      .sub_group_sizes = features.sub_groups ? caps.subgroup_sizes : 0,
  };
  // A binary may use what only a compiler could have put there.
  features.compiler = true;
  std::vector<cl_name_version> list = extensions_of(features, caps);
  add(list, common_extensions, features);
  add(list, language_features, features);
  for (const auto& entry : list) set.names.emplace(entry.name);
  return set;
}

}  // namespace trefoil
