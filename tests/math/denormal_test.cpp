// -cl-denorms-are-zero, on devices that otherwise keep denormals.

#include <limits>

#include "support/fixture.h"
#include "util/concat.h"

namespace trefoil::test {
namespace {

constexpr const char* flush = "-cl-denorms-are-zero";

class Denormals : public DeviceTest {
 protected:
  void SetUp() override {
    if ((device_info<cl_device_fp_config>(CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_DENORM) == 0) {
      GTEST_SKIP() << "the device may always flush";
    }
#ifndef __x86_64__
    if (device_info<std::string>(CL_DEVICE_NAME).starts_with("llvmpipe")) {
      GTEST_SKIP() << "llvmpipe flushes only on x86";
    }
#endif
  }

  // `one` is 1, which the compiler does not know.
  static std::string source_of(const char* expression, const char* before = "") {
    return concat("kernel void k(global float* values) {\n",
                  "  float one = values[get_global_id(0)], small = 0x1p-100f;\n", before,
                  "  values[get_global_id(0)] = ", expression, ";\n}");
  }

  // An odd number, and enough for several threads.
  static constexpr size_t count = 100003;

  std::vector<float> run(cl_program program, size_t items = count) const {
    const auto kernel = create(clCreateKernel, program, "k");
    const auto values = upload(std::vector<float>(items, 1));
    set_arguments(kernel, values);
    launch(kernel, {items});
    return download<float>(values);
  }

  void expect_flushed_only_on_request(const char* expression, const char* before = "") const {
    SCOPED_TRACE(expression);
    const std::string source = source_of(expression, before);
    EXPECT_THAT(run(build(source, flush)), testing::Each(0.0F));
    // The same threads run this one next.
    EXPECT_THAT(run(build(source)), testing::Each(testing::Gt(0.0F)));
  }
};

TEST_F(Denormals, ResultsAndOperandsAreFlushed) {
  expect_flushed_only_on_request("one * small * 0x1p-40f");
  expect_flushed_only_on_request("as_float((int)one) * 0x1p100f");
  expect_flushed_only_on_request("one * small * 0x1p-40f", "barrier(CLK_GLOBAL_MEM_FENCE);");
}

TEST_F(Denormals, ConstantsFoldAsTheyWouldRun) {
  const char* table = "float table[] = {0x1p-40f, 0x1p-140f, 0x1p40f};";
  expect_flushed_only_on_request("small * table[0]", table);
  expect_flushed_only_on_request("table[1] * table[2]", table);
}

TEST_F(Denormals, BuiltInFunctionsFlush) {
  expect_flushed_only_on_request("exp(-100 * one)");
  expect_flushed_only_on_request("ldexp(one, -140)");
  expect_flushed_only_on_request("sqrt(as_float((int)one))");
}

TEST_F(Denormals, CopiesAndHalvesAreKept) {
  const auto kept = [&](const char* expression, const char* before = "") {
    return run(build(source_of(expression, before), flush), 1)[0];
  };
  EXPECT_EQ(kept("as_float((int)one)"), std::numeric_limits<float>::denorm_min());
  EXPECT_EQ(kept("vload_half(0, (half*)&bits)",
                 "ushort bits; vstore_half(one * 0x1p-24f, 0, (half*)&bits);"),
            0x1p-24F);
}

TEST_F(Denormals, TheOptionOfACompileOutlastsTheLinkAndABinary) {
  const auto object = make_program(source_of("one * small * 0x1p-40f"));
  ASSERT_OK(clCompileProgram(object, 0, nullptr, flush, 0, nullptr, nullptr, nullptr, nullptr));
  const auto linked =
      create(clLinkProgram, context, 0, nullptr, "", 1, object.address(), nullptr, nullptr);
  EXPECT_EQ(run(linked, 1)[0], 0);

  const auto size = info<size_t>(clGetProgramInfo, linked, CL_PROGRAM_BINARY_SIZES);
  std::vector<unsigned char> binary(size);
  const unsigned char* bytes = binary.data();
  ASSERT_OK(clGetProgramInfo(linked, CL_PROGRAM_BINARIES, sizeof bytes, &bytes, nullptr));
  const auto loaded = create([&](cl_int* code) {
    return clCreateProgramWithBinary(context, 1, &device, &size, &bytes, nullptr, code);
  });
  ASSERT_OK(clBuildProgram(loaded, 0, nullptr, "", nullptr, nullptr));
  EXPECT_EQ(run(loaded, 1)[0], 0);
}

TEST_F(Denormals, TheOptionOfALinkTakesEffect) {
  const auto object = make_program(source_of("one * small * 0x1p-40f"));
  ASSERT_OK(clCompileProgram(object, 0, nullptr, "", 0, nullptr, nullptr, nullptr, nullptr));
  const auto link = [&](const char* options) {
    return create(clLinkProgram, context, 0, nullptr, options, 1, object.address(), nullptr,
                  nullptr);
  };
  EXPECT_NE(run(link(""), 1)[0], 0);
  EXPECT_EQ(run(link(flush), 1)[0], 0);
}

TEST_F(Denormals, AnIntegerThatSharesAFloatsPlaceIsOnlyCopied) {
  const auto expected = std::vector<cl_uint>(64, 5);
  for (const char* operation : {"+=", "-=", "*=", "/="}) {
    const auto program = build(concat(R"(
        kernel void k(global uint* words, global const int* changes, int count) {
          for (int index = 0; index < count; ++index) {
            union { uint whole; float real; } value = {words[index]};
            const int change = changes[index];
            if (change & 1) value.real )",
                                      operation, R"( (float)(change >> 1);
            words[index] = value.whole;
          }
        })"),
                               flush);
    const auto kernel = create(clCreateKernel, program, "k");
    const auto words = upload(expected);
    const auto changes = upload(std::vector<int>(expected.size(), 6));
    set_arguments(kernel, words, changes, int(expected.size()));
    launch(kernel, {1});
    EXPECT_EQ(download<cl_uint>(words), expected) << operation;
  }
}

TEST_F(Denormals, AreCopiedByALoopThatNeverChoosesItsArithmetic) {
  const auto expected = std::vector<cl_uint>(64, 5);
  for (const char* choice : {"one != 1 ? x * one : x", "count < 0 ? x + one : x"}) {
    const auto program = build(concat(R"(
        kernel void k(global float* to, global const float* from, int count, float one) {
          for (int index = 0; index < abs(count); ++index) {
            const float x = from[index];
            to[index] = )",
                                      choice, ";}}"),
                               flush);
    const auto kernel = create(clCreateKernel, program, "k");
    const auto to = upload(std::vector<cl_uint>(expected.size()));
    const auto from = upload(expected);
    set_arguments(kernel, to, from, int(expected.size()), 1.0F);
    launch(kernel, {1});
    EXPECT_EQ(download<cl_uint>(to), expected) << choice;
  }
}

// A short launch runs on the thread that waits for it.
TEST_F(Denormals, TheApplicationKeepsItsOwn) {
  const auto program = build(source_of("one * small * 0x1p-40f"), flush);
  for (int round = 0; round < 8; ++round) EXPECT_EQ(run(program, 1)[0], 0);
  volatile float tiny = std::numeric_limits<float>::denorm_min();
  EXPECT_GT(tiny * 2, 0);
}

}  // namespace
}  // namespace trefoil::test
