// Programs as applications really pass them. Each test is a kind of fault that other drivers had.

#include <array>
#include <numeric>

#ifdef __x86_64__
#include <fpu_control.h>
#endif

#include "programs.h"

namespace trefoil::test {
namespace {

class Client : public ProgramTest {
 protected:
  std::string printed_by(const std::string& statement) const {
    const Owned kernel = build_kernel("kernel void k() { " + statement + " }", "-w");
    testing::internal::CaptureStdout();
    EXPECT_OK(clEnqueueTask(queue, kernel, 0, nullptr, nullptr));
    EXPECT_OK(clFinish(queue));
    return testing::internal::GetCapturedStdout();
  }
};

TEST_F(Client, MacroOptionsMayHoldBracesParametersAndQuotes) {
  EXPECT_EQ(result(build(R"(
    constant int steps[] = STEPS;
    kernel void k(global int* out) { *out = MIX(steps[1], SUM) + sizeof(TEXT) + (MARK == ','); })",
                         R"( -DSTEPS={4,-7,9,} -D MIX(a,b)=((a)*2+(b)) -D "SUM=60 + 40")"
                         R"( -DTEXT=\"abc\" -DMARK=',' )")),
            91);
}

TEST_F(Client, OptionsForOtherCompilersAreAccepted) {
  const Owned program = build(store_seven,
                              "-cl-strict-aliasing -cl-no-subgroup-ifp -O3 -g -Wall -Werror "
                              "-cl-denorms-are-zero -cl-mad-enable -cl-opt-disable -cl-std=cl1.2");
  EXPECT_EQ(build_log(program), "");
  EXPECT_EQ(result(program), 7);
}

TEST_F(Client, EachStringMayBeAFileAsAnEditorSavedIt) {
  const std::array<std::string, 3> files{"\xef\xbb\xbf#define VALUE \\\r\n  7 // caf\xe9\r\n",
                                         "\xef\xbb\xbf// \xc2\xb5s\r\n",
                                         std::string(store_value) + " // no last newline"};
  std::array<const char*, 3> strings{};
  std::array<size_t, 3> lengths{};
  for (size_t index = 0; index < files.size(); ++index) {
    strings[index] = files[index].c_str();
    lengths[index] = files[index].size() + 1;
  }
  const Owned program =
      create(clCreateProgramWithSource, context, 3U, strings.data(), lengths.data());
  ASSERT_OK(build_code(program));
  EXPECT_EQ(build_log(program), "");
  EXPECT_EQ(result(program), 7);
}

TEST_F(Client, ALongLoopRunsToItsEnd) {
  const auto name = device_info<std::string>(CL_DEVICE_NAME);
  if (name.find("zink") != name.npos && name.find("llvmpipe") != name.npos) {
    GTEST_SKIP() << "lavapipe ends every loop after 65,535 rounds";
  }
  constexpr cl_uint rounds = 300'000;
  const Owned kernel = build_kernel(R"(
    kernel void k(global uint* values, uint rounds) {
      uint v = values[get_global_id(0)];
      for (uint i = 0; i < rounds + get_global_id(0); ++i) v = v * 69069 + i;
      values[get_global_id(0)] = v;
    })");
  std::vector<cl_uint> values(4);
  std::iota(values.begin(), values.end(), 1);
  const Owned buffer = upload(values);
  set_arguments(kernel, buffer, rounds);
  launch(kernel, {values.size()});
  for (cl_uint item = 0; item < values.size(); ++item) {
    for (cl_uint i = 0; i < rounds + item; ++i) values[item] = values[item] * 69069 + i;
  }
  EXPECT_EQ(download<cl_uint>(buffer), values);
}

TEST_F(Client, ShortCircuitsKeepTheirOrderAndEffects) {
  const Owned kernel = build_kernel(R"(
    kernel void k(global int* out, global const int* absent) {
      int i = get_global_id(0), calls = 0;
      if (absent && *absent > 0) return;
      if (i < 1 || (i % 2 && ++calls > 0) || i == 4) out[i] = 10 + calls;
      else out[i] = calls;
    })");
  const Owned out = upload(std::vector(6, -1));
  set_arguments(kernel, out, cl_mem{});
  launch(kernel, {6});
  EXPECT_THAT(download<int>(out), ElementsAre(10, 11, 0, 11, 10, 11));
}

TEST_F(Client, RecursionFailsTheBuildAndIsNamed) {
  const Owned program = make_program(R"(
    int paths(int n) { return n < 2 ? 1 : paths(n - 1) + paths(n - 2); }
    kernel void k(global int* out) { *out = paths(*out); })");
  EXPECT_EQ(build_code(program), CL_BUILD_PROGRAM_FAILURE);
  EXPECT_THAT(build_log(program), HasSubstr("recursion: paths -> paths"));
}

TEST_F(Client, AnAbsurdFieldWidthIsPrintedAsItStands) {
  EXPECT_EQ(printed_by(R"(printf("%2000000000d", 1);)"), "%2000000000d");
}

#ifdef __x86_64__
TEST_F(Client, AModeOfTheX87AloneIsKeptButNotObeyed) {
  fpu_control_t modes = _FPU_DEFAULT | _FPU_RC_ZERO;
  _FPU_SETCW(modes);
  EXPECT_EQ(printed_by(R"(printf("%.1f", 0.19f);)"), "0.2");
  _FPU_GETCW(modes);
  EXPECT_EQ(modes, fpu_control_t{_FPU_DEFAULT | _FPU_RC_ZERO});
  modes = _FPU_DEFAULT;
  _FPU_SETCW(modes);
}
#endif

}  // namespace
}  // namespace trefoil::test
