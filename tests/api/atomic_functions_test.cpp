// Clang's own atomic functions, which are no part of OpenCL C.

#include "programs.h"

namespace trefoil::test {
namespace {

class AtomicFunctions : public ProgramTest {
 protected:
  // 256 work-items in groups of 64 run `body` on zeros at `p`, and on a `local` array `tile`.
  template <typename T>
  std::vector<T> run(const std::string& type, const std::string& body, size_t count,
                     const char* options = "") const {
    const Owned program = build("typedef " + type + R"( T;
      kernel void k(global T* p) {
        local T tile[4];
        const int i = get_global_id(0);
        )" + body + "}",
                                options);
    EXPECT_EQ(build_log(program), "");
    const Owned kernel = create(clCreateKernel, program, "k");
    const Owned out = upload(std::vector<T>(count));
    set_arguments(kernel, out);
    launch(kernel, {256}, {64});
    return download<T>(out);
  }

  template <typename T>
  void expect_every_operation(const std::string& type) const {
    EXPECT_THAT(run<T>(type, R"(
      __atomic_fetch_add(p, i < 100, __ATOMIC_RELAXED);
      __atomic_sub_fetch(p + 1, i < 50, i % 6);
      __atomic_fetch_or(p + 2, 1 << i % 5, __ATOMIC_RELEASE);
      __sync_fetch_and_xor(p + 3, i < 3 ? 1 << i : 9);
      __atomic_fetch_min(p + 4, 20 - i / 2, __ATOMIC_ACQ_REL);
      __atomic_fetch_max(p + 5, i / 2 - 20, __ATOMIC_SEQ_CST);
      if (i != 0) __atomic_fetch_nand(p + 6, -1, __ATOMIC_RELAXED);
      T seen = __atomic_load_n(p + 7, __ATOMIC_ACQUIRE);
      if (i < 40) while (!__atomic_compare_exchange_n(p + 7, &seen, seen + 3, true, 5, 2)) {}
      if (__sync_bool_compare_and_swap(p + 8, 0, -4)) __sync_add_and_fetch(p + 9, 1);
      if (__atomic_exchange_n(p + 10, 6, __ATOMIC_ACQUIRE) == 0) __atomic_store_n(p + 11, 11, 3);
      __atomic_thread_fence(__ATOMIC_SEQ_CST);
      __atomic_signal_fence(__ATOMIC_SEQ_CST);
      __sync_synchronize();)",
                       12),
                ElementsAre(100, -50, 31, 14, -107, 107, -1, 120, -4, 1, 6, 11))
        << type;
  }
};

TEST_F(AtomicFunctions, WorkOnIntegersOfEachSize) {
  if (on_lavapipe()) GTEST_SKIP() << "Debian 12's lavapipe loses work-items at a fence in a loop";
  expect_every_operation<int8_t>("char");
  expect_every_operation<int16_t>("short");
  expect_every_operation<int32_t>("int");
  if (supports("cl_khr_int64_extended_atomics")) expect_every_operation<int64_t>("long");
}

TEST_F(AtomicFunctions, WorkOnFloats) {
  EXPECT_THAT(run<float>("float", R"(
    __atomic_fetch_add(p, 0.5f, __ATOMIC_RELAXED);
    __atomic_fetch_sub(p + 1, 2.0f, __ATOMIC_RELAXED);
    T value = 1.5f, old, *anywhere = p;
    __atomic_exchange(anywhere + 2, &value, &old, __ATOMIC_RELAXED);
    __atomic_load(p + 2, &old, __ATOMIC_RELAXED);
    __atomic_store(anywhere + 3, &old, __ATOMIC_RELAXED);)",
                         4, "-cl-std=CL3.0"),
              ElementsAre(128, -512, 1.5, 1.5));
}

TEST_F(AtomicFunctions, WorkOnLocalAndPrivateMemory) {
  const std::string body = R"(
    T own = 1, expected = 3;
    __atomic_fetch_add(&own, 2, __ATOMIC_RELAXED);
    __atomic_compare_exchange_n(&own, &expected, 5, false, 0, 0);
    tile[i % 4] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    __atomic_fetch_add(tile + i % 4, __atomic_load_n(&own, 0) + i % 4, __ATOMIC_RELAXED);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i < 4) p[i] = tile[i];)";
  EXPECT_THAT(run<int32_t>("int", body, 4), ElementsAre(80, 96, 112, 128));
  // On Debian 12's lavapipe, each width of access has a local memory of its own.
  if (on_lavapipe()) return;
  EXPECT_THAT(run<int16_t>("short", body, 4), ElementsAre(80, 96, 112, 128));
}

TEST_F(AtomicFunctions, WorkOnAtomicTypesThroughGenericPointers) {
  EXPECT_THAT(run<int>("int", R"(
    atomic_int* counters = (atomic_int*)p;
    __c11_atomic_fetch_add(counters, 2, __ATOMIC_SEQ_CST);
    __opencl_atomic_fetch_max(counters + 1, i, memory_order_relaxed, memory_scope_device);
    int zero = 0;
    if (__c11_atomic_compare_exchange_strong(counters + 2, &zero, 9, 5, 5)) {
      __opencl_atomic_fetch_add(counters + 3, 1, memory_order_acq_rel, memory_scope_work_group);
    }
    if (!__atomic_test_and_set(p + 4, __ATOMIC_ACQUIRE)) __c11_atomic_fetch_add(counters + 5, 1, 0);)",
                       6, "-cl-std=CL3.0"),
              ElementsAre(512, 255, 9, 1, 1, 1));
}

TEST_F(AtomicFunctions, OnAnObjectOfAnotherSizeFailTheBuild) {
  const Owned program = make_program(R"(typedef struct { int v[3]; } S;
    kernel void k(global S* p) { S s; __atomic_load(p, &s, 0); p[1] = s; })");
  EXPECT_EQ(build_code(program), CL_BUILD_PROGRAM_FAILURE);
  EXPECT_THAT(build_log(program), HasSubstr("not of 1, 2, 4 or 8 bytes"));
}

}  // namespace
}  // namespace trefoil::test
