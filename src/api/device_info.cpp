#include <algorithm>
#include "api/info.h"
#include "api/lookup.h"
#include "device/screen.h"
#include "program/compiler.h"
#include "runtime/objects/capabilities.h"
#include "trefoil/cl_command_buffer.h"
#include "trefoil/cl_tokens.h"
#include "util/machine.h"
#include "util/version.h"

using namespace trefoil;

namespace {

// AMD's cl_device_topology_amd, which Khronos's headers do not have.
struct AmdTopology {
  cl_uint type = 1;  // PCI Express.
  std::array<cl_uchar, 17> unused{};
  cl_uchar bus, device, function;
};

// At most 16, since applications make the name of a vector type from it.
cl_uint native_width(const Device& device, cl_uint element_bytes) {
  return std::clamp(device.screen().caps().vector_bytes / element_bytes, 1U, 16U);
}

constexpr cl_bitfield bits_if(bool condition, cl_bitfield bits) { return condition ? bits : 0; }

constexpr cl_device_fp_config basic_fp = CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST;
// What cl_khr_fp64 requires. The directed rounding modes are those of conversions.
constexpr cl_device_fp_config double_fp =
    basic_fp | CL_FP_DENORM | CL_FP_FMA | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF;
constexpr cl_device_atomic_capabilities all_atomics =
    CL_DEVICE_ATOMIC_ORDER_ACQ_REL | CL_DEVICE_ATOMIC_ORDER_SEQ_CST |
    CL_DEVICE_ATOMIC_SCOPE_DEVICE | CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES;
constexpr cl_device_atomic_capabilities basic_atomics =
    CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP;

constexpr cl_bitfield all_float_atomics =
    CL_DEVICE_GLOBAL_FP_ATOMIC_LOAD_STORE_EXT | CL_DEVICE_LOCAL_FP_ATOMIC_LOAD_STORE_EXT |
    CL_DEVICE_GLOBAL_FP_ATOMIC_ADD_EXT | CL_DEVICE_LOCAL_FP_ATOMIC_ADD_EXT |
    CL_DEVICE_GLOBAL_FP_ATOMIC_MIN_MAX_EXT | CL_DEVICE_LOCAL_FP_ATOMIC_MIN_MAX_EXT;
constexpr cl_device_unified_shared_memory_capabilities_intel all_shared_access =
    CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL | CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL |
    CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL |
    CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ATOMIC_ACCESS_INTEL;

// Other devices compile it too, and refuse the kernels that use what they lack.
bool has_all_of_opencl_c_2(const Features& has) {
  return has.compiler && has.pipes && has.device_enqueue && has.generic_addresses &&
         has.program_scope_variables && has.c11_atomics && has.non_uniform_groups &&
         has.group_collectives && has.read_write_images && has.image_3d_writes && has.depth_images;
}

std::vector<cl_name_version> language_versions(const Device& device) {
  std::vector<cl_name_version> list;
  for (const cl_version version :
       {CL_MAKE_VERSION(1, 0, 0), CL_MAKE_VERSION(1, 1, 0), CL_MAKE_VERSION(1, 2, 0),
        CL_MAKE_VERSION(2, 0, 0), CL_MAKE_VERSION(3, 0, 0), CL_MAKE_VERSION(3, 1, 0)}) {
    if (version == CL_MAKE_VERSION(2, 0, 0) && !has_all_of_opencl_c_2(device.features())) continue;
    if (version <= version_of(device)) list.push_back({version, "OpenCL C"});
  }
  return list;
}

std::vector<size_t> sub_group_sizes(const Device& device) {
  std::vector<size_t> list;
  for (uint32_t sizes = device.compiler_features().sub_group_sizes; sizes; sizes &= sizes - 1) {
    list.push_back(sizes & -sizes);
  }
  return list;
}

std::vector<cl_name_version> intermediate_languages(const Features& features) {
  std::vector<cl_name_version> list;
  for (unsigned minor = 0; features.compiler && minor <= compiler::newest_spirv_minor_version;
       ++minor) {
    list.push_back({CL_MAKE_VERSION(1, minor, 0), "SPIR-V"});
  }
  return list;
}

std::string il_version(const Features& features) {
  std::string text;
  for (const auto& il : intermediate_languages(features)) {
    text += concat(text.empty() ? "" : " ", il.name, "_1.", CL_VERSION_MINOR(il.version));
  }
  return text;
}

compiler::SpirvSupport spirv_support(const Device& device, cl_device_info name) {
  if (!device.features().compiler) unknown_query(name);
  return compiler::spirv_support(device.compiler_features());
}

Answered query_partition(const Device& device, cl_device_info name, InfoWriter out) {
  using Property = cl_device_partition_property;
  constexpr Property kinds[] = {CL_DEVICE_PARTITION_EQUALLY, CL_DEVICE_PARTITION_BY_COUNTS};
  const bool divisible = device.features().sub_devices;
  const Device* parent = device.parent();
  switch (name) {
    case CL_DEVICE_PARENT_DEVICE:
      return out.value<cl_device_id>(parent ? parent->handle() : nullptr);
    case CL_DEVICE_PARTITION_MAX_SUB_DEVICES:
      return out.value<cl_uint>(divisible ? device.limits().compute_units : 0);
    case CL_DEVICE_PARTITION_PROPERTIES:
      return divisible ? out.array<Property>(kinds) : out.value<Property>(0);
    case CL_DEVICE_PARTITION_AFFINITY_DOMAIN: return out.value<cl_device_affinity_domain>(0);
    case CL_DEVICE_PARTITION_TYPE: return out.array<Property>(device.partition());
    case CL_DEVICE_REFERENCE_COUNT:
      return out.value<cl_uint>(parent ? device.reference_count() : 1);
    default: unknown_query(name);
  }
}

Answered query_limit(const Device& device, cl_device_info name, InfoWriter out) {
  const Limits& limits = device.limits();
  switch (name) {
    case CL_DEVICE_MAX_COMPUTE_UNITS: return out.value<cl_uint>(limits.compute_units);
    case CL_DEVICE_MAX_CLOCK_FREQUENCY: return out.value<cl_uint>(limits.clock_megahertz);
    case CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS: return out.value<cl_uint>(3);
    case CL_DEVICE_MAX_WORK_ITEM_SIZES: return out.array<size_t>(limits.max_group_sizes);
    case CL_DEVICE_MAX_WORK_GROUP_SIZE: return out.value<size_t>(limits.max_group_size);
    case CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE:
      return out.value<size_t>(limits.group_size_multiple);
    case CL_DEVICE_MAX_NUM_SUB_GROUPS: return out.value<cl_uint>(limits.max_sub_groups);
    case CL_DEVICE_ADDRESS_BITS: return out.value<cl_uint>(64);
    case CL_DEVICE_GLOBAL_MEM_SIZE: return out.value<cl_ulong>(limits.global_memory);
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE: return out.value<cl_ulong>(limits.max_allocation);
    case CL_DEVICE_GLOBAL_MEM_CACHE_TYPE:  // Gallium tells nothing of a GPU's caches.
      return out.value<cl_device_mem_cache_type>(device.is_cpu() ? CL_READ_WRITE_CACHE : CL_NONE);
    case CL_DEVICE_GLOBAL_MEM_CACHE_SIZE:
      return out.value<cl_ulong>(device.is_cpu() ? largest_cache_bytes() : 0);
    case CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE:
      return out.value<cl_uint>(device.is_cpu() ? cache_line_bytes() : 0);
    case CL_DEVICE_LOCAL_MEM_TYPE:
      return out.value<cl_device_local_mem_type>(device.is_cpu() ? CL_GLOBAL : CL_LOCAL);
    case CL_DEVICE_LOCAL_MEM_SIZE: return out.value<cl_ulong>(limits.local_memory);
    case CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE: return out.value<cl_ulong>(limits.max_constant_buffer);
    case CL_DEVICE_MAX_CONSTANT_ARGS: return out.value<cl_uint>(limits.max_constant_arguments);
    case CL_DEVICE_MAX_PARAMETER_SIZE: return out.value<size_t>(limits.max_parameter_size);
    case CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE:
    case CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE:
      return out.value<size_t>(limits.max_global_variable);
    case CL_DEVICE_PRINTF_BUFFER_SIZE: return out.value<size_t>(limits.printf_buffer);
    case CL_DEVICE_MEM_BASE_ADDR_ALIGN: return out.value<cl_uint>(limits.buffer_alignment * 8);
    case CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE: return out.value<cl_uint>(limits.buffer_alignment);
    case CL_DEVICE_MAX_READ_IMAGE_ARGS: return out.value<cl_uint>(limits.max_read_images);
    case CL_DEVICE_MAX_WRITE_IMAGE_ARGS: return out.value<cl_uint>(limits.max_write_images);
    case CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS:
      return out.value<cl_uint>(device.features().read_write_images ? limits.max_write_images : 0);
    case CL_DEVICE_MAX_SAMPLERS: return out.value<cl_uint>(limits.max_samplers);
    case CL_DEVICE_IMAGE2D_MAX_WIDTH:
    case CL_DEVICE_IMAGE2D_MAX_HEIGHT: return out.value<size_t>(limits.max_image_2d);
    case CL_DEVICE_IMAGE3D_MAX_WIDTH:
    case CL_DEVICE_IMAGE3D_MAX_HEIGHT:
    case CL_DEVICE_IMAGE3D_MAX_DEPTH: return out.value<size_t>(limits.max_image_3d);
    case CL_DEVICE_IMAGE_MAX_BUFFER_SIZE: return out.value<size_t>(limits.max_image_buffer);
    case CL_DEVICE_IMAGE_MAX_ARRAY_SIZE: return out.value<size_t>(limits.max_image_layers);
    case CL_DEVICE_IMAGE_PITCH_ALIGNMENT: return out.value<cl_uint>(limits.image_pitch_alignment);
    case CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT:
      return out.value<cl_uint>(limits.image_base_alignment);
    case CL_DEVICE_MAX_PIPE_ARGS: return out.value<cl_uint>(limits.max_pipe_arguments);
    case CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS:
      return out.value<cl_uint>(limits.max_pipe_reservations);
    case CL_DEVICE_PIPE_MAX_PACKET_SIZE: return out.value<cl_uint>(limits.max_pipe_packet);
    case CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE:
      return out.value<cl_uint>(limits.preferred_device_queue);
    case CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE: return out.value<cl_uint>(limits.max_device_queue);
    case CL_DEVICE_MAX_ON_DEVICE_QUEUES: return out.value<cl_uint>(limits.max_device_queues);
    case CL_DEVICE_MAX_ON_DEVICE_EVENTS: return out.value<cl_uint>(limits.max_device_events);
    // Zero means the type's own size.
    case CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT:
    case CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT:
    case CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT: return out.value<cl_uint>(0);
    default: return query_partition(device, name, out);
  }
}

Answered query_arithmetic(const Device& device, cl_device_info name, InfoWriter out) {
  const Features& has = device.features();
  switch (name) {
    // On every device a work-item is one lane, so wider types would only use more registers.
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR:
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT:
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT:
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG:
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT: return out.value<cl_uint>(1);
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE: return out.value<cl_uint>(has.fp64);
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF: return out.value<cl_uint>(has.fp16);
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR: return out.value<cl_uint>(native_width(device, 1));
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT: return out.value<cl_uint>(native_width(device, 2));
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_INT:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT: return out.value<cl_uint>(native_width(device, 4));
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG: return out.value<cl_uint>(native_width(device, 8));
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE:
      return out.value<cl_uint>(has.fp64 ? native_width(device, 8) : 0);
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF:
      return out.value<cl_uint>(has.fp16 ? native_width(device, 2) : 0);
    case CL_DEVICE_HALF_FP_CONFIG:
      return out.value<cl_device_fp_config>(
          bits_if(has.fp16, basic_fp | bits_if(has.fp32_denormals, CL_FP_DENORM)));
    case CL_DEVICE_SINGLE_FP_CONFIG:
      return out.value<cl_device_fp_config>(
          basic_fp | bits_if(has.fp32_denormals, CL_FP_DENORM) |
          bits_if(has.fused_multiply_add, CL_FP_FMA) |
          bits_if(has.exact_divide_and_sqrt, CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT));
    case CL_DEVICE_DOUBLE_FP_CONFIG:
      return out.value<cl_device_fp_config>(bits_if(has.fp64, double_fp));
    case CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT:
      return out.value<cl_bitfield>(bits_if(has.half_atomics, all_float_atomics));
    case CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT:
      return out.value<cl_bitfield>(bits_if(has.float_atomics, all_float_atomics));
    case CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT:
      return out.value<cl_bitfield>(bits_if(has.double_atomics, all_float_atomics));
    case CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR:
      if (!has.integer_dot_product) unknown_query(name);
      return out.value<cl_device_integer_dot_product_capabilities_khr>(
          CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_KHR |
          CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED_KHR);
    case CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT_KHR:
    case CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED_KHR:
      if (!has.integer_dot_product) unknown_query(name);
      return out.value<cl_device_integer_dot_product_acceleration_properties_khr>({});
    default: return query_limit(device, name, out);
  }
}

Answered query_feature(const Device& device, cl_device_info name, InfoWriter out) {
  const Features& has = device.features();
  const device::Caps& caps = device.screen().caps();
  switch (name) {
    case CL_DEVICE_EXTENSIONS: return out.string(joined_names(extensions_of(has, caps)));
    case CL_DEVICE_EXTENSIONS_WITH_VERSION:
      return out.array<cl_name_version>(extensions_of(has, caps));
    case CL_DEVICE_COMPILER_AVAILABLE:
    case CL_DEVICE_LINKER_AVAILABLE: return out.value<cl_bool>(has.compiler);
    case CL_DEVICE_OPENCL_C_VERSION:
      return out.string(has_all_of_opencl_c_2(has) ? "OpenCL C 2.0 Trefoil"
                                                   : "OpenCL C 1.2 Trefoil");
    case CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR:
      return out.value<cl_version>(has_all_of_opencl_c_2(has) ? CL_MAKE_VERSION(2, 0, 0)
                                                              : CL_MAKE_VERSION(1, 2, 0));
    case CL_DEVICE_OPENCL_C_ALL_VERSIONS:
      return out.array<cl_name_version>(language_versions(device));
    case CL_DEVICE_OPENCL_C_FEATURES: return out.array<cl_name_version>(language_features_of(has));
    case CL_DEVICE_CXX_FOR_OPENCL_NUMERIC_VERSION_EXT:
      if (!has.compiler) unknown_query(name);
      return out.value<cl_version>(CL_MAKE_VERSION(1, 0, 0));
    case CL_DEVICE_KERNEL_CLOCK_CAPABILITIES_KHR:
      if (!has.kernel_clock) unknown_query(name);
      return out.value<cl_bitfield>(CL_DEVICE_KERNEL_CLOCK_SCOPE_DEVICE_KHR |
                                    CL_DEVICE_KERNEL_CLOCK_SCOPE_WORK_GROUP_KHR |
                                    CL_DEVICE_KERNEL_CLOCK_SCOPE_SUB_GROUP_KHR);
    case CL_DEVICE_IL_VERSION: return out.string(il_version(has));
    case CL_DEVICE_ILS_WITH_VERSION: return out.array<cl_name_version>(intermediate_languages(has));
    case CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS_KHR:
      return out.array<const char*>(spirv_support(device, name).instruction_sets);
    case CL_DEVICE_SPIRV_EXTENSIONS_KHR:
      return out.array<const char*>(spirv_support(device, name).extensions);
    case CL_DEVICE_SPIRV_CAPABILITIES_KHR:
      return out.array<cl_uint>(spirv_support(device, name).capabilities);
    case CL_DEVICE_BUILT_IN_KERNELS: return out.string("");
    case CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION: return out.array<cl_name_version>({});
    case CL_DEVICE_IMAGE_SUPPORT: return out.value<cl_bool>(has.images);
    case CL_DEVICE_HOST_UNIFIED_MEMORY: return out.value<cl_bool>(caps.unified_memory);
    case CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT:
      return out.value<cl_bool>(has.non_uniform_groups);
    case CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT:
      return out.value<cl_bool>(has.group_collectives);
    case CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS:
      return out.value<cl_bool>(has.sub_groups);
    case CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT: return out.value<cl_bool>(has.generic_addresses);
    case CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES:
      return out.value<cl_device_atomic_capabilities>(basic_atomics |
                                                      bits_if(has.c11_atomics, all_atomics));
    case CL_DEVICE_ATOMIC_FENCE_CAPABILITIES:
      return out.value<cl_device_atomic_capabilities>(
          basic_atomics | CL_DEVICE_ATOMIC_ORDER_ACQ_REL |
          bits_if(has.c11_atomics, all_atomics | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM));
    case CL_DEVICE_SVM_CAPABILITIES:
      return out.value<cl_device_svm_capabilities>(
          bits_if(has.coarse_grained_svm, CL_DEVICE_SVM_COARSE_GRAIN_BUFFER) |
          bits_if(has.svm, CL_DEVICE_SVM_FINE_GRAIN_BUFFER | CL_DEVICE_SVM_FINE_GRAIN_SYSTEM |
                               CL_DEVICE_SVM_ATOMICS));
    // SYCL runtimes ask any device of a platform that has the extension's calls.
    case CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL:
    case CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL:
    case CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL:
    case CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL:
    case CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL:
      return out.value<cl_device_unified_shared_memory_capabilities_intel>(
          bits_if(has.unified_shared_memory, all_shared_access));
    case CL_DEVICE_SUB_GROUP_SIZES_INTEL: return out.array<size_t>(sub_group_sizes(device));
    case CL_DEVICE_EXECUTION_CAPABILITIES:
      return out.value<cl_device_exec_capabilities>(
          CL_EXEC_KERNEL | bits_if(has.native_kernels, CL_EXEC_NATIVE_KERNEL));
    case CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR:
      return out.value<cl_bitfield>(
          CL_COMMAND_BUFFER_CAPABILITY_KERNEL_PRINTF_KHR |
          CL_COMMAND_BUFFER_CAPABILITY_SIMULTANEOUS_USE_KHR |
          bits_if(has.device_enqueue, CL_COMMAND_BUFFER_CAPABILITY_DEVICE_SIDE_ENQUEUE_KHR));
    case CL_DEVICE_MUTABLE_DISPATCH_CAPABILITIES_KHR:
      return out.value<cl_bitfield>(khr::all_dispatch_fields);
    case CL_DEVICE_SEMAPHORE_TYPES_KHR:
      return out.value<cl_semaphore_type_khr>(CL_SEMAPHORE_TYPE_BINARY_KHR);
    case CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR:
      return out.value<cl_command_queue_properties>(0);
    case CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR:
    case CL_DEVICE_QUEUE_ON_HOST_PROPERTIES:
      return out.value<cl_command_queue_properties>(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE |
                                                    CL_QUEUE_PROFILING_ENABLE);
    case CL_DEVICE_AVAILABLE: return out.value<cl_bool>(device.available());
    case CL_DEVICE_ENDIAN_LITTLE:
    case CL_DEVICE_PREFERRED_INTEROP_USER_SYNC: return out.value<cl_bool>(CL_TRUE);
    case CL_DEVICE_ERROR_CORRECTION_SUPPORT: return out.value<cl_bool>(CL_FALSE);
    case CL_DEVICE_PIPE_SUPPORT: return out.value<cl_bool>(has.pipes);
    case CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES:
      return out.value<cl_command_queue_properties>(bits_if(
          has.device_enqueue, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE));
    case CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES:
      return out.value<cl_device_device_enqueue_capabilities>(bits_if(
          has.device_enqueue, CL_DEVICE_QUEUE_SUPPORTED | CL_DEVICE_QUEUE_REPLACEABLE_DEFAULT));
    default: return query_arithmetic(device, name, out);
  }
}

Answered query(const Device& device, cl_device_info name, InfoWriter out) {
  const device::Caps& caps = device.screen().caps();
  switch (name) {
    case CL_DEVICE_TYPE: return out.value<cl_device_type>(device.type());
    case CL_DEVICE_NAME: return out.string(caps.name);
    case CL_DEVICE_VENDOR: return out.string(caps.vendor);
    case CL_DEVICE_VENDOR_ID:
      return out.value<cl_uint>(device.is_cpu() ? processor_vendor_id() : caps.vendor_id);
    case CL_DEVICE_PLATFORM: return out.value<cl_platform_id>(Platform::get().handle());
    case CL_DEVICE_PROFILE: return out.string(profile_name());
    case CL_DEVICE_VERSION: return out.string(version_name(version_of(device)));
    case CL_DEVICE_NUMERIC_VERSION: return out.value<cl_version>(version_of(device));
    case CL_DRIVER_VERSION: return out.string(TREFOIL_VERSION);
    // The form is prescribed. Year zero says that there has been no submission.
    case CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED: return out.string("v0000-01-01-00");
    case CL_DEVICE_PROFILING_TIMER_RESOLUTION: return out.value<size_t>(caps.timer_resolution);
    case CL_DEVICE_UUID_KHR: return out.array<cl_uchar>(caps.device_uuid);
    case CL_DRIVER_UUID_KHR: return out.array<cl_uchar>(caps.driver_uuid);
    case CL_DEVICE_LUID_VALID_KHR: return out.value<cl_bool>(CL_FALSE);
    case CL_DEVICE_LUID_KHR: return out.value<std::array<cl_uchar, CL_LUID_SIZE_KHR>>({});
    case CL_DEVICE_NODE_MASK_KHR: return out.value<cl_uint>(0);
    case CL_DEVICE_PCI_BUS_INFO_KHR:
      if (!caps.pci) unknown_query(name);
      return out.value<cl_device_pci_bus_info_khr>(
          {caps.pci->domain, caps.pci->bus, caps.pci->device, caps.pci->function});
    // Folding@home asks these of a vendor's cards unless the whole platform has the one above, and
    // a CPU cannot have that.
    case CL_DEVICE_TOPOLOGY_AMD:
      if (!caps.pci || caps.vendor_id != 0x1002) unknown_query(name);
      return out.value<AmdTopology>({.bus = cl_uchar(caps.pci->bus),
                                     .device = cl_uchar(caps.pci->device),
                                     .function = cl_uchar(caps.pci->function)});
    case CL_DEVICE_PCI_BUS_ID_NV:
    case CL_DEVICE_PCI_SLOT_ID_NV:
      if (!caps.pci || caps.vendor_id != 0x10de) unknown_query(name);
      return out.value<cl_uint>(name == CL_DEVICE_PCI_BUS_ID_NV
                                    ? caps.pci->bus
                                    : caps.pci->device << 3 | caps.pci->function);
    default: return query_feature(device, name, out);
  }
}

}  // namespace

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t capacity, void* value,
                       size_t* size_out) {
  return guard([&] { query(from_handle<Device>(device), name, {capacity, value, size_out}); });
}
