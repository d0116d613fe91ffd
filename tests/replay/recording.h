#pragma once

// What the tests of command buffers share.

#include <memory>
#include <vector>

#include "support/extension.h"
#include "support/fixture.h"
#include "trefoil/cl_command_buffer.h"

// As EXTENSION, for a call of the command buffers' current revision.
#define KHR(name) ::trefoil::test::extension_function<decltype(khr::name)>(platform, #name)

namespace trefoil::test {

using Numbers = std::vector<cl_uint>;

class RecordingTest : public DeviceTest {
 protected:
  using CommandBuffer = std::unique_ptr<_cl_command_buffer_khr, cl_int (*)(cl_command_buffer_khr)>;

  // The first runs of a launch differ from the later ones, which do less.
  static constexpr unsigned enough_runs = 5;
  // It appends a decimal digit, so the result shows which launches have run, and in what order.
  static constexpr const char* append_digit = R"(
      kernel void k(global uint* p, uint digit) {
        p[get_global_id(0)] = p[get_global_id(0)] * 10 + digit;
      })";

  CommandBuffer begin(cl_bitfield flags = 0) const {
    const cl_properties properties[] = {CL_COMMAND_BUFFER_FLAGS_KHR, flags, 0};
    cl_int code = 1;
    CommandBuffer made(KHR(clCreateCommandBufferKHR)(1, queue.address(), properties, &code),
                       KHR(clReleaseCommandBufferKHR));
    check(code, "making a command buffer");
    return made;
  }
  // A `local` of zero is passed as null.
  cl_int record(const CommandBuffer& buffer, cl_kernel kernel, size_t global, size_t local = 0,
                cl_mutable_command_khr* command_out = nullptr,
                const cl_properties* properties = nullptr) const {
    return KHR(clCommandNDRangeKernelKHR)(buffer.get(), nullptr, properties, kernel, 1, nullptr,
                                          &global, local ? &local : nullptr, 0, nullptr, nullptr,
                                          command_out);
  }
  cl_int finalize(const CommandBuffer& buffer) const {
    return KHR(clFinalizeCommandBufferKHR)(buffer.get());
  }
  cl_int replay(const CommandBuffer& buffer, cl_event after = nullptr,
                cl_event* event_out = nullptr) const {
    return KHR(clEnqueueCommandBufferKHR)(0, nullptr, buffer.get(), after ? 1 : 0,
                                          after ? &after : nullptr, event_out);
  }
  cl_int replay_on(cl_command_queue other, const CommandBuffer& buffer) const {
    return KHR(clEnqueueCommandBufferKHR)(1, &other, buffer.get(), 0, nullptr, nullptr);
  }
};

}  // namespace trefoil::test
