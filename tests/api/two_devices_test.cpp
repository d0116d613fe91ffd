// The chosen device, and a CPU device beside it.

#include <array>

#include "programs.h"
#include "support/two_devices.h"

namespace trefoil::test {
namespace {

class TwoDevices : public WithTwoDevices<ProgramTest> {
 protected:
  Owned<cl_program> compile_on(cl_device_id one, const char* source) const {
    Owned program = make_program(source);
    check(clCompileProgram(program, 1, &one, "", 0, nullptr, nullptr, nullptr, nullptr));
    return program;
  }
};

TEST_F(TwoDevices, ADeviceOutsideTheContextIsInvalid) {
  context = another_context();
  const Owned object = compile(store_seven);
  EXPECT_EQ(clBuildProgram(object, 1, &other, "", nullptr, nullptr), CL_INVALID_DEVICE);
  EXPECT_EQ(link({object}, "", nullptr, {other}).code, CL_INVALID_DEVICE);
  EXPECT_EQ(creation_code(clCreateCommandQueue, context, other, 0U), CL_INVALID_DEVICE);
}

TEST_F(TwoDevices, ARebuildLeavesTheOtherDeviceAlone) {
  const Owned program = build(store_value, "-DVALUE=1");
  EXPECT_EQ(clBuildProgram(program, 1, &other, "", nullptr, nullptr), CL_BUILD_PROGRAM_FAILURE);
  EXPECT_EQ(status(program, other), CL_BUILD_ERROR);
  EXPECT_EQ(status(program), CL_BUILD_SUCCESS);
  EXPECT_EQ(build_log(program), "");
  EXPECT_EQ(result(program), 1);
}

TEST_F(TwoDevices, ABuildNeedsABinaryForEachDevice) {
  const Owned program = from_binary(binary(build(store_seven)));
  EXPECT_EQ(clBuildProgram(program, 1, &other, "", nullptr, nullptr), CL_INVALID_BINARY);
}

TEST_F(TwoDevices, ALinkSkipsADeviceThatNoInputHas) {
  const Owned program = linked({compile_on(device, store_seven)});
  EXPECT_THAT(info_list<cl_device_id>(clGetProgramInfo, program, CL_PROGRAM_DEVICES),
              ElementsAre(device, other));
  EXPECT_EQ(status(program, other), CL_BUILD_NONE);
  EXPECT_EQ(type(program, other), CL_PROGRAM_BINARY_TYPE_NONE);
  EXPECT_EQ(result(program), 7);
}

TEST_F(TwoDevices, ALinkNeedsAllInputsOnEachChosenDevice) {
  const Owned caller = compile(calls_answer);
  const Owned callee = compile_on(device, defines_answer);
  EXPECT_EQ(link({caller, callee}).code, CL_INVALID_OPERATION);
  const auto [program, code] = link({caller, callee}, "", nullptr, {device});
  ASSERT_OK(code);
  EXPECT_THAT(info_list<cl_device_id>(clGetProgramInfo, program, CL_PROGRAM_DEVICES),
              ElementsAre(device));
}

TEST_F(TwoDevices, ALinkThatFailsOnOneDeviceKeepsTheOthersExecutable) {
  const Owned callee = compile_on(device, defines_answer);
  ASSERT_OK(clCompileProgram(callee, 1, &other, "-Danswer=question", 0, nullptr, nullptr, nullptr,
                             nullptr));
  const auto [program, code] = link({compile(calls_answer), callee});
  EXPECT_EQ(code, CL_LINK_PROGRAM_FAILURE);
  EXPECT_EQ(status(program, other), CL_BUILD_ERROR);
  EXPECT_EQ(status(program), CL_BUILD_SUCCESS);
  EXPECT_EQ(result(program), 42);
}

TEST_F(TwoDevices, CommandsWaitForTheOtherDevice) {
  const Owned other_queue = create(clCreateCommandQueue, context, other, 0U);
  const Owned kernel =
      build_kernel("kernel void k(global int* out, int n) { *out = *out * 2 + n; }");
  const Owned out = upload(std::vector{0});
  Owned<cl_event> previous;
  int expected = 0;
  for (int step = 0; step < 20; ++step) {
    set_arguments(kernel, out, step);
    Owned<cl_event> next;
    ASSERT_OK(clEnqueueTask(step % 2 ? queue : other_queue, kernel, step > 0,
                            step > 0 ? previous.address() : nullptr, next.out()));
    previous = std::move(next);
    expected = expected * 2 + step;
  }
  EXPECT_THAT(download<int>(out), ElementsAre(expected));
}

TEST_F(TwoDevices, AnImageMayBeUnmappedOnAnotherDeviceThanItWasMappedOn) {
  const Owned other_queue = create(clCreateCommandQueue, context, other, 0U);
  const std::array<cl_command_queue, 2> queues{queue, other_queue};
  const cl_image_format format{CL_RGBA, CL_UNSIGNED_INT8};
  const std::array<size_t, 3> origin{};
  const std::array<size_t, 3> region{2, 1, 1};
  for (const size_t first : {0, 1}) {
    const Owned image = create(clCreateImage2D, context, 0U, &format, 2U, 1U, 0U, nullptr);
    std::array<cl_uint, 2> pixels{1, 2};
    ASSERT_OK(clEnqueueWriteImage(queues[first], image, CL_TRUE, origin.data(), region.data(), 0, 0,
                                  pixels.data(), 0, nullptr, nullptr));
    size_t pitch = 0;
    void* mapped = clEnqueueMapImage(queues[first], image, CL_TRUE, CL_MAP_WRITE, origin.data(),
                                     region.data(), &pitch, nullptr, 0, nullptr, nullptr, nullptr);
    ASSERT_NE(mapped, nullptr);
    *static_cast<cl_uint*>(mapped) = 7;
    ASSERT_OK(clEnqueueUnmapMemObject(queues[1 - first], image, mapped, 0, nullptr, nullptr));
    ASSERT_OK(clEnqueueReadImage(queues[1 - first], image, CL_TRUE, origin.data(), region.data(), 0,
                                 0, pixels.data(), 0, nullptr, nullptr));
    EXPECT_THAT(pixels, ElementsAre(7U, 2U)) << "mapped on device " << first;
  }
}

}  // namespace
}  // namespace trefoil::test
