// cl_intel_global_variable_access.

#include <spirv-tools/libspirv.hpp>

#include "programs.h"
#include "support/extension.h"
#include "trefoil/cl_tokens.h"

namespace trefoil::test {
namespace {

constexpr const char* source = R"(
    global char before = 1;
    global int table[4] = {10, 20, 30, 40};
    global int unused = 6;
    static global int hidden;
    kernel void k(global int* out) { *out = table[1] + table[2] + hidden++; table[3] = -before; })";

class GlobalVariables : public ProgramTest {
 protected:
  cl_int read(cl_program from, const char* name, size_t offset, size_t size, void* to) const {
    return EXTENSION(clEnqueueReadGlobalVariableINTEL)(queue, from, name, CL_TRUE, size, offset, to,
                                                       0, nullptr, nullptr);
  }
  cl_int write(cl_program to, const char* name, size_t offset, size_t size,
               const void* from) const {
    return EXTENSION(clEnqueueWriteGlobalVariableINTEL)(queue, to, name, CL_TRUE, size, offset,
                                                        from, 0, nullptr, nullptr);
  }
  std::vector<int> words(cl_program from, const char* name, size_t count) const {
    std::vector<int> values(count);
    check(read(from, name, 0, count * sizeof(int), values.data()), "reading a variable");
    return values;
  }

  // Kernel "k" stores a variable that the host calls "v", and may access as `mode` says. The
  // assembler may not know the extension, so its numbers are given as such.
  Owned<cl_program> with_host_access(int mode) const {
    std::vector<uint32_t> module;
    EXPECT_TRUE(spvtools::SpirvTools(SPV_ENV_UNIVERSAL_1_0)
                    .Assemble(R"(
        OpCapability Addresses
        OpCapability Kernel
        OpCapability !6187
        OpExtension "SPV_INTEL_global_variable_host_access"
        OpMemoryModel Physical64 OpenCL
        OpEntryPoint Kernel %k "k"
        OpDecorate %variable !6188 )" +
                                  std::to_string(mode) + R"( "v"
        %void = OpTypeVoid
        %int = OpTypeInt 32 0
        %pointer = OpTypePointer CrossWorkgroup %int
        %kernel = OpTypeFunction %void %pointer
        %five = OpConstant %int 5
        %variable = OpVariable %pointer CrossWorkgroup %five
        %k = OpFunction %void None %kernel
        %out = OpFunctionParameter %pointer
        %entry = OpLabel
        %value = OpLoad %int %variable
        OpStore %out %value
        OpReturn
        OpFunctionEnd)",
                              &module));
    Owned program = from_il(module);
    const cl_int code = build_code(program);
    check(code, build_log(program));
    return program;
  }
};

TEST_F(GlobalVariables, TheHostAndKernelsSeeEachOthersWrites) {
  const Owned program = build(source, "-cl-std=CL3.0");
  EXPECT_THAT(words(program, "table", 4), ElementsAre(10, 20, 30, 40));
  EXPECT_THAT(words(program, "unused", 1), ElementsAre(6));
  const int middle[] = {100, 200};
  ASSERT_OK(write(program, "table", 4, 8, middle));
  EXPECT_EQ(result(program), 300);
  EXPECT_THAT(words(program, "table", 4), ElementsAre(10, 100, 200, -1));
}

TEST_F(GlobalVariables, EachProgramHasItsOwnAndABinaryKeepsTheNames) {
  const Owned first = build(source, "-cl-std=CL3.0");
  const int zero = 0;
  ASSERT_OK(write(first, "table", 0, 4, &zero));
  const Owned second = from_binary(binary(first));
  ASSERT_OK(build_code(second));
  EXPECT_THAT(words(second, "table", 1), ElementsAre(10));
  EXPECT_THAT(words(first, "table", 1), ElementsAre(0));
}

TEST_F(GlobalVariables, CommandsWaitAndOutliveTheProgram) {
  Owned program = build(source, "-cl-std=CL3.0");
  const Owned gate = create(clCreateUserEvent, context);
  const int written = 77;
  int seen = 0;
  Owned<cl_event> wrote;
  Owned<cl_event> was_read;
  ASSERT_OK(EXTENSION(clEnqueueWriteGlobalVariableINTEL)(queue, program, "table", CL_FALSE, 4, 8,
                                                         &written, 1, gate.address(), wrote.out()));
  ASSERT_OK(EXTENSION(clEnqueueReadGlobalVariableINTEL)(queue, program, "table", CL_FALSE, 4, 8,
                                                        &seen, 0, nullptr, was_read.out()));
  program.reset();
  EXPECT_EQ(info<cl_command_type>(clGetEventInfo, wrote, CL_EVENT_COMMAND_TYPE), 0x418FU);
  EXPECT_EQ(info<cl_command_type>(clGetEventInfo, was_read, CL_EVENT_COMMAND_TYPE), 0x418EU);
  EXPECT_EQ(seen, 0);
  ASSERT_OK(clSetUserEventStatus(gate, CL_COMPLETE));
  ASSERT_OK(clFinish(queue));
  EXPECT_EQ(seen, 77);
}

TEST_F(GlobalVariables, ConstructorsRunOnceAndBeforeTheHostsAccess) {
  const Owned program = build(R"(
      global int calls = 0;
      int next() { return 10 + ++calls; }
      global int made = next();
      kernel void k(global int* out) { *out = 100 * calls + made; })",
                              "-cl-std=CLC++");
  EXPECT_THAT(words(program, "made", 1), ElementsAre(11));
  const int replaced = 5;
  ASSERT_OK(write(program, "made", 0, 4, &replaced));
  EXPECT_EQ(result(program), 105);
}

TEST_F(GlobalVariables, AModuleSaysWhatTheHostMayDo) {
  enum Mode { none, read_only, write_only, both };
  for (const Mode mode : {none, read_only, write_only, both}) {
    const Owned program = with_host_access(mode);
    const bool writable = mode == write_only || mode == both;
    const bool readable = mode == read_only || mode == both;
    int value = 8;
    EXPECT_EQ(write(program, "v", 0, 4, &value), writable ? CL_SUCCESS : CL_INVALID_OPERATION);
    EXPECT_EQ(read(program, "v", 0, 4, &value), readable ? CL_SUCCESS : CL_INVALID_OPERATION);
    EXPECT_EQ(value, mode == read_only ? 5 : 8);
    EXPECT_EQ(result(program), writable ? 8 : 5);
  }
}

TEST_F(GlobalVariables, BadCallsAreRefused) {
  const Owned program = build(source, "-cl-std=CL3.0");
  int values[5] = {};
  EXPECT_EQ(read(nullptr, "table", 0, 4, values), CL_INVALID_PROGRAM);
  EXPECT_EQ(read(make_program(source), "table", 0, 4, values), CL_INVALID_PROGRAM_EXECUTABLE);
  EXPECT_EQ(read(program, nullptr, 0, 4, values), CL_INVALID_VALUE);
  EXPECT_EQ(write(program, "table", 0, 4, nullptr), CL_INVALID_VALUE);
  for (const char* name : {"hidden", "k", ""}) {
    EXPECT_EQ(read(program, name, 0, 4, values), CL_INVALID_ARG_VALUE) << name;
  }
  EXPECT_EQ(write(program, "table", 0, 20, values), CL_INVALID_VALUE);
  EXPECT_EQ(read(program, "table", SIZE_MAX, 2, values), CL_INVALID_VALUE);
  EXPECT_OK(read(program, "table", 16, 0, values));
  queue = create(clCreateCommandQueue, another_context(), device, 0U);
  EXPECT_EQ(read(program, "table", 0, 4, values), CL_INVALID_CONTEXT);
  queue.reset();
  EXPECT_EQ(read(program, "table", 0, 4, values), CL_INVALID_COMMAND_QUEUE);
}

}  // namespace
}  // namespace trefoil::test
