// Memory that C lets a kernel reach in several ways, which NIR's passes do not expect.

#include "kernels/kernel_test.h"

namespace trefoil::test {
namespace {

using Aliasing = KernelTest;

TEST_F(Aliasing, PrivateArraysLargeAndPunned) {
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out) {
        int i = get_global_id(0), big[3000] = {7};
        union { uint words[2]; uchar bytes[8]; } pun = {{0x04030201, 0x08070605}};
        big[i * 300 + 1] = i;
        out[i] = big[0] + big[301] * 10 + pun.bytes[i] * 100;
      })");
  EXPECT_EQ(run<int>(kernel, {8, {8}}),
            generate<int>(8, [](int i) { return 7 + (i == 1) * 10 + (i + 1) * 100; }));
}

TEST_F(Aliasing, CopiesAndAtomicsSeeAStoreThatIsThenOverwritten) {
  const auto kernel = build_kernel(R"(
      typedef struct { char tag; int value; } Padded;
      kernel void k(global int* out, global Padded* copies, int n) {
        Padded p;
        p.tag = 1; p.value = n; copies[0] = p;
        p.value = 9; copies[1] = p;
        local int count;
        count = n; int seen = atomic_inc(&count); count = 0;
        out[0] = copies[0].value; out[1] = copies[1].value; out[2] = seen;
      })");
  EXPECT_THAT(run<int>(kernel, {3}, make_buffer(16), 4), ElementsAre(4, 9, 4));
}

TEST_F(Aliasing, ACopyReachesPastTheElementThatItStartsAt) {
  const auto kernel = build_kernel(R"(
      typedef struct { int a, b, c, d; } Four;
      kernel void k(global int* out, global const Four* in, int n) {
        int own[4];
        own[1] = n;
        *(Four*)own = *in;
        *out = own[1];
      })");
  EXPECT_THAT(run<int>(kernel, {1}, upload<int>({5, 6, 7, 8}), 4), ElementsAre(6));
}

TEST_F(Aliasing, ACopyKeepsItsValueWhenItsSourceChanges) {
  const auto kernel = build_kernel(R"(
      typedef struct { int first, rest[2]; } Triple;
      kernel void k(global Triple* out, global Triple* pair, int one) {
        Triple swapped = pair[0]; pair[0] = pair[1]; pair[1] = swapped;
        Triple later = pair[one], earlier = later;
        later.rest[one] = 9;
        out->first = pair[one - 1].first;
        out->rest[0] = earlier.rest[one]; out->rest[1] = later.rest[1];
      })");
  EXPECT_THAT(run<int>(kernel, {3}, upload<int>({1, 2, 3, 4, 5, 6}), 1), ElementsAre(4, 3, 9));
}

TEST_F(Aliasing, NeighbouringAccessesStayOnTheirSidesOfABarrier) {
  const auto expected =
      generate<cl_uint>(256, [](unsigned i) { return i + (i < 255 ? (i + 1) * (i + 1) : 0); });
  std::vector flags{"-DFLAG=CLK_GLOBAL_MEM_FENCE"};
  // Programs often give the wrong flag, which only a GPU has a reason to mind.
  if (device_info<cl_device_type>(CL_DEVICE_TYPE) == CL_DEVICE_TYPE_CPU) {
    flags.push_back("-DFLAG=CLK_LOCAL_MEM_FENCE");
  }
  for (const char* flag : flags) {
    const auto kernel = build_kernel(R"(
        kernel void k(global uint* out, global uint* shared) {
          global uint* own = shared + get_global_id(0);
          const uint first = own[0];
          own[0] = first * first;
          barrier(FLAG);
          out[get_global_id(0)] = first + own[1];
        })",
                                     flag);
    const auto shared = upload(generate<cl_uint>(257, [](unsigned i) { return i % 256; }));
    EXPECT_EQ(run<cl_uint>(kernel, {256, {256}, {256}}, shared), expected) << flag;
  }
}

TEST_F(Aliasing, AMoveMayOverlapItsSource) {
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out, int first) {
        for (int i = 0; i < 4; ++i) out[i] = first + i;
        __builtin_memmove(out + 1, out, 3 * sizeof(int));
      })");
  EXPECT_THAT(run<int>(kernel, {4}, 4), ElementsAre(4, 4, 5, 6));
}

TEST_F(Aliasing, APointerWalksEveryRowOfAnArray) {
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out, int last) {
        int filled[2][2], changed[2][2];
        int* p = &filled[0][0];
        for (int i = 0; i < 4; ++i) p[i] = last + i;
        changed[1][1] = 1;
        p = changed[0];
        p[last] = 9;
        out[0] = filled[0][1]; out[1] = filled[1][1]; out[2] = changed[1][1];
      })");
  EXPECT_THAT(run<int>(kernel, {3}, 3), ElementsAre(4, 6, 9));
}

TEST_F(Aliasing, AChosenPointerSeesAStoreToItsVariable) {
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out, int first) {
        int a = 1, b = 2;
        int* p = first ? &a : &b;
        out[0] = *p; a = 5; out[1] = *p;
        *p = 7; a = 6; *p = 7; out[2] = a;
      })");
  EXPECT_THAT(run<int>(kernel, {3}, 1), ElementsAre(1, 5, 7));
}

TEST_F(Aliasing, AVectorIsReachedInElementsOfAnotherSize) {
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out, int n) {
        int8 eight = n; long16 sixteen = n + 1; int3 three = n + 2;
        out[0] = *(char*)&eight; out[1] = *(char*)&sixteen; out[2] = *(short*)&three;
        char16 bytes = 1;
        *(int3*)&bytes = three;
        out[3] = bytes.s8;
      })");
  EXPECT_THAT(run<int>(kernel, {4}, 3), ElementsAre(3, 4, 5, 5));
}

TEST_F(Aliasing, PartOfACopiedVectorIsOverwritten) {
  const auto kernel = build_kernel(R"(
      typedef struct { int4 v; } Wrapped;
      kernel void k(global int4* out, constant Wrapped* in, int one) {
        Wrapped own = *in;
        *(int*)&own.v = 9;
        out[0] = own.v;
        out[1] = ((int*)&own)[one];
      })");
  EXPECT_THAT(run<int>(kernel, {8}, upload<int>({1, 2, 3, 4}), 1),
              ElementsAre(9, 2, 3, 4, 2, 2, 2, 2));
}

TEST_F(Aliasing, AUnionIsPassedWithThePaddingOfItsMembers) {
  const auto kernel = build_kernel(R"(
      typedef union { struct { char tag; int value; } padded; char bytes[8]; } Either;
      typedef struct { Either inner[1]; } Outer;
      int byte_of(Outer outer, int i) { return outer.inner[0].bytes[i]; }
      kernel void k(global int* out, Either either) {
        Outer outer = {{either}};
        out[0] = either.bytes[1]; out[1] = byte_of(outer, 2);
      })");
  EXPECT_THAT(run<int>(kernel, {2}, cl_char8{{1, 2, 3, 4, 5, 6, 7, 8}}), ElementsAre(2, 3));
}

TEST_F(Aliasing, AStructIsCopiedFromAnOffsetToAMember) {
  const auto kernel = build_kernel(R"(
      typedef struct { int x, y; } Point;
      kernel void k(global Point* out, int two) {
        struct { Point a, b, c; } corners = {{1, 2}, {3, 4}, {5, 6}};
        out[0] = (&corners.a)[two];
        (&corners.a)[two - 1] = out[0];
        out[1] = corners.b;
      })");
  EXPECT_THAT(run<int>(kernel, {4}, 2), ElementsAre(5, 6, 5, 6));
}

TEST_F(Aliasing, ACastOfAVariableReachesPastItsFirstVectorOrMember) {
  const auto kernel = build_kernel(R"(
      constant int2 table[] = {(int2)(1, 2), (int2)(3, 4)};
      kernel void k(global int* out, int two) {
        local int2 tile[2];
        local struct { int pair[2], last; } record;
        tile[1] = 5; ((local int*)tile)[3] = 6;
        record.last = 7; ((local int*)&record)[two] = 8;
        out[0] = ((constant int*)table)[3]; out[1] = tile[1].y; out[2] = record.last;
      })");
  EXPECT_THAT(run<int>(kernel, {3}, 2), ElementsAre(4, 6, 8));
}

}  // namespace
}  // namespace trefoil::test
