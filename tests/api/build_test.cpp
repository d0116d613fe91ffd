#include <array>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <future>

#include "programs.h"

namespace trefoil::test {
namespace {

// A row that holds for clBuildProgram and for clCompileProgram.
class BuildOrCompile : public ProgramTest, public testing::WithParamInterface<bool> {
 protected:
  static bool builds() { return GetParam(); }
  static cl_int start(cl_program program, const char* options = "", Callback* callback = nullptr) {
    return (builds() ? build_code : compile_code)(program, options, callback);
  }
  static cl_int start_on(cl_program program, cl_uint count, const cl_device_id* devices,
                         void* user_data = nullptr) {
    return builds() ? clBuildProgram(program, count, devices, "", nullptr, user_data)
                    : clCompileProgram(program, count, devices, "", 0, nullptr, nullptr, nullptr,
                                       user_data);
  }
  static cl_int failure() {
    return builds() ? CL_BUILD_PROGRAM_FAILURE : CL_COMPILE_PROGRAM_FAILURE;
  }
};
INSTANTIATE_TEST_SUITE_P(, BuildOrCompile, testing::Bool(),
                         [](const auto& row) { return row.param ? "Build" : "Compile"; });

TEST_P(BuildOrCompile, ValidationErrorsChangeNothing) {
  const Owned program = make_program(store_seven);
  const auto no_device = reinterpret_cast<cl_device_id>(context.get());
  EXPECT_EQ(start(reinterpret_cast<cl_program>(context.get())), CL_INVALID_PROGRAM);
  EXPECT_EQ(start_on(program, 1, &no_device), CL_INVALID_DEVICE);
  EXPECT_EQ(start_on(program, 1, nullptr), CL_INVALID_VALUE);
  EXPECT_EQ(start_on(program, 0, &device), CL_INVALID_VALUE);
  EXPECT_EQ(start_on(program, 0, nullptr, this), CL_INVALID_VALUE);
  EXPECT_EQ(status(program), CL_BUILD_NONE);
  EXPECT_EQ(type(program), CL_PROGRAM_BINARY_TYPE_NONE);
  EXPECT_EQ(build_log(program), "");
  EXPECT_EQ(build_info<std::string>(program, CL_PROGRAM_BUILD_OPTIONS), "");
}

TEST_P(BuildOrCompile, ABadOptionIsAFailedBuildWithNoCallback) {
  const Owned program = make_program(store_seven);
  Callback callback(device);
  EXPECT_EQ(start(program, "-junk", &callback),
            builds() ? CL_INVALID_BUILD_OPTIONS : CL_INVALID_COMPILER_OPTIONS);
  EXPECT_EQ(status(program), CL_BUILD_ERROR);
  EXPECT_THAT(build_log(program), HasSubstr("-junk"));
  EXPECT_EQ(callback.calls(), 0);
}

TEST_P(BuildOrCompile, BadSourceFailsWithALog) {
  const Owned program = make_program(broken_source);
  EXPECT_EQ(start(program), failure());
  EXPECT_EQ(status(program), CL_BUILD_ERROR);
  EXPECT_THAT(build_log(program), HasSubstr("nothing"));
  EXPECT_THAT(errors(), Contains(HasSubstr("nothing")));
}

TEST_P(BuildOrCompile, OnlyABuildMindsUnresolvedSymbols) {
  EXPECT_EQ(start(make_program(calls_answer)), builds() ? failure() : CL_SUCCESS);
}

TEST_P(BuildOrCompile, AnUnsupportedLanguageOrPrecisionFails) {
  EXPECT_EQ(start(make_program(store_seven), "-cl-std=CL9.9"), failure());
  const bool exact = device_info<cl_device_fp_config>(CL_DEVICE_SINGLE_FP_CONFIG) &
                     CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
  EXPECT_EQ(start(make_program(store_seven), "-cl-fp32-correctly-rounded-divide-sqrt"),
            exact ? CL_SUCCESS : failure());
}

TEST_P(BuildOrCompile, EmptySourceSucceeds) { EXPECT_OK(start(make_program(""))); }

TEST_P(BuildOrCompile, RunsInTheBackgroundWithACallback) {
  const Owned program = make_program(broken_source);
  Callback callback(device);
  while_builds_wait([&] {
    EXPECT_OK(start(program, "", &callback));
    EXPECT_EQ(status(program), CL_BUILD_IN_PROGRESS);
    EXPECT_EQ(start(program), CL_INVALID_OPERATION);
    EXPECT_EQ(creation_code(clCreateKernel, program, "k"), CL_INVALID_PROGRAM_EXECUTABLE);
  });
  ASSERT_EQ(callback.wait(), 1);
  EXPECT_EQ(callback.program, program);
  EXPECT_EQ(callback.status, CL_BUILD_ERROR);
  EXPECT_THAT(callback.log, HasSubstr("nothing"));
}

TEST_P(BuildOrCompile, OnlyKernelsThatTheApplicationHoldsAreAttached) {
  const Owned program = build(store_seven);
  Owned kernel = create(clCreateKernel, program, "k");
  Owned clone = create(clCloneKernel, kernel);
  const Owned gate = create(clCreateUserEvent, context);
  const Owned out = upload(std::vector{0});
  set_arguments(kernel, out);
  ASSERT_OK(clEnqueueTask(queue, kernel, 1, gate.address(), nullptr));
  EXPECT_EQ(start(program), CL_INVALID_OPERATION);
  kernel.reset();
  EXPECT_EQ(start(program), CL_INVALID_OPERATION);
  clone.reset();
  EXPECT_OK(start(program));
  ASSERT_OK(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_THAT(download<int>(out), ElementsAre(7));
}

using Build = ProgramTest;

TEST_F(Build, TheProgramAndContextMayBeReleasedMeanwhile) {
  std::promise<void> destroyed;
  Callback callback(device, [](cl_program program) { create(clCreateKernel, program, "k"); });
  while_builds_wait([&] {
    const Owned brief = another_context();
    check(clSetContextDestructorCallback(
        brief, [](cl_context, void* data) { static_cast<std::promise<void>*>(data)->set_value(); },
        &destroyed));
    const char* source = store_seven;
    EXPECT_OK(
        build_code(create(clCreateProgramWithSource, brief, 1U, &source, nullptr), "", &callback));
  });
  ASSERT_EQ(destroyed.get_future().wait_for(patience), std::future_status::ready);
  EXPECT_EQ(callback.calls(), 1);
  EXPECT_EQ(callback.status, CL_BUILD_SUCCESS);
}

TEST_F(Build, ACallbackMayBuildAgain) {
  const Owned program = make_program(store_value);
  Callback callback(device, [](cl_program self) { EXPECT_OK(build_code(self, "-DVALUE=2")); });
  ASSERT_OK(build_code(program, "-DVALUE=1", &callback));
  ASSERT_EQ(callback.wait(), 1);
  EXPECT_EQ(result(program), 2);
}

TEST_F(Build, ARebuildReplacesCodeKernelsAndOptions) {
  const Owned program = build(store_value, "-DVALUE=1 -Dk=first");
  EXPECT_EQ(info<std::string>(clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES), "first");
  const char* options = "  -D  VALUE=__OPENCL_C_VERSION__ \t";
  ASSERT_OK(build_code(program, options));
  EXPECT_EQ(build_info<std::string>(program, CL_PROGRAM_BUILD_OPTIONS), options);
  EXPECT_EQ(info<std::string>(clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES), "k");
  EXPECT_EQ(result(program), 120);
}

TEST_F(Build, AFailedRebuildDropsTheOldResult) {
  const Owned program = build(store_value, "-DVALUE=1");
  EXPECT_EQ(build_code(program, nullptr), CL_BUILD_PROGRAM_FAILURE);
  EXPECT_EQ(type(program), CL_PROGRAM_BINARY_TYPE_NONE);
  EXPECT_TRUE(binary(program).empty());
  EXPECT_EQ(creation_code(clCreateKernel, program, "k"), CL_INVALID_PROGRAM_EXECUTABLE);
}

TEST_F(Build, UnloadingTheCompilerIsHarmless) {
  const Owned program = make_program(store_seven);
  Callback callback(device);
  ASSERT_OK(build_code(program, "", &callback));
  EXPECT_OK(clUnloadPlatformCompiler(platform));
  EXPECT_OK(clUnloadCompiler());
  ASSERT_EQ(callback.wait(), 1);
  EXPECT_EQ(result(program), 7);
}

TEST_F(Build, HasNoConstructorsOrReleaseCallback) {
  const Owned program = build(store_seven);
  EXPECT_FALSE(info<cl_bool>(clGetProgramInfo, program, CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT));
  EXPECT_FALSE(info<cl_bool>(clGetProgramInfo, program, CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT));
  EXPECT_EQ(clSetProgramReleaseCallback(program, Callback::function, nullptr),
            CL_INVALID_OPERATION);
}

TEST_F(Build, SourceIsJoinedWithoutTerminators) {
  std::array strings{"kernel void k(global int* out)", " { *out = 7; }ignored", " "};
  const std::array<size_t, 3> lengths{std::strlen(strings[0]) + 1, 14, 0};
  const Owned program =
      create(clCreateProgramWithSource, context, 3U, strings.data(), lengths.data());
  EXPECT_EQ(info<std::string>(clGetProgramInfo, program, CL_PROGRAM_SOURCE),
            std::string(store_seven) + " ");
  strings[1] = nullptr;
  EXPECT_EQ(creation_code(clCreateProgramWithSource, context, 3U, strings.data(), nullptr),
            CL_INVALID_VALUE);
}

class Headers : public ProgramTest {
 protected:
  static cl_int compile_with(cl_program program, const std::vector<cl_program>& headers,
                             std::vector<const char*> names, const std::string& options = "") {
    return clCompileProgram(program, 0, nullptr, options.c_str(), headers.size(), headers.data(),
                            names.data(), nullptr, nullptr);
  }
};

TEST_F(Headers, TheFirstEmbeddedOneWinsOverIncludeFolders) {
  const auto folder =
      std::filesystem::temp_directory_path() / ("trefoil headers " + std::to_string(getpid()));
  std::filesystem::create_directories(folder / "sub");
  std::ofstream(folder / "sub/value.h") << "#define VALUE 1\n";
  const std::string quoted = '"' + folder.string() + '"';
  const Owned program = make_program(std::string("#include \"sub/value.h\"\n") + store_value);
  EXPECT_OK(compile_with(program, {}, {}, "-I" + quoted));
  EXPECT_EQ(result(linked({program})), 1);
  EXPECT_OK(compile_with(program,
                         {make_program("#define VALUE 2"), make_program("#define VALUE 3")},
                         {"sub/value.h", "sub/value.h"}, "-I " + quoted));
  EXPECT_EQ(result(linked({program})), 2);
  std::filesystem::remove_all(folder);
}

TEST_F(Headers, BadEntriesAreRefused) {
  const Owned program = make_program(store_seven);
  const Owned header = make_program("");
  EXPECT_EQ(compile_with(program, {header}, {}), CL_INVALID_VALUE);
  EXPECT_EQ(compile_with(program, {}, {"a.h"}), CL_INVALID_VALUE);
  EXPECT_EQ(compile_with(program, {header}, {nullptr}), CL_INVALID_VALUE);
  EXPECT_EQ(compile_with(program, {nullptr}, {"a.h"}), CL_INVALID_PROGRAM);
  EXPECT_EQ(compile_with(program, {from_il(spirv_module())}, {"a.h"}), CL_INVALID_OPERATION);
  context = another_context();
  EXPECT_EQ(compile_with(program, {make_program("")}, {"a.h"}), CL_INVALID_CONTEXT);
  EXPECT_EQ(status(program), CL_BUILD_NONE);
}

TEST_F(Headers, AreIgnoredForSpirv) {
  EXPECT_OK(compile_with(from_il(spirv_module()), {nullptr}, {}));
}

using Binary = ProgramTest;

TEST_F(Binary, MustBeBuiltAndKeepsItsOriginalOptions) {
  const Owned program = from_binary(binary(build(store_value, "-DVALUE=1")));
  EXPECT_EQ(type(program), CL_PROGRAM_BINARY_TYPE_EXECUTABLE);
  EXPECT_EQ(status(program), CL_BUILD_NONE);
  EXPECT_EQ(creation_code(clCreateKernel, program, "k"), CL_INVALID_PROGRAM_EXECUTABLE);
  EXPECT_EQ(compile_code(program), CL_INVALID_OPERATION);
  // A failure does not lose what was loaded.
  EXPECT_EQ(build_code(program, "-junk"), CL_INVALID_BUILD_OPTIONS);
  for (const char* options : {static_cast<const char*>(nullptr), "-DVALUE=2"}) {
    ASSERT_OK(build_code(program, options));
    EXPECT_EQ(result(program), 1);
  }
}

TEST_F(Binary, AnObjectOrLibraryCannotBeBuilt) {
  const Owned object = compile(store_seven);
  for (const auto& bytes : {binary(object), binary(linked({object}, "-create-library"))}) {
    EXPECT_EQ(build_code(from_binary(bytes)), CL_INVALID_BINARY);
    EXPECT_EQ(compile_code(from_binary(bytes)), CL_INVALID_OPERATION);
  }
}

TEST_F(Binary, EachEntryGetsAStatus) {
  const auto good = binary(build(store_seven));
  const std::vector<cl_device_id> devices(4, device);
  const std::array<size_t, 4> sizes{good.size() - 1, good.size(), 0, good.size()};
  std::array<const unsigned char*, 4> bytes{good.data(), good.data(), good.data(), nullptr};
  std::array<cl_int, 4> statuses{1, 1, 1, 1};
  EXPECT_EQ(creation_code(clCreateProgramWithBinary, context, 4U, devices.data(), sizes.data(),
                          bytes.data(), statuses.data()),
            CL_INVALID_BINARY);
  EXPECT_THAT(statuses,
              ElementsAre(CL_INVALID_BINARY, CL_SUCCESS, CL_INVALID_VALUE, CL_INVALID_VALUE));
}

using Il = ProgramTest;

TEST_F(Il, MustBeWellFormed) {
  const auto words = spirv_module();
  const size_t size = words.size() * 4;
  EXPECT_EQ(creation_code(clCreateProgramWithIL, context, nullptr, size), CL_INVALID_VALUE);
  for (const size_t length : {size_t{0}, size_t{3}, size - 1, size - 8}) {
    EXPECT_EQ(creation_code(clCreateProgramWithIL, context, words.data(), length),
              CL_INVALID_VALUE);
  }
}

TEST_F(Il, IgnoresSourceOptionsAndIsGivenBack) {
  const Owned program = from_il(spirv_module());
  ASSERT_OK(build_code(program, "-DX=1 -I. -w -cl-std=CL1.1 -cl-single-precision-constant"));
  EXPECT_EQ(result(program), 5);
  EXPECT_EQ(info_list<uint32_t>(clGetProgramInfo, program, CL_PROGRAM_IL), spirv_module());
  EXPECT_THAT(info_list<char>(clGetProgramInfo, program, CL_PROGRAM_SOURCE), ElementsAre('\0'));
}

TEST_F(Il, SpecializationIsChecked) {
  const Owned program = from_il(spirv_module());
  const int value = 1;
  const auto set = clSetProgramSpecializationConstant;
  EXPECT_EQ(set(make_program(store_seven), 1, sizeof(value), &value), CL_INVALID_PROGRAM);
  EXPECT_EQ(set(program, 3, sizeof(value), &value), CL_INVALID_SPEC_ID);
  EXPECT_EQ(set(program, 1, sizeof(value), nullptr), CL_INVALID_VALUE);
  EXPECT_EQ(set(program, 1, 1, &value), CL_INVALID_VALUE);
  EXPECT_EQ(set(program, 2, sizeof(value), &value), CL_INVALID_VALUE);
}

TEST_F(Il, TheLastSpecializationAppliesToEachLaterBuild) {
  const Owned program = from_il(spirv_module());
  for (const int value : {8, 9}) {
    ASSERT_OK(clSetProgramSpecializationConstant(program, 1, sizeof(value), &value));
  }
  for (const char enabled : {'\0', '\x40'}) {
    ASSERT_OK(clSetProgramSpecializationConstant(program, 2, 1, &enabled));
    ASSERT_OK(build_code(program));
    EXPECT_EQ(result(program), enabled ? 9 : 0);
  }
}

}  // namespace
}  // namespace trefoil::test
