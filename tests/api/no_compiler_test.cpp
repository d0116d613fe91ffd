#include <fstream>
#include <iterator>

#include "programs.h"

namespace trefoil::test {
namespace {

class NoCompiler : public ProgramTest {
 protected:
  static void SetUpTestSuite() { setenv("TREFOIL_COMPILER", "off", 1); }
};

TEST_F(NoCompiler, IsAnEmbeddedProfile) {
  EXPECT_EQ(info<std::string>(clGetPlatformInfo, platform, CL_PLATFORM_PROFILE),
            "EMBEDDED_PROFILE");
  EXPECT_EQ(device_info<std::string>(CL_DEVICE_PROFILE), "EMBEDDED_PROFILE");
  EXPECT_FALSE(device_info<cl_bool>(CL_DEVICE_COMPILER_AVAILABLE));
  EXPECT_FALSE(device_info<cl_bool>(CL_DEVICE_LINKER_AVAILABLE));
  EXPECT_THAT(device_info<std::string>(CL_DEVICE_VERSION), testing::StartsWith("OpenCL 3.0 "));
  EXPECT_TRUE(supports("cles_khr_int64"));
  EXPECT_THAT(device_info<std::string>(CL_DEVICE_OPENCL_C_VERSION),
              testing::StartsWith("OpenCL C 1.2 "));
  EXPECT_THAT(info_list<cl_name_version>(clGetDeviceInfo, device, CL_DEVICE_OPENCL_C_ALL_VERSIONS),
              Contains(testing::Field(&cl_name_version::version, CL_MAKE_VERSION(1, 2, 0))));
}

TEST_F(NoCompiler, SourceIsTakenButNotBuilt) {
  const Owned program = make_program(store_seven);
  EXPECT_EQ(build_code(program), CL_COMPILER_NOT_AVAILABLE);
  EXPECT_EQ(compile_code(program), CL_COMPILER_NOT_AVAILABLE);
  EXPECT_EQ(status(program), CL_BUILD_NONE);
  const Linked outcome = link({program});
  EXPECT_EQ(outcome.code, CL_LINKER_NOT_AVAILABLE);
  EXPECT_EQ(outcome.program.get(), nullptr);
}

TEST_F(NoCompiler, HasNoIntermediateLanguage) {
  EXPECT_THAT(info_list<char>(clGetDeviceInfo, device, CL_DEVICE_IL_VERSION), ElementsAre('\0'));
  EXPECT_TRUE(info_list<char>(clGetDeviceInfo, device, CL_DEVICE_ILS_WITH_VERSION).empty());
  EXPECT_FALSE(supports("cl_khr_il_program"));
  const auto words = spirv_module();
  EXPECT_EQ(creation_code(clCreateProgramWithIL, context, words.data(), words.size() * 4),
            CL_INVALID_OPERATION);
  EXPECT_EQ(clSetProgramSpecializationConstant(make_program(store_seven), 1, 4, words.data()),
            CL_INVALID_OPERATION);
}

TEST_F(NoCompiler, RunsAnExecutableFromTheOfflineCompilerWithoutClang) {
  std::ifstream file(OFFLINE_EXECUTABLE, std::ios::binary);
  const Owned program = from_binary({std::istreambuf_iterator<char>(file), {}});
  ASSERT_OK(build_code(program));
  EXPECT_EQ(result(program), 7);

  std::ifstream maps("/proc/self/maps");
  const std::string mapped{std::istreambuf_iterator<char>(maps), {}};
  EXPECT_THAT(mapped, HasSubstr("libTrefoilOpenCL"));
  EXPECT_THAT(mapped, testing::Not(HasSubstr("libclang")));
}

}  // namespace
}  // namespace trefoil::test
