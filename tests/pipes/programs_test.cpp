// Building, linking and storing programs that have pipes and blocks.

#include <fstream>
#include <spirv-tools/libspirv.hpp>
#include <sstream>

#include "pipes/pipe_test.h"

namespace trefoil::test {
namespace {

std::string text_of(const std::string& module) {
  std::ostringstream text;
  text << std::ifstream(MODULES "/" + module + ".spvasm").rdbuf();
  return text.str();
}

Owned<cl_program> program_of(cl_context context, const std::string& text) {
  std::vector<uint32_t> words;
  EXPECT_TRUE(spvtools::SpirvTools(SPV_ENV_UNIVERSAL_1_2).Assemble(text, &words));
  return create(clCreateProgramWithIL, context, words.data(), words.size() * sizeof(uint32_t));
}

cl_int build_code(cl_program program, const char* options = "") {
  return clBuildProgram(program, 0, nullptr, options, nullptr, nullptr);
}

class Programs : public PipeTest {
 protected:
  Owned<cl_kernel> kernel_of(const Owned<cl_program>& program) const {
    const cl_int code = build_code(program);
    check(code, build_log(program));
    return create(clCreateKernel, program, "k");
  }
};

TEST_F(Programs, TheDeviceHasOpenClC2AndStartsFrom12) {
  EXPECT_THAT(device_info<std::string>(CL_DEVICE_OPENCL_C_VERSION), HasSubstr("OpenCL C 2.0 "));
  EXPECT_THAT(info_list<cl_name_version>(clGetDeviceInfo, device, CL_DEVICE_OPENCL_C_ALL_VERSIONS),
              Contains(testing::Field(&cl_name_version::version, CL_MAKE_VERSION(2, 0, 0))));
  const Owned kernel = build_kernel("kernel void k(global int* p) { *p = __OPENCL_C_VERSION__; }");
  EXPECT_THAT(run<int>(kernel, {1}), ElementsAre(120));
}

TEST_F(Programs, ASourceMayHaveItsOwnQueueType) {
  for (const std::string own :
       {"typedef struct { int head; } queue_t;", "typedef int clk_event_t;",
        "constant int queue_t = 1;", "typedef long reserve_id_t;",
        "int read_pipe(int n) { return n; }", "void enqueue_kernel(void) {}",
        "int create_user_event(void) { return 1; }",
        "int release_event(int event) { return event; }"}) {
    const Owned kernel = build_kernel(own + "kernel void k(global int* p) { *p = 3; }", version_3);
    EXPECT_THAT(run<int>(kernel, {1}), ElementsAre(3)) << own;
  }
}

TEST_F(Programs, BlocksSurviveALinkAndABinaryAndAreNoKernels) {
  const auto object = [&](const std::string& own, const std::string& rest) {
    Owned program = make_program(
        "void other(global int*); static void start(global int* out) {"
        "  enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1), ^{" +
        own + "}); }" + rest);
    check(clCompileProgram(program, 0, nullptr, version_2, 0, nullptr, nullptr, nullptr, nullptr));
    return program;
  };
  const Owned first =
      object("out[0] = 1; other(out);", "kernel void k(global int* out) { start(out); }");
  const Owned second = object("out[1] = 2;", "void other(global int* out) { start(out); }");
  const cl_program inputs[] = {first, second};
  const Owned linked =
      create(clLinkProgram, context, 0U, nullptr, "", 2U, inputs, nullptr, nullptr);
  EXPECT_EQ(info<std::string>(clGetProgramInfo, linked, CL_PROGRAM_KERNEL_NAMES), "k");

  const auto size = info<size_t>(clGetProgramInfo, linked, CL_PROGRAM_BINARY_SIZES);
  std::vector<unsigned char> binary(size);
  const unsigned char* bytes = binary.data();
  ASSERT_OK(clGetProgramInfo(linked, CL_PROGRAM_BINARIES, sizeof bytes, &bytes, nullptr));
  cl_int code = 1;
  const Owned loaded(clCreateProgramWithBinary(context, 1, &device, &size, &bytes, nullptr, &code));
  ASSERT_OK(code);
  const Owned device_queue = make_device_queue(by_default);
  EXPECT_THAT(run<int>(kernel_of(loaded), {2}), ElementsAre(1, 2));
}

TEST_F(Programs, RecursionInABlockIsStillRefused) {
  const Owned program = make_program(R"(
      int deeper(int n) { return n ? deeper(n - 1) : 0; }
      kernel void k(global int* out) {
        enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), ^{ *out = deeper(*out); });
      })");
  EXPECT_EQ(build_code(program, version_2), CL_BUILD_PROGRAM_FAILURE);
  EXPECT_THAT(build_log(program), HasSubstr("recursion: deeper -> deeper"));
}

TEST_F(Programs, SpirvHasPipes) {
  const Owned pipe = make_pipe(4, 4);
  EXPECT_THAT(run<int>(kernel_of(program_of(context, text_of("pipes"))), {3}, pipe, pipe),
              ElementsAre(4, 1, 4));
}

TEST_F(Programs, SpirvEnqueues) {
  const Owned device_queue = make_device_queue(by_default);
  const Owned program = program_of(context, text_of("enqueue"));
  EXPECT_THAT(run<int>(kernel_of(program), {8}), ElementsAre(0, 0, 0, 3, 4, 5, 6, 0));
  EXPECT_EQ(info<std::string>(clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES), "k");
}

TEST_F(Programs, SpirvWithWrongOperandsFailsItsBuild) {
  for (const auto& [module, good, bad] : std::vector<std::array<std::string, 3>>{
           {"pipes", "OpWritePipe %uint %to %packet", "OpWritePipe %uint %to %four"},
           {"pipes", "OpGetMaxPipePackets %uint %to", "OpGetMaxPipePackets %uint %valid"},
           {"enqueue", "%sixteen %eight %sixteen", "%sixteen %eight"},
           {"enqueue", "%child %bytes", "%sixteen %bytes"},
           {"enqueue", "%flags %range", "%flags %sixteen"},
           {"enqueue", "OpBuildNDRange %range_type %global", "OpBuildNDRange %range_type %out"}}) {
    std::string text = text_of(module);
    ASSERT_NE(text.find(good), std::string::npos) << good;
    const Owned program = program_of(context, text.replace(text.find(good), good.size(), bad));
    EXPECT_EQ(build_code(program), CL_BUILD_PROGRAM_FAILURE) << bad;
    EXPECT_THAT(build_log(program), HasSubstr("error: ")) << bad;
  }
}

class WithoutPipes : public KernelTest {
 protected:
  void SetUp() override {
    if (supports("__opencl_c_pipes")) GTEST_SKIP() << "the device has pipes";
  }
};

TEST_F(WithoutPipes, TheHostsCallsAreRefused) {
  const cl_queue_properties list[] = {CL_QUEUE_PROPERTIES, on_device, 0};
  EXPECT_EQ(creation_code(clCreateCommandQueueWithProperties, context, device, list),
            CL_INVALID_QUEUE_PROPERTIES);
  EXPECT_EQ(creation_code(clCreatePipe, context, 0U, 4U, 4U, nullptr), CL_INVALID_OPERATION);
  EXPECT_EQ(clSetDefaultDeviceCommandQueue(context, device, queue), CL_INVALID_OPERATION);
  EXPECT_THAT(device_info<std::string>(CL_DEVICE_OPENCL_C_VERSION), HasSubstr("OpenCL C 1.2 "));
}

TEST_F(WithoutPipes, SpirvIsRefusedWithTheReason) {
  for (const auto& [module, feature] :
       {std::pair("pipes", "kernel 'k' needs __opencl_c_pipes"),
        {"enqueue", "kernel 'k' needs __opencl_c_device_enqueue"}}) {
    const Owned program = program_of(context, text_of(module));
    EXPECT_EQ(build_code(program), CL_BUILD_PROGRAM_FAILURE);
    EXPECT_THAT(build_log(program), HasSubstr(feature));
  }
}

TEST_F(WithoutPipes, OtherKernelsOfTheProgramStillRun) {
  const Owned program = build(R"(
      kernel void k(global int* out) { *out = ^{ return 4; }(); }
      kernel void parent(queue_t given) { enqueue_kernel(given, 0, ndrange_1D(1), ^{}); })",
                              version_2);
  EXPECT_THAT(build_log(program), HasSubstr("kernel 'parent' needs __opencl_c_device_enqueue"));
  EXPECT_THAT(run<int>(create(clCreateKernel, program, "k"), {1}), ElementsAre(4));
}

}  // namespace
}  // namespace trefoil::test
