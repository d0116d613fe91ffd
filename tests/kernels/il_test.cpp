// SPIR-V as SYCL and HIP compilers write it. In the modules, `!number` stands for what is too new
// for the system's assembler. An OpNop keeps it from joining a list of operands before it.

#include <algorithm>
#include <fstream>
#include <spirv-tools/libspirv.hpp>
#include <sstream>

#include "kernels/kernel_test.h"

namespace trefoil::test {
namespace {

class Il : public KernelTest {
 protected:
  static std::vector<uint32_t> assemble(const std::string& name) {
    std::ostringstream text;
    text << std::ifstream(MODULES "/" + name + ".spvasm").rdbuf();
    spvtools::SpirvTools tools(SPV_ENV_UNIVERSAL_1_6);
    tools.SetMessageConsumer([](auto, auto, auto&, const char* why) { ADD_FAILURE() << why; });
    std::vector<uint32_t> words;
    if (!tools.Assemble(text.str(), &words)) throw std::runtime_error("cannot assemble " + name);
    return words;
  }

  Owned<cl_program> build_module(const std::vector<uint32_t>& words) const {
    auto program =
        create(clCreateProgramWithIL, context, words.data(), words.size() * sizeof(uint32_t));
    const cl_int code = clBuildProgram(program, 0, nullptr, "", nullptr, nullptr);
    check(code, build_log(program));
    return program;
  }

  Owned<cl_kernel> kernel_of(const std::string& module, const char* name = "k") const {
    return create(clCreateKernel, build_module(assemble(module)), name);
  }
};

TEST_F(Il, HintsChangeNoResultInAnyVersion) {
  std::vector<uint32_t> words = assemble("hints");
  for (const uint32_t version : {0x10400, 0x10500, 0x10600}) {
    words[1] = version;
    const auto program = build_module(words);
    EXPECT_EQ(build_log(program), "");
    const struct {
      cl_int step;
      cl_int turns;
    } captured{3, 5};
    EXPECT_EQ(run<int>(create(clCreateKernel, program, "k"), {100, {100}}, captured),
              generate<int>(100, [](int i) { return 15 * i; }));
  }
}

TEST_F(Il, WhatTranslatorsAreCarelessWithIsMended) {
  EXPECT_THAT(run<int>(kernel_of("careless"), {3, {3}}), ElementsAre(1, 1, 0x40000000));
}

TEST_F(Il, IntegersOfOddWidths) {
  const auto program = build_module(assemble("odd_integers"));
  EXPECT_THAT(build_log(program),
              HasSubstr("kernel 'zeros' needs the SPIR-V capability Arbitrary"));
  const auto bytes = upload(std::vector<cl_uchar>{1, 0xfe, 0xff, 0xff, 2, 3, 4, 5});
  EXPECT_THAT(run<int>(create(clCreateKernel, program, "k"), {6}, bytes),
              ElementsAre(0xfffffe, 3, -1, 1, 0xfeffff, 40));
  EXPECT_THAT(download<cl_uchar>(bytes), ElementsAre(1, 3, 0, 0, 2, 3, 4, 5));
}

TEST_F(Il, TheTranslatorsCheckOfAProductIsCorrected) {
  // The factor times 0, 1, 2 and 3.
  EXPECT_THAT(run<int>(kernel_of("overflow"), {4, {4}}, 0x60000000), ElementsAre(0, 0, 0, 1));
}

TEST_F(Il, OnlyWhatIsMarkedIsFused) {
  const float x = 1 + 0x1p-12F;
  const auto out = run<float>(kernel_of("fast_math"), {4}, x, 1 + 0x1p-11F);
  EXPECT_EQ(out[0], 0);
  EXPECT_EQ(out[1], 0);
  EXPECT_EQ(out[2], -out[3]);
  if (device_info<std::string>(CL_DEVICE_NAME).find("avx") != std::string::npos) {
    EXPECT_EQ(out[2], 0x1p-24F);
  }
}

TEST_F(Il, ACapabilityFailsOnlyTheKernelsThatUseIt) {
  const auto program = build_module(assemble("foreign"));
  const std::string log = build_log(program);
  EXPECT_THAT(log, HasSubstr("kernel 'assembly' needs the SPIR-V capability AsmINTEL"));
  EXPECT_THAT(log, HasSubstr("kernel 'matrix' needs the SPIR-V capability 6118"));
  EXPECT_THAT(log, HasSubstr("kernel 'odd' needs the SPIR-V capability ArbitraryPrecisionInt"));
  EXPECT_THAT(log, testing::Not(HasSubstr("kernel 'k'")));
  EXPECT_THAT(run<int>(create(clCreateKernel, program, "k"), {1}), ElementsAre(7));

  const auto refused = create(clCreateKernel, program, "matrix");
  const auto out = make_buffer(4);
  set_arguments(refused, out);
  EXPECT_EQ(launch_code(refused, {1}), CL_OUT_OF_RESOURCES);
  EXPECT_THAT(errors().back(), HasSubstr("capability 6118"));
}

TEST_F(Il, SubGroupsAsSyclUsesThem) {
  REQUIRE_FEATURE("cl_khr_subgroup_shuffle");
  const auto kernel = kernel_of("sub_groups");
  const size_t local = 64;
  const int size = static_cast<int>(info<size_t>(clGetKernelSubGroupInfo, kernel, device,
                                                 CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE,
                                                 sizeof local, &local));
  const auto in = upload(generate<int>(64, [](int i) { return 10 * i; }));
  EXPECT_EQ(run<int>(kernel, {local, {local}, {local}}, in), generate<int>(64, [&](int i) {
              const int lane = i % size;
              return 10 * ((lane + 1) % size) + (lane % 2 == 0 ? 1000 : 0) + (size - 1) * 10000;
            }));
}

TEST_F(Il, AtomicsOfFloatsAndBfloat16) {
  const auto kernel = kernel_of("floats");
  // 257 and 259 are halfway between two of bfloat16's numbers.
  EXPECT_THAT(run<float>(kernel, {3, {260}}), ElementsAre(260 * 0.25, 260, -256));
}

TEST_F(Il, PrintfTakesStringsFromGlobalMemory) {
  const auto kernel = kernel_of("strings");
  testing::internal::CaptureStdout();
  run<int>(kernel, {1});
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "ok 7\n");
}

TEST_F(Il, AConstantMayBeContinued) {
  // The module's table has one element. Its operands are the type, the result and that element.
  constexpr uint32_t composite = 4 << 16 | 44;
  constexpr uint32_t continued = 6091;
  constexpr uint32_t first_part = 65532;
  constexpr uint32_t length = 70000;
  std::vector<uint32_t> words = assemble("long_table");
  const auto table = std::ranges::find(words, composite);
  const uint32_t element = table[3];
  std::vector<uint32_t> more(length, element);
  more[first_part - 1] = (length - first_part + 1) << 16 | continued;
  more.back() = element + 1;  // The next constant.
  *table += (first_part - 1) << 16;
  words.insert(table + 4, more.begin(), more.end());
  const auto kernel = create(clCreateKernel, build_module(words), "k");
  EXPECT_THAT(run<int>(kernel, {3, {3}}, cl_ulong{length - 3}), ElementsAre(5, 5, 6));
}

}  // namespace
}  // namespace trefoil::test
