// Failures after the compiler has accepted a program, and how they reach the build log.

#include "programs.h"

namespace trefoil::test {
namespace {

using LateFailures = ProgramTest;

// No device can address this much private memory.
constexpr const char* hopeless = R"(
kernel void hopeless(global int* out, int n) {
  int first[1 << 29], second[1 << 29];
  first[n] = second[n] = n;
  *out = first[*out] + second[*out];
})";
constexpr const char* reason = ":2:13: error: kernel 'hopeless' cannot run on ";

TEST_F(LateFailures, AProgramWithNoKernelThatCanRunFailsItsBuildAtTheKernel) {
  const Owned program = make_program(hopeless);
  EXPECT_EQ(build_code(program), CL_BUILD_PROGRAM_FAILURE);
  EXPECT_THAT(build_log(program), HasSubstr(reason));
  EXPECT_EQ(creation_code(clCreateKernel, program, "hopeless"), CL_INVALID_PROGRAM_EXECUTABLE);
}

TEST_F(LateFailures, SoDoesItsLink) {
  const Linked made = link({compile(hopeless)});
  EXPECT_EQ(made.code, CL_LINK_PROGRAM_FAILURE);
  EXPECT_THAT(build_log(made.program), HasSubstr(reason));
}

TEST_F(LateFailures, AnyOtherIsAddedToTheLogOnceAndToldToTheContext) {
  const Owned program = build(std::string(store_seven) + hopeless);
  EXPECT_EQ(result(program), 7);
  const Owned kernel = create(clCreateKernel, program, "hopeless");
  const Owned out = make_buffer(4);
  set_arguments(kernel, out, 1);
  EXPECT_EQ(clEnqueueTask(queue, kernel, 0, nullptr, nullptr), CL_OUT_OF_RESOURCES);
  const std::string log = build_log(program);
  EXPECT_THAT(log, HasSubstr(reason));
  EXPECT_THAT(errors(), Contains(HasSubstr(reason)));
  EXPECT_EQ(clEnqueueTask(queue, kernel, 0, nullptr, nullptr), CL_OUT_OF_RESOURCES);
  EXPECT_EQ(build_log(program), log);
  EXPECT_EQ(build_info<cl_build_status>(program, CL_PROGRAM_BUILD_STATUS), CL_BUILD_SUCCESS);
}

TEST_F(LateFailures, AProgramWithNoKernelsStillBuilds) {
  EXPECT_EQ(build_code(make_program(defines_answer)), CL_SUCCESS);
}

}  // namespace
}  // namespace trefoil::test
