#pragma once

#include <gmock/gmock.h>

#include <cstddef>
#include <string_view>
#include <vector>

#include "support/fixture.h"

// Skips a test on a device that lacks an extension or an OpenCL C feature.
#define REQUIRE_FEATURE(name) \
  if (!supports(name)) GTEST_SKIP() << "the device has no " << (name)

namespace trefoil::test {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

inline constexpr const char* version_3 = "-cl-std=CL3.0";

// `make(0)` to `make(count - 1)`.
template <typename T, typename Make>
std::vector<T> generate(int count, Make make) {
  std::vector<T> values;
  values.reserve(count);
  for (int i = 0; i < count; ++i) values.push_back(static_cast<T>(make(i)));
  return values;
}

class KernelTest : public DeviceTest {
 protected:
  struct Shape {
    size_t results;
    std::vector<size_t> global;  // One work-item if empty.
    std::vector<size_t> local;
    std::vector<size_t> offset;
  };

  // Runs `kernel(out, arguments...)`, where `out` starts as zeros, and returns `out`.
  template <typename T, typename... Arguments>
  std::vector<T> run(cl_kernel kernel, const Shape& shape, const Arguments&... arguments) const {
    const auto out = upload(std::vector<T>(shape.results));
    set_arguments(kernel, out, arguments...);
    launch(kernel, shape.global.empty() ? std::vector<size_t>{1} : shape.global, shape.local,
           shape.offset);
    return download<T>(out);
  }

  bool on_lavapipe() const {
    return device_info<std::string>(CL_DEVICE_NAME).find("LLVMPIPE") != std::string::npos;
  }

  cl_int launch_code(cl_kernel kernel, const std::vector<size_t>& global,
                     const std::vector<size_t>& local = {}) const {
    return clEnqueueNDRangeKernel(queue, kernel, global.size(), nullptr, global.data(),
                                  local.empty() ? nullptr : local.data(), 0, nullptr, nullptr);
  }
};

}  // namespace trefoil::test
