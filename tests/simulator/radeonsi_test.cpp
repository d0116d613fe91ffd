// What needs the AMD simulator: failures that it injects, and faults that it reports.

#include <CL/cl_ext.h>

#include <array>
#include <cstdlib>

#include "kernels/kernel_test.h"

namespace trefoil::test {
namespace {

class Radeonsi : public KernelTest {
 protected:
  void SetUp() override {
    if (!std::getenv("TREFOIL_SIMULATOR") || !std::getenv("AMDGPU_GPU_ID")) {
      GTEST_SKIP() << "this needs bin/run --simulate radeonsi:GPU";
    }
    GTEST_FLAG_SET(death_test_style, "threadsafe");
  }

  void TearDown() override {
    unsetenv("TREFOIL_SIMULATOR_WATCHDOG");
    unsetenv("TREFOIL_SIMULATOR_MEMORY");
  }

  Owned<cl_event> enqueue(cl_kernel kernel, size_t items = 1, cl_event after = nullptr) const {
    Owned<cl_event> event;
    check(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &items, nullptr, after != nullptr,
                                 after ? &after : nullptr, event.out()));
    return event;
  }

  static bool fails(const Owned<cl_event>& event) {
    clWaitForEvents(1, event.address());
    return info<cl_int>(clGetEventInfo, event.get(), CL_EVENT_COMMAND_EXECUTION_STATUS) < 0;
  }

  static constexpr const char* counting =
      "kernel void k(global volatile int* out, int count) { for (int i = 0; i != count; i += 2) "
      "*out += 1; }";
};

// The device stays lost, so this has a process of its own.
TEST_F(Radeonsi, AKernelThatHangsFailsAndSoDoesAllAfterIt) {
  const auto hang = [&] {
    const auto kernel = build_kernel(counting);
    const auto out = upload<int>({0});
    setenv("TREFOIL_SIMULATOR_WATCHDOG", "100000", 1);
    set_arguments(kernel, out, 1);
    bool failed = fails(enqueue(kernel));
    set_arguments(kernel, out, 2);
    for (int later = 0; later < 4; ++later) failed &= fails(enqueue(kernel));
    std::_Exit(failed ? 0 : 1);
  };
  EXPECT_EXIT(hang(), testing::ExitedWithCode(0), "");
}

// Each takes a few hundredths of a second, and the watchdog would allow about a third of them.
TEST_F(Radeonsi, LongKernelsDoNotShareAWatchdogPeriod) {
  const auto kernel = build_kernel(counting);
  const auto out = upload<int>({0});
  set_arguments(kernel, out, 100'000);
  setenv("TREFOIL_SIMULATOR_WATCHDOG", "10000000", 1);
  const auto start = create(clCreateUserEvent, context.get());
  for (int i = 0; i < 40; ++i) enqueue(kernel, 1, start);
  check(clSetUserEventStatus(start, CL_COMPLETE));
  EXPECT_THAT(download<int>(out), ElementsAre(40 * 50'000));
}

TEST_F(Radeonsi, ALaunchWithNoMemoryForItsPrivateArrayFails) {
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out, int index) {
        int mine[28 << 10];
        mine[index] = 5;
        *out = mine[*out];
      })");
  const auto out = upload<int>({3});
  set_arguments(kernel, out, 3);
  setenv("TREFOIL_SIMULATOR_MEMORY", "200000000", 1);
  EXPECT_TRUE(fails(enqueue(kernel)));
  EXPECT_THAT(errors(), testing::Contains(HasSubstr("no memory is left")));
  unsetenv("TREFOIL_SIMULATOR_MEMORY");
  EXPECT_FALSE(fails(enqueue(kernel)));
  EXPECT_THAT(download<int>(out), ElementsAre(5));
}

// The card is made when a process starts.
TEST_F(Radeonsi, ASmallCardReportsItsMemory) {
  setenv("TREFOIL_SIMULATOR_MEMORY", "536870912", 1);
  const auto mebibytes = [&] {
    return info<cl_ulong>(clGetDeviceInfo, device, CL_DEVICE_GLOBAL_MEM_SIZE) >> 20;
  };
  EXPECT_EXIT(std::_Exit(mebibytes() == 256 ? 0 : 1), testing::ExitedWithCode(0), "");
}

TEST_F(Radeonsi, BuffersEndWhereTheGpuCouldNoLongerHoldThem) {
  std::vector<Owned<cl_mem>> buffers;
  cl_int code = CL_SUCCESS;
  while (code == CL_SUCCESS && buffers.size() < 100) {
    buffers.emplace_back(clCreateBuffer(context, 0, size_t{1} << 30, nullptr, &code));
  }
  EXPECT_EQ(code, CL_MEM_OBJECT_ALLOCATION_FAILURE);
  EXPECT_THAT(run<int>(build_kernel(counting), {1}, 4), ElementsAre(2));
}

TEST_F(Radeonsi, ItsPciAddressIsWhereAmdHasIt) {
  const auto standard =
      info<cl_device_pci_bus_info_khr>(clGetDeviceInfo, device, CL_DEVICE_PCI_BUS_INFO_KHR);
  const auto own = info<std::array<uint8_t, 24>>(clGetDeviceInfo, device, CL_DEVICE_TOPOLOGY_AMD);
  EXPECT_EQ(own[0], 1);
  EXPECT_THAT(std::vector(own.begin() + 21, own.end()),
              ElementsAre(standard.pci_bus, standard.pci_device, standard.pci_function));
}

TEST_F(Radeonsi, TheSimulatorReportsAccessesOutOfBounds) {
  const auto overrun = [&](const std::string& statement) {
    run<int>(
        build_kernel("kernel void k(global int* out, long far) { local int shared[8]; int mine[64];"
                     "mine[*out] = shared[*out]; " +
                     statement +
                     "; barrier(CLK_LOCAL_MEM_FENCE);"
                     "*out = mine[out[1]] + shared[out[1]]; }"),
        {2}, cl_long{1} << 28);
  };
  EXPECT_DEATH(overrun("out[far << 8] = 1"), "a write to .* is outside the submission's buffers");
  EXPECT_DEATH(overrun("shared[far] = 1"), "is outside the 512 of local memory");
  EXPECT_DEATH(overrun("mine[far] = 1"), "of a work-item's scratch");
}

// Nothing places a barrier for a buffer that kernels are said only to read.
TEST_F(Radeonsi, TheSimulatorReportsAMissingBarrier) {
  const auto race = [&] {
    const auto kernel = build_kernel(counting);
    const auto out = make_buffer(sizeof(int), CL_MEM_READ_ONLY);
    set_arguments(kernel, out, 2);
    // Until it has been timed, each launch has a submission of its own.
    for (int round = 0; round < 10; ++round) {
      const auto start = create(clCreateUserEvent, context.get());
      for (int i = 0; i < 8; ++i) enqueue(kernel, 1, start);
      check(clSetUserEventStatus(start, CL_COMPLETE));
      clFinish(queue);
    }
  };
  EXPECT_DEATH(race(),
               "no barrier lies between this read of .* and an earlier dispatch that wrote it");
}

}  // namespace
}  // namespace trefoil::test
