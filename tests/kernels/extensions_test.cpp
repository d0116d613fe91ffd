// Atomics of floats, uniform arithmetic, bfloat16, the clock, and OpenCL C 3.1.

#include <algorithm>
#include <array>

#include "kernels/kernel_test.h"

namespace trefoil::test {
namespace {

using Extensions = KernelTest;

class FloatAtomics : public KernelTest, public testing::WithParamInterface<const char*> {
 protected:
  void SetUp() override {
    REQUIRE_FEATURE(std::string("__opencl_c_ext_fp") + GetParam() + "_global_atomic_add");
  }

  // The body sees the type T, its atomic type A, `id`, and eight zeros in `cells`.
  std::vector<float> results_of(const std::string& body, size_t results, size_t items) {
    const std::string bits = GetParam();
    const std::string type = bits == "16" ? "half" : bits == "32" ? "float" : "double";
    const auto program =
        build((bits == "16" ? "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n" : "") +
                  ("typedef " + type + " T; typedef atomic_" + type + " A;\n") +
                  "kernel void k(global float* out, global A* cells) { int id = get_global_id(0);" +
                  body +
                  "} kernel void show(global float* out, global T* cells) {"
                  "  out[get_global_id(0)] = cells[get_global_id(0)]; }",
              version_3);
    const auto memory = upload(std::vector<cl_double>(8));
    std::vector<float> out =
        run<float>(create(clCreateKernel, program, "k"), {results, {items}, {50}}, memory);
    cells = run<float>(create(clCreateKernel, program, "show"), {8, {8}}, memory);
    return out;
  }

  std::vector<float> cells;
};

TEST_P(FloatAtomics, EachWorkItemSeesAnotherSum) {
  std::vector<float> seen = results_of(R"(
      out[id] = atomic_fetch_add(cells, (T)0.5f);
      if (id % 4 == 1) atomic_fetch_sub_explicit(cells + 1, (T)1, memory_order_relaxed);
      atomic_fetch_add(cells + 2 + id % 2, (T)(id % 2 + 1));
      atomic_fetch_max(cells + 4, id % 3 ? (T)NAN : (T)id);
      if (id < 700) atomic_fetch_min(cells + 5 + id % 3, (T)-id);)",
                                       1000, 1000);
  EXPECT_THAT(cells, ElementsAre(500, -250, 500, 1000, 999, -699, -697, -698));
  std::ranges::sort(seen);
  EXPECT_EQ(seen, generate<float>(1000, [](int i) { return i / 2.0; }));
}

TEST_P(FloatAtomics, InLocalAndGenericMemory) {
  const auto out = results_of(R"(
      local A shared[2];
      const int lane = get_local_id(0);
      if (lane < 2) atomic_store(shared + lane, (T)0);
      barrier(CLK_LOCAL_MEM_FENCE);
      atomic_fetch_max(shared + 1, (T)lane);
      atomic_fetch_add(id % 5 ? (A*)shared : (A*)cells, (T)2);
      barrier(CLK_LOCAL_MEM_FENCE);
      out[id] = atomic_load(shared) + atomic_load(shared + 1);
      if (id == 0) atomic_store(cells + 2, atomic_exchange(cells + 1, (T)3) + (T)1);)",
                              100, 100);
  EXPECT_THAT(out, Each(80 + 49));
  EXPECT_THAT(cells, ElementsAre(40, 3, 1, 0, 0, 0, 0, 0));
}

INSTANTIATE_TEST_SUITE_P(Bits, FloatAtomics, testing::Values("16", "32", "64"),
                         [](const auto& each) { return each.param; });

// Added to each other first, the ones would count.
TEST_F(Extensions, EachAtomicSumOfFloatsRounds) {
  const auto kernel = build_kernel(
      "kernel void k(global int* out, global atomic_float* sum) { atomic_fetch_add(sum, 1.f); }",
      version_3);
  const auto sum = upload(std::vector{0x1p24F});
  run<int>(kernel, {1, {256}}, sum);
  EXPECT_THAT(download<float>(sum), ElementsAre(0x1p24F));
}

TEST_F(Extensions, UniformArithmeticSpansTheGroup) {
  REQUIRE_FEATURE("cl_khr_work_group_uniform_arithmetic");
  const auto kernel = build_kernel(R"(
      kernel void k(global long* out) {
        int i = get_local_id(0);
        out += 7 * i;
        out[0] = work_group_reduce_mul(i % 4 ? 1L : -3L);
        out[1] = work_group_scan_exclusive_mul(i % 10 ? 1.f : 2.f);
        out[2] = work_group_scan_inclusive_xor(i);
        out[3] = work_group_scan_exclusive_and(~(1UL << i % 50));
        out[4] = work_group_reduce_or(1u << i % 20);
        out[5] = work_group_scan_exclusive_logical_and(i < 40 ? i + 1 : 0);
        out[6] = work_group_scan_inclusive_logical_xor(2 * i) + 2 * work_group_reduce_logical_or(i == 70);
      })",
                                   version_3);
  EXPECT_EQ(run<cl_long>(kernel, {size_t{7} * 75, {75}, {75}}),
            generate<cl_long>(7 * 75, [](int at) {
              const long i = at / 7;
              const std::array<long, 4> parities{i, 1, i + 1, 0};
              const std::array<long, 7> wanted{-1162261467,        1L << (i + 9) / 10,
                                               parities.at(i % 4), -(1L << std::min(i, 50L)),
                                               (1 << 20) - 1,      i <= 40,
                                               i % 2 + 2};
              return wanted.at(at % 7);
            }));
}

TEST_F(Extensions, CollectivesFollowEachOtherInALoop) {
  REQUIRE_FEATURE("__opencl_c_work_group_collective_functions");
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out, int turns) {
        int i = get_local_linear_id(), sum = 0;
        for (int turn = 0; turn < turns; ++turn) sum += work_group_scan_inclusive_add(turn);
        for (int turn = 0; turn < turns; ++turn) {
          sum += work_group_reduce_max(i + turn) - work_group_broadcast(i, turn, 1);
          sum += work_group_scan_exclusive_add(1) - work_group_broadcast(i + 1, 0, turn);
        }
        out[get_global_linear_id()] = sum;
      })",
                                   version_3);
  EXPECT_EQ(run<int>(kernel, {154, {11, 14}, {11, 7}}, 3),
            generate<int>(154, [](int id) { return 6 * (id % 77) + 3 + 231 - 36 - 36; }));
}

TEST_F(Extensions, Bfloat16RoundsToTheNearestEven) {
  const auto kernel = build_kernel(R"(
      kernel void k(global uint* out, global float* in) {
        const ushort8 narrow = intel_convert_bfloat168_as_ushort8(vload8(0, in));
        vstore8(as_uint8(intel_convert_as_bfloat168_float8(narrow)), 0, out);
        out[8] = as_uint(intel_convert_as_bfloat16_float(intel_convert_bfloat16_as_ushort(in[1])));
      })");
  const auto in = upload<cl_uint>({0x3f808000, 0x3f818000, 0xbf808001, 0x7f7fffff, 0x7f800001,
                                   0xffffffff, 0x80000000, 0x00018000});
  EXPECT_THAT(run<cl_uint>(kernel, {9}, in),
              ElementsAre(0x3f800000, 0x3f820000, 0xbf810000, 0x7f800000, 0x7fc00000, 0xffff0000,
                          0x80000000, 0x00020000, 0x3f820000));
}

TEST_F(Extensions, TheClockGoesOn) {
  REQUIRE_FEATURE("cl_khr_kernel_clock");
  const auto kernel = build_kernel(R"(
      kernel void k(global ulong* out) {
        out += 3 * get_global_id(0);
        const ulong start = out[0] = clock_read_device();
        while (clock_read_sub_group() < start + 1000 * (get_global_id(0) % 3)) {}
        out[1] = as_ulong(clock_read_hilo_work_group());
        out[2] = clock_read_work_group();
      })");
  const auto first = run<cl_ulong>(kernel, {60, {20}});
  const auto second = run<cl_ulong>(kernel, {3});
  for (size_t item = 0; item < 20; ++item) {
    EXPECT_GE(first[3 * item + 1], first[3 * item] + 1000 * (item % 3));
    EXPECT_GE(first[3 * item + 2], first[3 * item + 1]);
    EXPECT_GT(second[0], first[3 * item + 2]);
  }
}

TEST_F(Extensions, AProgramKeepsItsOwnFunctionOfAnExtensionsName) {
  const auto kernel = build_kernel(R"(
      int work_group_reduce_mul(int x) { return 2 * x; }
      kernel void k(global int* out) { int clock_read_device = 4; *out = work_group_reduce_mul(clock_read_device); })");
  EXPECT_THAT(run<int>(kernel, {1}), ElementsAre(8));
}

TEST_F(Extensions, OpenClC31HasItsMacros) {
  REQUIRE_FEATURE("cl_khr_subgroup_shuffle");
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out) {
        *(global int4*)out = (int4)(__OPENCL_C_VERSION__, __OPENCL_VERSION__, CL_VERSION_3_1,
                                    sub_group_shuffle(bit_reverse(__opencl_c_subgroups << 30), 0));
      })",
                                   "-cl-std=CL3.1 -Werror");
  EXPECT_THAT(run<int>(kernel, {4}), ElementsAre(310, 310, 310, 2));
}

}  // namespace
}  // namespace trefoil::test
