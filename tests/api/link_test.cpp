#include <thread>

#include "programs.h"

namespace trefoil::test {
namespace {

class Link : public ProgramTest {
 protected:
  // Validation failed: no program, and no callback.
  void expect_refusal(const std::vector<cl_program>& inputs, const char* options, cl_int code) {
    const Linked outcome = link(inputs, options, &unwanted);
    EXPECT_EQ(outcome.code, code);
    EXPECT_EQ(outcome.program.get(), nullptr);
  }
  void TearDown() override { EXPECT_EQ(unwanted.calls(), 0); }

  Callback unwanted{device};
};

TEST_F(Link, RefusesABadContextAndAnInputOfAnotherContext) {
  const Owned object = compile(store_seven);
  EXPECT_EQ(creation_code(clLinkProgram, reinterpret_cast<cl_context>(queue.get()), 0U, nullptr, "",
                          1U, object.address(), nullptr, nullptr),
            CL_INVALID_CONTEXT);
  context = another_context();
  expect_refusal({object}, "", CL_INVALID_CONTEXT);
}

TEST_F(Link, BindsAnOverloadThatIsNamedLikeABuiltIn) {
  const std::string declarations = R"(
      __attribute__((overloadable)) int min(int, int, int);
      __attribute__((overloadable)) int convert_colour(int);
      __attribute__((overloadable)) int max(int, int);)";
  const Owned user = compile(declarations + R"(
      kernel void k(global int* out) { *out = max(0, min(5, 4, 3) + convert_colour(1)); })");
  const Owned library = compile(declarations + R"(
      __attribute__((overloadable)) int min(int a, int b, int c) { return min(min(a, b), c); }
      __attribute__((overloadable)) int convert_colour(int x) { return 40 * x; })");
  const Linked made = link({user, library});
  ASSERT_OK(made.code) << build_log(made.program);
  EXPECT_EQ(result(made.program), 43);
}

TEST_F(Link, RefusesInconsistentArguments) {
  const Owned object = compile(store_seven);
  const auto code = [&](cl_uint devices, const cl_device_id* list, cl_uint count,
                        const cl_program* inputs, void* user_data = nullptr) {
    return creation_code(clLinkProgram, context, devices, list, "", count, inputs, nullptr,
                         user_data);
  };
  EXPECT_EQ(code(1, nullptr, 1, object.address()), CL_INVALID_VALUE);
  EXPECT_EQ(code(0, &device, 1, object.address()), CL_INVALID_VALUE);
  EXPECT_EQ(code(0, nullptr, 0, object.address()), CL_INVALID_VALUE);
  EXPECT_EQ(code(0, nullptr, 1, nullptr), CL_INVALID_VALUE);
  EXPECT_EQ(code(0, nullptr, 1, object.address(), this), CL_INVALID_VALUE);
  const auto no_device = reinterpret_cast<cl_device_id>(context.get());
  EXPECT_EQ(code(1, &no_device, 1, object.address()), CL_INVALID_DEVICE);
  expect_refusal({object, nullptr}, "", CL_INVALID_PROGRAM);
}

TEST_F(Link, NamesABadOptionToTheContextCallback) {
  const Owned object = compile(store_seven);
  expect_refusal({object}, "-enable-link-options", CL_INVALID_LINKER_OPTIONS);
  expect_refusal({object}, "-junk", CL_INVALID_LINKER_OPTIONS);
  EXPECT_THAT(errors().back(), testing::StartsWith("clLinkProgram: CL_INVALID_LINKER_OPTIONS: "));
  EXPECT_THAT(errors().back(), HasSubstr("-junk"));
}

TEST_F(Link, RefusesAnInputThatIsStillCompiling) {
  const Owned program = make_program(store_seven);
  Callback compiled(device);
  while_builds_wait([&] {
    EXPECT_OK(compile_code(program, "", &compiled));
    expect_refusal({program}, "", CL_INVALID_OPERATION);
  });
  ASSERT_EQ(compiled.wait(), 1);
  EXPECT_EQ(result(linked({program})), 7);
}

TEST_F(Link, RefusesInputsThatAreNoObjectOrLibrary) {
  const Owned object = compile(calls_answer);
  expect_refusal({object, make_program(defines_answer)}, "", CL_INVALID_OPERATION);
  expect_refusal({object, build(defines_answer)}, "", CL_INVALID_OPERATION);
  expect_refusal({make_program(store_seven)}, "", CL_INVALID_OPERATION);
}

TEST_F(Link, AFailureGivesAProgramWithItsLog) {
  const auto [program, code] = link({compile(calls_answer)}, "-cl-no-signed-zeros");
  EXPECT_EQ(code, CL_LINK_PROGRAM_FAILURE);
  ASSERT_NE(program.get(), nullptr);
  EXPECT_EQ(status(program), CL_BUILD_ERROR);
  EXPECT_EQ(build_info<std::string>(program, CL_PROGRAM_BUILD_OPTIONS), "-cl-no-signed-zeros");
  EXPECT_THAT(build_log(program), HasSubstr("answer"));
  EXPECT_EQ(type(program), CL_PROGRAM_BINARY_TYPE_NONE);
  EXPECT_TRUE(binary(program).empty());
  EXPECT_EQ(creation_code(clCreateKernel, program, "k"), CL_INVALID_PROGRAM_EXECUTABLE);
  for (const cl_program_info name : {CL_PROGRAM_NUM_KERNELS, CL_PROGRAM_KERNEL_NAMES}) {
    EXPECT_EQ(clGetProgramInfo(program, name, 0, nullptr, nullptr), CL_INVALID_PROGRAM_EXECUTABLE);
  }
}

TEST_F(Link, AFunctionDefinedTwiceFails) {
  EXPECT_EQ(link({compile(defines_answer), compile(defines_answer)}).code, CL_LINK_PROGRAM_FAILURE);
}

TEST_F(Link, CallsBackOnceAfterSuccessAndAfterFailure) {
  Callback good(device);
  Callback bad(device);
  Linked succeeding;
  Linked failing;
  const Owned caller = compile(calls_answer);
  while_builds_wait([&] {
    // The inputs are captured: the definition is released before the link runs.
    succeeding = link({caller, compile(defines_answer)}, "", &good);
    failing = link({caller}, "", &bad);
    EXPECT_OK(succeeding.code);
    EXPECT_OK(failing.code);
    EXPECT_EQ(status(succeeding.program), CL_BUILD_IN_PROGRESS);
  });
  ASSERT_EQ(good.wait(), 1);
  ASSERT_EQ(bad.wait(), 1);
  EXPECT_EQ(good.program, succeeding.program);
  EXPECT_EQ(good.status, CL_BUILD_SUCCESS);
  EXPECT_EQ(bad.program, failing.program);
  EXPECT_EQ(bad.status, CL_BUILD_ERROR);
  EXPECT_THAT(bad.log, HasSubstr("answer"));
  EXPECT_EQ(result(succeeding.program), 42);
  EXPECT_EQ(good.calls() + bad.calls(), 2);
}

TEST_F(Link, ConcurrentLinksKeepTheirOwnLogs) {
  std::vector<std::jthread> threads;
  for (const std::string name : {"apple", "birch", "cedar", "dogwood"}) {
    threads.emplace_back([=, this] {
      const Owned object = compile(calls_answer, ("-Danswer=" + name).c_str());
      const std::string log = build_log(link({object}).program);
      for (const char* other : {"apple", "birch", "cedar", "dogwood"}) {
        EXPECT_EQ(log.find(other) != log.npos, name == other) << log;
      }
    });
  }
}

TEST_F(Link, KernelsCallKernelsAndShareVariables) {
  const Owned outer = compile(R"(
    extern constant int offset;
    kernel void inner(global int* out);
    kernel void k(global int* out) { inner(out); *out += offset; })");
  const Owned inner = compile("kernel void inner(global int* out) { *out = 30; }");
  const Owned program = linked({outer, inner, compile("constant int offset = 4;")});
  EXPECT_EQ(type(program), CL_PROGRAM_BINARY_TYPE_EXECUTABLE);
  EXPECT_EQ(result(program), 34);
}

TEST_F(Link, LibrariesNestAndMayLeaveSymbolsOpen) {
  const Owned open = linked({compile(calls_answer)}, "-create-library");
  const Owned kernelless =
      linked({compile(defines_answer)}, "-create-library -enable-link-options");
  const Owned both = linked({open, kernelless}, "-create-library");
  EXPECT_EQ(type(both), CL_PROGRAM_BINARY_TYPE_LIBRARY);
  EXPECT_EQ(creation_code(clCreateKernel, both, "k"), CL_INVALID_PROGRAM_EXECUTABLE);
  EXPECT_EQ(result(linked({both})), 42);
}

TEST_F(Link, TakesReloadedObjectsAndLibrariesUnbuilt) {
  const Owned object = from_binary(binary(compile(calls_answer)));
  const Owned library = from_binary(binary(linked({compile(defines_answer)}, "-create-library")));
  EXPECT_EQ(type(object), CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT);
  EXPECT_EQ(type(library), CL_PROGRAM_BINARY_TYPE_LIBRARY);
  EXPECT_EQ(status(object), CL_BUILD_NONE);
  EXPECT_EQ(result(linked({object, library})), 42);
}

TEST_F(Link, AcceptsEveryMathOption) {
  const Owned object = compile(store_seven);
  for (const std::string option :
       {"-cl-denorms-are-zero", "-cl-no-signed-zeros", "-cl-unsafe-math-optimizations",
        "-cl-finite-math-only", "-cl-fast-relaxed-math", "-cl-no-subgroup-ifp"}) {
    EXPECT_OK(link({object}, option.c_str()).code) << option;
    EXPECT_OK(link({object}, (option + " -create-library").c_str()).code) << option;
  }
}

TEST_F(Link, MixesSourceWithSpirvSpecializedAtEachCompile) {
  const Owned tens = from_il(spirv_module("tens"));
  const Owned ones = from_il(spirv_module("ones"));
  const auto compile_with = [](cl_program program, int value) {
    check(clSetProgramSpecializationConstant(program, 1, sizeof(value), &value));
    check(compile_code(program));
  };
  compile_with(tens, 3);
  compile_with(ones, 8);
  const int too_late = 9;
  ASSERT_OK(clSetProgramSpecializationConstant(ones, 1, sizeof(too_late), &too_late));
  const Owned caller = compile(
      "int tens(void), ones(void); kernel void k(global int* out) { *out = tens() * 10 + ones(); "
      "}");
  EXPECT_EQ(result(linked({caller, tens, ones})), 38);
}

TEST_F(Link, ItsResultCannotBeBuiltOrCompiled) {
  const Owned program = linked({compile(store_seven)});
  EXPECT_EQ(build_code(program), CL_INVALID_OPERATION);
  EXPECT_EQ(compile_code(program), CL_INVALID_OPERATION);
  EXPECT_EQ(result(program), 7);
}

}  // namespace
}  // namespace trefoil::test
