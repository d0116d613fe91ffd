// How kernels reach memory and their arguments, where a GPU's passes rewrite it.

#include <algorithm>
#include <climits>
#include <numeric>

#include "kernels/kernel_test.h"

namespace trefoil::test {
namespace {

using KernelAccesses = KernelTest;

TEST_F(KernelAccesses, LoopsOfEveryLengthTakeEachTurnOnceAndInOrder) {
  const auto kernel = build_kernel(R"(
      kernel void k(global uint* out, global const uint* in, int first) {
        int turns = get_global_id(0), end = first + turns;
        uint below = 0, through = 0, strided = 0;
        for (int i = first; i < end; ++i) below = below * 3 + in[i - first];
        for (int i = first; i <= end - 1; ++i) through = through * 3 + in[i - first];
        for (uint i = 0; i < turns * 2; i += 2) strided = strided * 3 + in[i / 2];
        vstore3((uint3)(below, through, strided), turns, out);
      })");
  constexpr int most = 16;
  const auto values = generate<cl_uint>(most, [](int i) { return i * i + 1; });
  const auto in = upload(values);
  const auto expected = generate<cl_uint>(3 * most, [&](int at) {
    return std::accumulate(values.begin(), values.begin() + at / 3, 0U,
                           [](cl_uint sum, cl_uint value) { return sum * 3 + value; });
  });
  for (const int first : {0, -5, INT_MIN + 1, INT_MAX - most}) {
    EXPECT_EQ(run<cl_uint>(kernel, {expected.size(), {most}}, in, first), expected) << first;
  }
}

TEST_F(KernelAccesses, ALoopSeesItsOwnStoreToItsLimit) {
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out, global int* limit) {
        for (int i = 0; i < *limit; ++i) { out[i] = 1; limit[i / 99] -= 1; }
      })");
  EXPECT_THAT(run<int>(kernel, {6}, upload(std::vector{6})), ElementsAre(1, 1, 1, 0, 0, 0));
}

TEST_F(KernelAccesses, NeighbouringIndicesMayWrap) {
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out, global const int* in, uint last, uchar small) {
        out[0] = in[last + 1]; out[1] = in[last + 3]; out[2] = in[(int)last + 2];
        out[3] = in[small]; out[4] = in[(uchar)(small + 2)];
      })");
  const auto in = upload(generate<int>(256, [](int i) { return i + 100; }));
  EXPECT_THAT(run<int>(kernel, {5}, in, UINT_MAX, cl_uchar{255}),
              ElementsAre(100, 102, 101, 355, 101));
}

TEST_F(KernelAccesses, NarrowExtremesKeepTheirSignedness) {
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out, global const uchar* in) {
        uchar large = max(max(in[0], in[1]), in[2]);
        char negative = min(min((char)in[0], (char)in[1]), (char)in[2]);
        out[0] = large; out[1] = negative;
        out[2] = max((char)large, (char)in[0]); out[3] = min((uchar)negative, in[1]);
      })");
  EXPECT_THAT(run<int>(kernel, {4}, upload<cl_uchar>({5, 200, 130})),
              ElementsAre(200, -126, 5, 130));
}

TEST_F(KernelAccesses, LongVectorsAreReadAsOtherTypes) {
  const auto kernel = build_kernel(R"(
      kernel void k(global long2* out, global const short8* shorts, global const uchar* bytes) {
        out[0] = as_long2(shorts[0] + (short)1);
        out[1] = as_long2(vload16(0, bytes + 1));
      })");
  const auto shorts = upload<cl_short>({0, 1, 2, 3, 4, 5, 6, 7});
  const auto bytes = upload(generate<cl_uchar>(17, [](int i) { return i; }));
  EXPECT_THAT(run<cl_long>(kernel, {4}, shorts, bytes),
              ElementsAre(0x4000300020001, 0x8000700060005, 0x807060504030201, 0x100f0e0d0c0b0a09));
}

TEST_F(KernelAccesses, NarrowVectorsLeaveTheirNeighboursAlone) {
  const auto kernel = build_kernel(R"(
      kernel void k(global uchar8* out, global const uchar8* in) {
        out[0] = 9;
        out[1] = in[0].s76543210;
        vstore3(in[0].s123, 0, (global uchar*)out + 4);
      })");
  const auto in = upload(generate<cl_uchar>(8, [](int i) { return i; }));
  EXPECT_THAT(run<cl_ulong>(kernel, {2}, in), ElementsAre(0x0903020109090909, 0x0001020304050607));
}

TEST_F(KernelAccesses, BytesAreSwappedAndPacked) {
  const auto kernel = build_kernel(R"(
      kernel void k(global uchar4* out, global const uchar2* pair, global const int4* wide) {
        ((global uchar2*)out)[0] = pair[0].yx;
        ((global ushort*)out)[1] = rotate(((global const ushort*)pair)[1], (ushort)8);
        out[1] = convert_uchar4(wide[0]);
      })");
  EXPECT_THAT(run<cl_uchar>(kernel, {8}, upload<cl_uchar>({1, 200, 3, 201}),
                            upload<int>({-1, 47, -128, 5})),
              ElementsAre(200, 1, 201, 3, 255, 47, 128, 5));
}

TEST_F(KernelAccesses, ShortsAreRotatedHoweverThatIsWritten) {
  const auto kernel = build_kernel(R"(
      kernel void k(global ushort* out, global const ushort* in) {
        out[0] = in[0] << 8 | in[0] >> 8;
        out[1] = in[1] % 256 * 256 + in[1] / 256;
        out[2] = as_ushort(as_uchar2(in[2]).yx);
        out[3] = rotate(in[3], (ushort)4);
        out[4] = as_uint(as_uchar4((uint)in[4]).wzyx) >> 16;
      })");
  EXPECT_THAT(run<cl_ushort>(kernel, {5}, upload(std::vector<cl_ushort>(5, 0x8192))),
              ElementsAre(0x9281, 0x9281, 0x9281, 0x1928, 0x9281));
}

TEST_F(KernelAccesses, HighProductsOfShortVectors) {
  const auto kernel = build_kernel(R"(
      kernel void k(global short2* out, short2 a, short2 b) { *out = mul_hi(a, b); })");
  EXPECT_THAT(run<cl_short>(kernel, {2}, cl_short2{{32767, -32768}}, cl_short2{{32767, 6}}),
              ElementsAre(16383, -3));
}

TEST_F(KernelAccesses, ArgumentsOfAnySizeAndNumberArrive) {
  const auto kernel = build_kernel(R"(
      kernel void k(global long* out, char a, short b, long16 c, long8 d, char e) {
        vstore16(c, 0, out); vstore8(d, 2, out);
        out[24] = a; out[25] = b; out[26] = e;
      })");
  cl_long16 c;
  cl_long8 d;
  std::iota(std::begin(c.s), std::end(c.s), -9);
  std::iota(std::begin(d.s), std::end(d.s), 7);
  EXPECT_EQ(run<cl_long>(kernel, {27}, cl_char{15}, cl_short{16}, c, d, cl_char{17}),
            generate<cl_long>(27, [](int i) { return i - 9; }));
}

TEST_F(KernelAccesses, ALocalArgumentMayGrowBetweenLaunches) {
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out, local int* shared, int count) {
        for (int i = get_local_id(0); i < count; i += 8) shared[i] = i;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(0)] = shared[count - 1 - get_local_id(0)] + get_local_id(0);
      })");
  for (const int count : {8, 4000, 300}) {
    EXPECT_THAT(run<int>(kernel, {64, {64}, {8}}, LocalBytes{count * sizeof(int)}, count),
                Each(count - 1));
  }
}

}  // namespace
}  // namespace trefoil::test
