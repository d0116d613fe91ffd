#include "support/fixture.h"

#include <algorithm>
#include <array>
#include <stdexcept>

namespace trefoil::test {

void check(cl_int code, std::string_view what) {
  if (code != CL_SUCCESS) {
    throw std::runtime_error(std::string(what) + " failed with code " + std::to_string(code));
  }
}

DeviceTest::DeviceTest() {
  check(clGetPlatformIDs(1, &platform, nullptr), "clGetPlatformIDs");
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr), "clGetDeviceIDs");
  const auto record = [](const char* message, const void*, size_t, void* data) {
    auto& log = *static_cast<ErrorLog*>(data);
    const std::lock_guard lock(log.mutex);
    log.messages.emplace_back(message);
  };
  context = create(clCreateContext, nullptr, 1U, &device, +record, error_log_);
  check(clSetContextDestructorCallback(
      context, [](cl_context, void* log) { delete static_cast<ErrorLog*>(log); }, error_log_));
  queue = make_queue();
}

bool DeviceTest::supports(std::string_view name) const {
  const auto lists = [&](cl_device_info query) {
    return std::ranges::any_of(info_list<cl_name_version>(clGetDeviceInfo, device, query),
                               [&](const cl_name_version& entry) { return name == entry.name; });
  };
  return lists(CL_DEVICE_EXTENSIONS_WITH_VERSION) || lists(CL_DEVICE_OPENCL_C_FEATURES);
}

std::vector<std::string> DeviceTest::errors() const {
  const std::lock_guard lock(error_log_->mutex);
  return error_log_->messages;
}

Owned<cl_command_queue> DeviceTest::make_queue(cl_command_queue_properties properties) const {
  const std::array<cl_queue_properties, 3> list{CL_QUEUE_PROPERTIES, properties, 0};
  return create(clCreateCommandQueueWithProperties, context, device, list.data());
}

Owned<cl_program> DeviceTest::make_program(std::string_view source) const {
  const std::string text(source);
  const char* start = text.c_str();
  const size_t length = text.size();
  return create(clCreateProgramWithSource, context, 1U, &start, &length);
}

Owned<cl_program> DeviceTest::build(std::string_view source, const char* options) const {
  Owned program = make_program(source);
  const cl_int code = clBuildProgram(program, 0, nullptr, options, nullptr, nullptr);
  check(code, build_log(program) + "clBuildProgram");
  return program;
}

Owned<cl_kernel> DeviceTest::build_kernel(std::string_view source, const char* options,
                                          const char* name) const {
  return create(clCreateKernel, build(source, options), name);
}

std::string DeviceTest::build_log(cl_program program) const {
  return info<std::string>(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG);
}

Owned<cl_mem> DeviceTest::make_buffer(size_t size, cl_mem_flags flags, const void* host) const {
  return create(clCreateBuffer, context, flags, size, const_cast<void*>(host));
}

void DeviceTest::launch(cl_kernel kernel, const std::vector<size_t>& global,
                        const std::vector<size_t>& local, const std::vector<size_t>& offset) const {
  check(clEnqueueNDRangeKernel(queue, kernel, global.size(),
                               offset.empty() ? nullptr : offset.data(), global.data(),
                               local.empty() ? nullptr : local.data(), 0, nullptr, nullptr),
        "clEnqueueNDRangeKernel");
}

}  // namespace trefoil::test
