#include "api/lookup.h"

#include "program/compiler.h"
#include "util/version.h"

namespace trefoil {

Platform& platform_from(cl_platform_id handle) {
  return handle ? from_handle<Platform>(handle) : Platform::get();
}

std::vector<Ref<Device>> devices_of_type(cl_device_type type) {
  constexpr cl_device_type known = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CPU |
                                   CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR |
                                   CL_DEVICE_TYPE_CUSTOM;
  // OpenCV keeps CL_DEVICE_TYPE_ALL in an int, and so passes it sign-extended.
  if (type == ~cl_device_type{0}) type = CL_DEVICE_TYPE_ALL;
  require(type == CL_DEVICE_TYPE_ALL || (type != 0 && !(type & ~known)), CL_INVALID_DEVICE_TYPE,
          type, " is no device type");
  const auto all = Platform::get().devices();
  std::vector<Ref<Device>> devices;
  for (const auto& device : all) {
    const bool is_default = device == all.front();
    if (type & (device->type() | (is_default ? CL_DEVICE_TYPE_DEFAULT : 0))) {
      devices.push_back(device);
    }
  }
  require(!devices.empty(), CL_DEVICE_NOT_FOUND, "there is no device of that type");
  return devices;
}

std::vector<Ref<Device>> distinct_devices(const cl_device_id* handles, cl_uint count) {
  std::vector<Ref<Device>> devices;
  for (const auto& device : from_handles<Device>(handles, count)) {
    if (std::ranges::find(devices, device) == devices.end()) devices.push_back(device);
  }
  return devices;
}

Device& device_in(const Context& context, cl_device_id handle) {
  auto& device = from_handle<Device>(handle);
  require(context.has(device), CL_INVALID_DEVICE, device.name(), " is not in the context");
  return device;
}

const char* profile_name() {
  return compiler::is_available() ? "FULL_PROFILE" : "EMBEDDED_PROFILE";
}

cl_version version_of(const Device& device) {
  const bool newest = device.compiler_features().is_opencl_3_1();
  return newest ? platform_version : CL_MAKE_VERSION(3, 0, 0);
}

std::string version_name(cl_version version) {
  return concat("OpenCL ", CL_VERSION_MAJOR(version), '.', CL_VERSION_MINOR(version),
                " Trefoil " TREFOIL_VERSION);
}

std::string joined_names(std::span<const cl_name_version> entries) {
  std::string text;
  for (const auto& entry : entries) text += concat(text.empty() ? "" : " ", entry.name);
  return text;
}

}  // namespace trefoil
