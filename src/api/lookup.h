#pragma once

// Checks of platform and device arguments that several calls share.

#include <span>
#include <string>
#include <vector>

#include "api/guard.h"
#include "runtime/objects/context.h"
#include "runtime/objects/platform.h"

namespace trefoil {

// Null means this platform.
Platform& platform_from(cl_platform_id handle);

// The devices of a type. Throws if the type is invalid or no device has it.
std::vector<Ref<Device>> devices_of_type(cl_device_type type);

// The devices behind some handles, each once.
std::vector<Ref<Device>> distinct_devices(const cl_device_id* handles, cl_uint count);

// One of the context's devices.
Device& device_in(const Context& context, cl_device_id handle);

const char* profile_name();
std::string joined_names(std::span<const cl_name_version> entries);

// The calls of OpenCL 3.1 are always there, but a device may lack what that version requires.
inline constexpr cl_version platform_version = CL_MAKE_VERSION(3, 1, 0);
cl_version version_of(const Device& device);
std::string version_name(cl_version version);

// Throws CL_INVALID_VALUE for user data without a callback.
template <typename Callback>
void check_callback(Callback* callback, const void* user_data) {
  require(callback || !user_data, CL_INVALID_VALUE, "there is user data but no callback");
}

}  // namespace trefoil
