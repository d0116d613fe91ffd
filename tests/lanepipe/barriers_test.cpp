// What a work-item keeps across a barrier, and barriers under conditions.

#include <string>

#include "kernels/kernel_test.h"

namespace trefoil::test {
namespace {

class Barriers : public KernelTest {
 protected:
  // What each work-item's `seen` is after a barrier, less what it was before.
  std::vector<int> drift_of(const std::string& statements) const {
    const auto kernel = build_kernel(R"(
        kernel void k(global int* out, volatile global int* before, global int* words) {
          local atomic_int n;
          const int i = get_global_id(0);
          if (i == 0) atomic_init(&n, 0);
          barrier(CLK_LOCAL_MEM_FENCE);
          int seen; )" + statements + R"(
          before[i] = seen;
          barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
          out[i] = seen - before[i];
        })",
                                     version_3);
    return run<int>(kernel, {256, {256}, {256}}, upload(std::vector<int>(256)),
                    upload(std::vector<int>(2)));
  }
};

TEST_F(Barriers, KeepWhatALocalAtomicLoadGave) {
  EXPECT_THAT(drift_of("atomic_fetch_add(&n, 1); seen = atomic_load(&n);"), Each(0));
}

TEST_F(Barriers, KeepWhatIsMadeFromAVolatileLocalLoad) {
  EXPECT_THAT(drift_of(R"(seen = *(volatile local int*)&n * 3 + i;
                          atomic_store_explicit(&n, i, memory_order_relaxed);)"),
              Each(0));
}

TEST_F(Barriers, KeepWhatWasReadUnderALock) {
  EXPECT_THAT(drift_of(R"(while (atomic_xchg(words, 1)) {}
                          mem_fence(CLK_GLOBAL_MEM_FENCE);
                          seen = words[1]++;
                          mem_fence(CLK_GLOBAL_MEM_FENCE);
                          atomic_xchg(words, 0);)"),
              Each(0));
}

TEST_F(Barriers, KeepWhatACalledFunctionChangesLater) {
  const auto kernel = build_kernel(R"(
      #define TEN(s) s s s s s s s s s s
      __attribute__((noinline)) void count(local int* n, int i) {
        if (i < 0) { TEN(TEN(i = i * (i | 1) + 2;)) }
        atomic_add(n, i < 0 ? i : 1);
      }
      kernel void k(global int* out, volatile global int* before) {
        local int n;
        const int i = get_global_id(0);
        if (i == 0) n = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        const int seen = before[i] = *(volatile local int*)&n;
        count(&n, i);
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        count(&n, i);
        out[i] = seen - before[i];
      })");
  EXPECT_THAT(run<int>(kernel, {256, {256}, {256}}, upload(std::vector<int>(256))), Each(0));
}

// A dispatch loop on a state that each work-item loads for itself, in flat guarded pieces.
TEST_F(Barriers, MayStandUnderFlagsThatAreNotKnownToBeAlike) {
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out, global int* script) {
        local int ring[60];
        const int place = get_local_id(0), size = get_local_size(0);
        int value = place, next = 0, fetched, distance;
        global int* target;
        for (;;) {
          const int step = script[next++ * 60 + place];
          const bool turns = step == 1, ends = step == 0;
          if (turns) { ring[place] = value; distance = next; }
          if (turns) barrier(CLK_LOCAL_MEM_FENCE);
          if (turns) fetched = ring[(place + distance) % size];
          if (step == 2) { value += 1000; continue; }
          if (ends) target = out + get_global_id(0);
          if (turns) barrier(CLK_LOCAL_MEM_FENCE);
          if (turns) value = fetched;
          if (ends) break;
        }
        *target = value;
      })");
  const auto script = upload(generate<int>(300, [](int i) { return "12120"[i / 60] - '0'; }));
  for (const int size : {1, 12, 60}) {
    EXPECT_EQ(run<int>(kernel, {120, {120}, {size_t(size)}}, script),
              generate<int>(120, [=](int i) { return (i + 4) % size + 2000; }));
  }
}

TEST_F(Barriers, KeepAValueThatOnlySomeWaysDefine) {
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out, global int* in, int early, int late) {
        int index, scale;
        if (early) { index = min((int)get_global_id(0) + 3, 99); scale = in[index]; }
        barrier(CLK_GLOBAL_MEM_FENCE);
        out[get_global_id(0)] = late ? in[index] + scale : -1;
      })");
  const auto in = upload(generate<int>(100, [](int i) { return i; }));
  EXPECT_THAT(run<int>(kernel, {128, {128}, {64}}, in, 0, 0), Each(-1));
  EXPECT_EQ(run<int>(kernel, {128, {128}, {64}}, in, 1, 1),
            generate<int>(128, [](int i) { return 2 * (i < 96 ? i + 3 : 99); }));
}

}  // namespace
}  // namespace trefoil::test
