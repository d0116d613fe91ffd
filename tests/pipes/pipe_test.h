#pragma once

#include <algorithm>

#include "kernels/kernel_test.h"

namespace trefoil::test {

using testing::Contains;
using testing::IsEmpty;

inline constexpr const char* version_2 = "-cl-std=CL2.0";
inline constexpr cl_queue_properties on_device =
    CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
inline constexpr cl_queue_properties by_default = on_device | CL_QUEUE_ON_DEVICE_DEFAULT;

// It skips on a device without pipes and device-side enqueue.
class PipeTest : public KernelTest {
 protected:
  void SetUp() override {
    REQUIRE_FEATURE("__opencl_c_pipes");
    REQUIRE_FEATURE("__opencl_c_device_enqueue");
  }

  Owned<cl_mem> make_pipe(cl_uint packet_size, cl_uint capacity) const {
    return create(clCreatePipe, context, 0U, packet_size, capacity, nullptr);
  }

  Owned<cl_command_queue> make_device_queue(cl_queue_properties bits,
                                            cl_queue_properties size = 1 << 20) const {
    const cl_queue_properties list[] = {CL_QUEUE_PROPERTIES, bits, CL_QUEUE_SIZE, size, 0};
    return create(clCreateCommandQueueWithProperties, context, device, list);
  }

  static std::vector<int> sorted(std::vector<int> values) {
    std::ranges::sort(values);
    return values;
  }
  static std::vector<int> below(int count) {
    return generate<int>(count, [](int index) { return index; });
  }
};

}  // namespace trefoil::test
