#pragma once

// What tests that drive the public API share. The device is the first one of the first platform,
// so TREFOIL_DEVICES chooses it.

#include <CL/cl.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <mutex>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#define EXPECT_OK(call) EXPECT_EQ(call, CL_SUCCESS)
#define ASSERT_OK(call) ASSERT_EQ(call, CL_SUCCESS)

namespace trefoil::test {

// Throws on any code but CL_SUCCESS, which fails the running test.
void check(cl_int code, std::string_view what = "an OpenCL call");

struct Release {
  void operator()(cl_context handle) const { clReleaseContext(handle); }
  void operator()(cl_command_queue handle) const { clReleaseCommandQueue(handle); }
  void operator()(cl_device_id handle) const { clReleaseDevice(handle); }
  void operator()(cl_event handle) const { clReleaseEvent(handle); }
  void operator()(cl_kernel handle) const { clReleaseKernel(handle); }
  void operator()(cl_mem handle) const { clReleaseMemObject(handle); }
  void operator()(cl_program handle) const { clReleaseProgram(handle); }
  void operator()(cl_sampler handle) const { clReleaseSampler(handle); }
};

// One reference to an object. It converts to the handle.
template <typename Handle>
class Owned {
 public:
  explicit Owned(Handle handle = nullptr) : handle_(handle) {}
  Owned(Owned&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  Owned& operator=(Owned&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Owned() { reset(); }

  operator Handle() const { return handle_; }
  Handle get() const { return handle_; }
  // As a list of one.
  const Handle* address() const { return &handle_; }
  // For an output parameter.
  Handle* out() {
    reset();
    return &handle_;
  }
  void reset() {
    if (handle_) Release()(std::exchange(handle_, nullptr));
  }

 private:
  Handle handle_;
};

// Calls a function whose last parameter is errcode_ret: create(clCreateUserEvent, context).
template <typename Function, typename... Arguments>
auto create(Function function, const Arguments&... arguments) {
  cl_int code = 1;
  Owned object(function(arguments..., &code));
  check(code, "creating an object");
  return object;
}

// The code of such a call, which must give an object if and only if it succeeds.
template <typename Function, typename... Arguments>
cl_int creation_code(Function function, const Arguments&... arguments) {
  cl_int code = 1;
  const Owned object(function(arguments..., &code));
  EXPECT_EQ(object.get() != nullptr, code == CL_SUCCESS) << "code " << code;
  return code;
}

// Calls a clGet*Info function: info_list<size_t>(clGetProgramInfo, program, name).
template <typename T, typename Function, typename... Arguments>
std::vector<T> info_list(Function function, const Arguments&... arguments) {
  size_t size = 0;
  check(function(arguments..., 0, nullptr, &size), "a size query");
  // NOLINTNEXTLINE(bugprone-sizeof-expression): T may be a handle.
  constexpr size_t element_size = sizeof(T);
  EXPECT_EQ(size % element_size, 0U);
  std::vector<T> values(size / element_size);
  check(function(arguments..., size, values.data(), nullptr), "a query");
  return values;
}

template <typename T, typename Function, typename... Arguments>
T info(Function function, const Arguments&... arguments) {
  if constexpr (std::is_same_v<T, std::string>) {
    return &info_list<char>(function, arguments...).at(0);
  } else {
    const std::vector<T> values = info_list<T>(function, arguments...);
    EXPECT_EQ(values.size(), 1U);
    return values.at(0);
  }
}

// As a kernel argument: local memory of this many bytes.
struct LocalBytes {
  size_t size;
};

// A new context and an in-order queue for each test.
class DeviceTest : public testing::Test {
 protected:
  DeviceTest();

  template <typename T>
  T device_info(cl_device_info name) const {
    return info<T>(clGetDeviceInfo, device, name);
  }
  // An extension, or an OpenCL C feature such as "__opencl_c_images".
  bool supports(std::string_view name) const;
  // What the context's callback has heard so far.
  std::vector<std::string> errors() const;

  Owned<cl_command_queue> make_queue(cl_command_queue_properties properties = 0) const;
  Owned<cl_program> make_program(std::string_view source) const;
  // These throw, with the log, if the build fails.
  Owned<cl_program> build(std::string_view source, const char* options = "") const;
  Owned<cl_kernel> build_kernel(std::string_view source, const char* options = "",
                                const char* name = "k") const;
  std::string build_log(cl_program program) const;

  Owned<cl_mem> make_buffer(size_t size, cl_mem_flags flags = CL_MEM_READ_WRITE,
                            const void* host = nullptr) const;
  template <typename T>
  Owned<cl_mem> upload(const std::vector<T>& values) const {
    return make_buffer(values.size() * sizeof(T), CL_MEM_COPY_HOST_PTR, values.data());
  }
  template <typename T>
  std::vector<T> download(cl_mem buffer) const {
    std::vector<T> values(info<size_t>(clGetMemObjectInfo, buffer, CL_MEM_SIZE) / sizeof(T));
    check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, values.size() * sizeof(T), values.data(),
                              0, nullptr, nullptr),
          "clEnqueueReadBuffer");
    return values;
  }

  template <typename... Arguments>
  static void set_arguments(cl_kernel kernel, const Arguments&... arguments) {
    [[maybe_unused]] cl_uint index = 0;
    (set_argument(kernel, index++, arguments), ...);
  }
  // Enqueues the kernel. Empty `local` and `offset` are passed as null.
  void launch(cl_kernel kernel, const std::vector<size_t>& global,
              const std::vector<size_t>& local = {}, const std::vector<size_t>& offset = {}) const;

 private:
  template <typename T>
  static void set_argument(cl_kernel kernel, cl_uint index, const T& value) {
    if constexpr (std::is_same_v<T, LocalBytes>) {
      check(clSetKernelArg(kernel, index, value.size, nullptr), "clSetKernelArg");
    } else {
      // An Owned has the bytes of its handle.
      // NOLINTNEXTLINE(bugprone-sizeof-expression)
      check(clSetKernelArg(kernel, index, sizeof(T), &value), "clSetKernelArg");
    }
  }

  struct ErrorLog {
    std::mutex mutex;
    std::vector<std::string> messages;
  };
  ErrorLog* error_log_ = new ErrorLog;  // Deleted with the context, which may outlive the test.

 public:
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  Owned<cl_context> context;
  Owned<cl_command_queue> queue;
};

}  // namespace trefoil::test
