// An access that stays within its object works, whatever the object's type.

#include <array>
#include <cstdint>
#include <string>

#include "kernels/kernel_test.h"

namespace trefoil::test {
namespace {

using Bytes = KernelTest;

TEST_F(Bytes, AStoreToPartOfAVectorLeavesTheRest) {
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out, int a, int b) {
        local int4 shared;
        int4 own = 0;
        ((local int*)&shared)[3] = ((int*)&own)[3] = a;
        *(local int2*)&shared = *(int2*)&own = (int2)(b);
        ((uchar*)&own)[5] = 1;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[0] = shared.w;
        vstore4(own, 0, out + 1);
      })");
  EXPECT_THAT(run<int>(kernel, {5}, 77, 5), ElementsAre(77, 5, 261, 0, 77));
}

TEST_F(Bytes, AnIndexMayLeaveItsRowOrItsMember) {
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out, int minus_one, int three) {
        global int (*rows)[2] = (global int (*)[2])out;
        rows[1][minus_one] = 9;
        struct { int first[2], second, third; } own = {{1, 2}, 3, 4};
        own.first[three] = 40;
        out[0] = own.third + own.first[three - 1];
        int grid[3][2] = {{1, 2}, {3, 4}, {5, three}};
        for (int i = 0; i < three + 3; ++i) out[2] += grid[0][i];
      })");
  EXPECT_THAT(run<int>(kernel, {3}, -1, 3), ElementsAre(43, 9, 18));
}

TEST_F(Bytes, ACopyKeepsWhatLiesInPadding) {
  const auto kernel = build_kernel(R"(
      typedef struct { char tag; long value; } Padded;
      long second_word(Padded copy) { return ((int*)&copy)[1]; }
      kernel void k(global long* out, int n) {
        Padded own;
        ((int*)&own)[1] = n;
        own.tag = 1;
        Padded other = own;
        out[0] = second_word(other);
      })");
  EXPECT_THAT(run<int64_t>(kernel, {1}, 1234), ElementsAre(1234));
}

TEST_F(Bytes, APackedStructIsNoMoreAlignedThanItSays) {
  const auto kernel = build_kernel(R"(
      typedef struct __attribute__((packed)) { char odd; ulong8 wide; } S;
      static S copy_of(S* from) { return *from; }
      kernel void k(global ulong* out, global S* all, int one, int size) {
        S mine[2];
        mine[one].wide = get_global_id(0) * 0x0101010101010101;
        all[get_global_id(0)] = copy_of((S*)((char*)mine + one * size));
        out[get_global_id(0)] = all[get_global_id(0)].wide.s5;
      })");
  EXPECT_EQ(run<uint64_t>(kernel, {40, {40}}, upload(std::vector<char>(size_t{40} * 65)), 1, 65),
            generate<uint64_t>(40, [](uint64_t i) { return i * 0x0101010101010101; }));
}

TEST_F(Bytes, AWordMayStartAtAnyByteOfPrivateMemory) {
  const auto kernel = build_kernel(R"(
      kernel void k(global uint* out, int n) {
        uchar bytes[16];
        for (int i = 0; i < n; ++i) bytes[i] = i;
        out[get_global_id(0)] = *(uint*)(bytes + get_global_id(0));
      })");
  EXPECT_EQ(run<uint32_t>(kernel, {8, {8}}, 16),
            generate<uint32_t>(8, [](uint32_t i) { return 0x03020100 + i * 0x01010101; }));
}

TEST_F(Bytes, APointerMayGoThroughAnIntegerToAnotherObject) {
  const auto kernel = build_kernel(R"(
      kernel void k(global long* out) {
        int first = 1, second = 2;
        out[2] = (size_t)&second - (size_t)&first;
        *(int*)((size_t)&first + ((volatile global long*)out)[2]) = 7;
        out[0] = first;
        out[1] = second;
        out[2] = 0;
      })");
  EXPECT_THAT(run<int64_t>(kernel, {3}), ElementsAre(1, 7, 0));
}

TEST_F(Bytes, ReadOnlyTablesHaveTheirValuesAndTakeNoPrivateMemory) {
  std::string values;
  for (int i = 0; i < 600; ++i) values += std::to_string(i * 7) + ",";
  const auto kernel = build_kernel("#define VALUES " + values + R"(
      typedef struct { int values[300]; } Argument;
      int pick(const int* table, int i) { return table[i]; }
      kernel void k(global int* out, Argument argument) {
        const int full[] = {VALUES};
        int sparse[2000] = {[3] = 5, [1999] = 6};
        const short small[] = {1, 2, 3, 4, 5};
        int i = get_global_id(0);
        out[i] = pick(full, 599 - i) + sparse[i] + sparse[1999 - i] + small[i] + argument.values[i];
      })");
  EXPECT_THAT(run<int>(kernel, {4, {4}}, std::array<int, 300>{10, 20, 30, 40}),
              ElementsAre(4193 + 6 + 1 + 10, 4186 + 2 + 20, 4179 + 3 + 30, 4172 + 5 + 4 + 40));
  cl_ulong bytes = 0;
  ASSERT_OK(clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_PRIVATE_MEM_SIZE, sizeof bytes,
                                     &bytes, nullptr));
  EXPECT_EQ(bytes, 0U);
}

TEST_F(Bytes, ATableThatIsWrittenIsEachWorkItemsOwn) {
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out) {
        int i = get_global_id(0), table[500] = {1, 2, 3, 4, 5, 6, 7, 8};
        int before = table[i];
        table[1] = 20;
        out[i] = 100 * before + table[i];
      })");
  EXPECT_THAT(run<int>(kernel, {3, {3}}), ElementsAre(101, 220, 303));
}

TEST_F(Bytes, APackedStructIsPassedFromAnyAddress) {
  const auto kernel = build_kernel(R"(
      typedef struct __attribute__((packed)) { uint word; } S;
      uint word_of(S copy) { return copy.word; }
      kernel void k(global uint* out, int one) {
        uchar first[8] = {0, 1, 2, 3, 4, 5}, second[8] = {0};
        out[0] = word_of(*(S*)((one ? first : second) + one));
      })");
  EXPECT_THAT(run<uint32_t>(kernel, {1}, 1), ElementsAre(0x04030201));
}

TEST_F(Bytes, AnIntegerMayLeadFromOneBufferIntoAnother) {
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out, volatile global long* other) {
        *other = (ulong)out - (ulong)other;
        for (int i = 0; i < 3; ++i) {
          out[i] = 1;
          ((global int*)((ulong)other + *other))[i] = 10 * i;
          out[i] += 1;
        }
      })");
  EXPECT_THAT(run<int>(kernel, {3, {1}}, upload(std::vector<cl_long>(1))), ElementsAre(1, 11, 21));
}

TEST_F(Bytes, TheDistanceToAStoredPointerIsNoPointer) {
  const auto kernel = build_kernel(R"(
      typedef struct { char* at; } Cursor;
      kernel void k(global int* out, int zero, int two) {
        char text[32];
        Cursor cursor = {text};
        if (zero) *cursor.at++ = 1;
        const size_t length = cursor.at - text;
        out[0] = length == 0;

        char* marks[3] = {text, text + 10, text + 20};
        out[1] = text + 15 - marks[two] < text + 15 - marks[zero];

        local char line[64];
        local char* ends[3] = {line + 58, line + 59, line + 60};
        for (local char* at = line + 56; ends[two] - at != 0 && out[2] < 20; ++at) ++out[2];

        ((global char*)(out + 3))[text + 10 + zero - marks[two - 1]] = 7;
      })");
  EXPECT_THAT(run<int>(kernel, {4}, 0, 2), ElementsAre(1, 1, 4, 7));
}

TEST_F(Bytes, LocalMemoryIsReadInOtherSizesThanItWasWritten) {
  const auto kernel = build_kernel(R"(
      kernel void k(global ulong* out) {
        local ulong all[2];
        int i = get_local_id(0);
        ((local uchar*)all)[i] = i;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i == 0) out[0] = all[1];
        if (i == 1) out[1] = ((local ushort*)all)[i];
      })");
  EXPECT_THAT(run<uint64_t>(kernel, {2, {16}, {16}}), ElementsAre(0x0f0e0d0c0b0a0908, 0x0302));
}

}  // namespace
}  // namespace trefoil::test
