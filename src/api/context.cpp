#include <set>

#include "api/info.h"
#include "api/lookup.h"
#include "program/compiler.h"

using namespace trefoil;

namespace {

using ErrorFunction = void(CL_CALLBACK*)(const char*, const void*, size_t, void*);

void check_properties(std::span<const cl_context_properties> list) {
  std::set<cl_context_properties> seen;
  for (size_t index = 0; index + 1 < list.size(); index += 2) {
    const auto name = list[index];
    const auto value = list[index + 1];
    require(seen.insert(name).second, CL_INVALID_PROPERTY, "property ", name, " is given twice");
    if (name == CL_CONTEXT_PLATFORM) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      from_handle<Platform>(reinterpret_cast<cl_platform_id>(value));
    } else {
      require(name == CL_CONTEXT_INTEROP_USER_SYNC, CL_INVALID_PROPERTY, "property ", name,
              " is not supported");
      require(value == CL_TRUE || value == CL_FALSE, CL_INVALID_PROPERTY,
              "CL_CONTEXT_INTEROP_USER_SYNC must be CL_TRUE or CL_FALSE");
    }
  }
}

template <typename FindDevices>
cl_context create_context(const cl_context_properties* properties, ErrorFunction function,
                          void* user_data, cl_int* status_out, FindDevices find_devices,
                          const char* where = __builtin_FUNCTION()) {
  // The callback also hears why no context could be made, through one that has no devices.
  Ref<Context> listener;
  return guard(
      status_out,
      [&] {
        check_callback(function, user_data);
        Context::ErrorCallback on_error;
        if (function) on_error = [=](const char* text) { function(text, nullptr, 0, user_data); };
        listener = Ref<Context>(new Context({}, {}, on_error));
        Call::report_to(*listener);

        auto list = copy_properties(properties);
        check_properties(list);
        auto context = make_ref<Context>(find_devices(), std::move(list), on_error);
        require(context->usable(), CL_DEVICE_NOT_AVAILABLE,
                "the process has forked since the devices were found");
        compiler::prepare();
        return context;
      },
      where);
}

Answered query(const Context& context, cl_context_info name, InfoWriter out) {
  switch (name) {
    case CL_CONTEXT_REFERENCE_COUNT: return out.value<cl_uint>(context.reference_count());
    case CL_CONTEXT_NUM_DEVICES: return out.value<cl_uint>(context.devices().size());
    case CL_CONTEXT_DEVICES: return out.handles<cl_device_id>(context.devices());
    case CL_CONTEXT_PROPERTIES: return out.array<cl_context_properties>(context.properties());
    default: unknown_query(name);
  }
}

}  // namespace

cl_context clCreateContext(const cl_context_properties* properties, cl_uint count,
                           const cl_device_id* devices, ErrorFunction function, void* user_data,
                           cl_int* status_out) {
  return create_context(properties, function, user_data, status_out, [&] {
    require(devices && count > 0, CL_INVALID_VALUE, "there are no devices");
    return distinct_devices(devices, count);
  });
}

cl_context clCreateContextFromType(const cl_context_properties* properties, cl_device_type type,
                                   ErrorFunction function, void* user_data, cl_int* status_out) {
  return create_context(properties, function, user_data, status_out,
                        [&] { return devices_of_type(type); });
}

cl_int clRetainContext(cl_context context) { return retain_handle<Context>(context); }

cl_int clReleaseContext(cl_context context) { return release_handle<Context>(context); }

cl_int clGetContextInfo(cl_context context, cl_context_info name, size_t capacity, void* value,
                        size_t* size_out) {
  return guard([&] { query(from_handle<Context>(context), name, {capacity, value, size_out}); });
}

cl_int clSetContextDestructorCallback(cl_context handle,
                                      void(CL_CALLBACK* function)(cl_context, void*),
                                      void* user_data) {
  return guard([&] {
    auto& context = from_handle<Context>(handle);
    require(function != nullptr, CL_INVALID_VALUE, "the callback is null");
    context.destructor_callbacks().add([=] { function(handle, user_data); });
  });
}
