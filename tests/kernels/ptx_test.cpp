// Applications write NVIDIA's assembly language when they see its vendor's id.

#include "kernel_test.h"

namespace trefoil::test {
namespace {

class InlinePtx : public KernelTest {
 protected:
  cl_uint result_of(const std::string& code, cl_uint a, cl_uint b = 0, cl_uint c = 0) const {
    const auto kernel =
        build_kernel("kernel void k(global uint* out, uint a, uint b, uint c) { asm(\"" + code +
                     R"(" : "=r"(*out) : "r"(a), "r"(b), "r"(c)); })");
    return run<cl_uint>(kernel, {1}, a, b, c).front();
  }
};

TEST_F(InlinePtx, WorksOnBits) {
  EXPECT_EQ(result_of("bfe.u32 %0, %1, %2, %3;", 0xabcd1234, 12, 8), 0xd1U);
  EXPECT_EQ(result_of("bfe.u32 %0, %1, %2, %3;", 0xabcd1234, 0x118, 200), 0xabU);
  EXPECT_EQ(result_of("bfi.b32 %0, %1, %2, %3, 8;", 0xf12, 0xffffffff, 28), 0x2fffffffU);
  EXPECT_EQ(result_of("prmt.b32 %0, %1, %2, %3;", 0x33221100, 0x77e65544, 0xe715), 0xff771155U);
  EXPECT_EQ(result_of("lop3.b32 %0, %1, %2, %3, 0xca;", 0xf0, 0xcc, 0xaa), 0xcaU);
  EXPECT_EQ(result_of("shf.l.wrap.b32 %0, %1, %2, %3;", 0xa0000000, 1, 36), 0x1aU);
  EXPECT_EQ(result_of("shf.r.clamp.b32 %0, %1, %2, %3;", 5, 7, 36), 7U);
  EXPECT_EQ(result_of("shl.b32 %0, %1, %2;", 1, 32), 0U);
  EXPECT_EQ(result_of("shr.s32 %0, %1, %2;", 0x80000000, 99), 0xffffffffU);
  EXPECT_EQ(result_of("{ .reg .b32 t; not.b32 t, %1; // Flipped;\\n and.b32 %0, t, -2; }", 6), ~7U);
}

TEST_F(InlinePtx, CarriesBetweenInstructionsAndStatements) {
  const auto kernel = build_kernel(R"(
      kernel void k(global ulong* out, ulong a, ulong b) {
        uint low, high;
        asm("mov.b64 { %0, %1 }, %2;" : "=r"(low), "=r"(high) : "l"(a));
        asm volatile("add.cc.u32 %0, %0, 1;" : "+r"(low));
        asm volatile("addc.u32 %0, %0, 0;" : "+r"(high));
        asm("mov.b64 %0, {%1, %2};" : "=l"(out[0]) : "r"(low), "r"(high));
        asm("mad.lo.cc.u64 %0, %2, %3, %3;\n\tmadc.hi.u64 %1, %2, %3, 0;"
            : "=&l"(out[1]), "=l"(out[2]) : "l"(a), "l"(b));
        asm("sub.cc.u64 %0, %2, %3; subc.u64 %1, 9, 0;" : "=l"(out[3]), "=l"(out[4]) : "l"(a), "l"(b));
        asm("mul.wide.s32 %0, %1, -3;" : "=l"(out[5]) : "r"(high));
      })");
  const cl_ulong a = 0x1ffffffff, b = ~0ULL;
  EXPECT_THAT(run<cl_ulong>(kernel, {6}, a, b), ElementsAre(a + 1, -(a + 1), a, a + 1, 8, -6ULL));
}

TEST_F(InlinePtx, HasAtomics) {
  const auto kernel = build_kernel(R"(
      kernel void k(global float* out) {
        float old = 0;
        asm volatile ("atom.global.add.f32 %0, [%1], %2;" : "=f"(old) : "l"(out), "f"(0.5f));
        asm volatile ("red.global.max.s32 [%0], %1;" :: "l"(out + 1), "r"(as_int(old)));
        int seen;
        asm volatile ("atom.cas.b32 %0, [%1], 0, %2;" : "=r"(seen) : "l"(out + 2), "r"(as_int(3.0f)));
      })");
  EXPECT_THAT(run<float>(kernel, {3, {100}}), ElementsAre(50, 49.5, 3));
}

TEST_F(InlinePtx, RefusesWhatItDoesNotKnow) {
  for (const std::string code :
       {"mov.u32 %0, %%laneid", "add.sat.s32 %0, %1, %2", "addc.u32 %0, %1, %2", "add.u32 %0, %1",
        "add.u64 %0, %1, %2", "add.f32 %0, %1, %2", "@p mov.u32 %0, 1", "atom.add.u32 %0, [%1], 1",
        "add.cc.u32 %0, %1, %2; subc.u32 %0, %0, 0", "mov.u32 t, 1", ".", "mov.u32 ,"}) {
    EXPECT_THROW(result_of(code, 1), std::runtime_error) << code;
    EXPECT_THAT(errors().back(), HasSubstr("cannot translate")) << code;
  }
}

TEST_F(InlinePtx, LeavesTheNameToAProgramThatDeclaresIt) {
  const auto kernel =
      build_kernel("kernel void k(global int* out) { int asm; asm = 2; *out = asm; }");
  EXPECT_THAT(run<int>(kernel, {1}), ElementsAre(2));
}

}  // namespace
}  // namespace trefoil::test
