// Optional features that no device has, answered as the specification says for that case.

#include "api/absent.h"

#include "api/lookup.h"
#include "runtime/program/program.h"
#include "runtime/schedule/queue.h"

using namespace trefoil;

cl_int trefoil::refuse_absent(const char* name) noexcept {
  try {
    fail(CL_INVALID_OPERATION, "the platform does not have this call's extension");
  } catch (...) {
    return report_exception(name, nullptr);
  }
}

cl_int clSetProgramReleaseCallback(cl_program program, void(CL_CALLBACK*)(cl_program, void*),
                                   void*) {
  return guard([&] {
    from_handle<Program>(program);
    fail(CL_INVALID_OPERATION, "program-scope destructors are not supported");
  });
}

cl_program clCreateProgramWithBuiltInKernels(cl_context handle, cl_uint count,
                                             const cl_device_id* devices, const char*,
                                             cl_int* status_out) {
  return guard(status_out, [&]() -> cl_program {
    const auto& context = from_handle<Context>(handle);
    require(devices && count > 0, CL_INVALID_VALUE, "there are no devices");
    for (cl_device_id device : std::span(devices, count)) device_in(context, device);
    fail(CL_INVALID_VALUE, "no device has built-in kernels");
  });
}

// OpenCL 1.1 removed this call.
cl_int clSetCommandQueueProperty(cl_command_queue queue, cl_command_queue_properties, cl_bool,
                                 cl_command_queue_properties*) {
  return guard([&] {
    from_handle<Queue>(queue);
    fail(CL_INVALID_OPERATION, "a queue's properties cannot be changed");
  });
}
