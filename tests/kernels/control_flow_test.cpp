// Jumps that do not nest, and loops whose turns are easy to miscount.

#include <cstdint>
#include <string>

#include "kernels/kernel_test.h"

namespace trefoil::test {
namespace {

using ControlFlow = KernelTest;

TEST_F(ControlFlow, ASwitchMayJumpIntoALoop) {
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out) {
        int count = get_global_id(0) + 1, turns = (count + 7) / 8, sum = 0, next = 1;
        switch (count % 8) {
          case 0: do { sum += next++;
          case 7: sum += next++; case 6: sum += next++; case 5: sum += next++;
          case 4: sum += next++; case 3: sum += next++; case 2: sum += next++;
          case 1: sum += next++; } while (--turns > 0);
        }
        out[get_global_id(0)] = sum;
      })");
  EXPECT_EQ(run<int>(kernel, {40, {40}}),
            generate<int>(40, [](int i) { return (i + 1) * (i + 2) / 2; }));
}

TEST_F(ControlFlow, WorkItemsMeetAtABarrierAfterALoopWithTwoEntries) {
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out) {
        local int all[16];
        int i = get_local_id(0), sum = 0;
        for (int round = 0; round < 2; ++round) {
          int left = i;
          if (i & 1) goto odd;
        even: sum += 1; if (--left < 0) goto meet;
        odd: sum += 100; if (--left >= 0) goto even;
        meet:
          all[i] = sum;
          barrier(CLK_LOCAL_MEM_FENCE);
          sum = all[15 - i];
          barrier(CLK_LOCAL_MEM_FENCE);
        }
        out[i] = sum;
      })");
  const auto own = [](int i) { return i % 2 == 0 ? i / 2 * 101 + 1 : (i + 1) / 2 * 101; };
  EXPECT_EQ(run<int>(kernel, {16, {16}, {16}}),
            generate<int>(16, [&](int i) { return own(i) + own(15 - i); }));
}

TEST_F(ControlFlow, AStateMachineOfManyLabels) {
  constexpr uint32_t states = 40;
  std::string source = "kernel void k(global uint* out) { uint v = get_global_id(0), fuel = 99;";
  for (uint32_t state = 0; state < states; ++state) {
    const std::string number = std::to_string(state);
    source += "s" + number + ": v = v * 3 + " + number + "; if (--fuel == 0) goto end;";
    source += "if (v & 16) goto s" + std::to_string((state * 7 + 3) % states) + ";\n";
  }
  const auto kernel = build_kernel(source + "end: out[get_global_id(0)] = v; }");
  EXPECT_EQ(run<uint32_t>(kernel, {32, {32}}), generate<uint32_t>(32, [](uint32_t value) {
              for (uint32_t state = 0, fuel = 99; state < states && fuel > 0; --fuel) {
                value = value * 3 + state;
                state = (value & 16) != 0 ? (state * 7 + 3) % states : state + 1;
              }
              return value;
            }));
}

TEST_F(ControlFlow, ACounterMayStartAtAnArgumentOrStepByOne) {
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out, int last, int step) {
        int own[8] = {1, 2, 3, 4, 5, 6, 7, last};
        for (int i = last; i >= 0; --i) out[0] += own[i];
        for (int i = 0; i < 8; i += step) out[1] += own[i];
        for (int i = 0, left = last; i < 8; ++i, --left) {
          if (left < 0) break;
          out[2] += 1;
        }
      })");
  EXPECT_THAT(run<int>(kernel, {3}, 2, 3), ElementsAre(6, 12, 3));
}

TEST_F(ControlFlow, ACounterMayRoundOrWrap) {
  if (on_lavapipe()) GTEST_SKIP() << "lavapipe unrolls again, with its own Mesa";
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out) {
        for (float x = 0; x < 0.1f * 10; x += 0.1f) out[0] += 1;
        for (float x = 0; x < 0.01f * 10; x += 0.01f) out[1] += 1;
        for (uint i = -6; i >= 10; ++i) out[2] += 1;
      })");
  const auto turns = [](float step) {
    int count = 0;
    for (float sum = 0; sum < step * 10; ++count) sum += step;
    return count;
  };
  EXPECT_THAT(run<int>(kernel, {3}), ElementsAre(turns(0.1F), turns(0.01F), 6));
}

TEST_F(ControlFlow, ACounterMayWrapBeforeItsTestOrStopGrowing) {
  if (on_lavapipe()) GTEST_SKIP() << "lavapipe unrolls again, with its own Mesa";
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out, uint first, int five) {
        int turns = 0;
        uint i = first;
        do ++turns; while (++i < 4);
        out[0] = turns;

        turns = 0;
        for (float x = 16777215.f; turns < five;) {
          ++turns;
          if (++x != 16777216.f) break;
        }
        out[1] = turns;
      })");
  EXPECT_THAT(run<int>(kernel, {2}, ~0U, 5), ElementsAre(5, 5));
}

TEST_F(ControlFlow, ALoopGoesOnWhileEitherConditionHolds) {
  if (on_lavapipe()) GTEST_SKIP() << "lavapipe unrolls again, with its own Mesa";
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out, uint x) {
        int turns = 0, stop = 1;
        for (int i = 0;; ++i) {
          if (i < 4 || x > 100) x >>= 1, ++turns;
          else if (stop) break;
        }
        *out = turns;
      })");
  EXPECT_THAT(run<int>(kernel, {1}, 1U << 20), ElementsAre(14));
}

TEST_F(ControlFlow, AHashMayFeedALoop) {
  if (on_lavapipe()) GTEST_SKIP() << "lavapipe searches again, with its own Mesa";
  const auto kernel = build_kernel(R"(
      #define ROUND x ^= x << 13, x ^= x >> 17, x ^= x << 5
      #define FOUR ROUND, ROUND, ROUND, ROUND
      kernel void k(global uint* out, uint x, int turns) {
        FOUR, FOUR, FOUR, FOUR;
        for (int i = 0; i < turns; ++i, x += 0x9e3779b9) out[i] = x;
        for (x = 1;; out[2] += x) {
          FOUR, FOUR, FOUR, FOUR;
          if (x % 64 == 0) break;
        }
      })");
  const auto hash = [](uint32_t x) {
    for (int round = 0; round < 16; ++round) x ^= x << 13, x ^= x >> 17, x ^= x << 5;
    return x;
  };
  uint32_t sum = 0;
  for (uint32_t x = hash(1); x % 64 != 0; x = hash(x)) sum += x;
  EXPECT_THAT(run<uint32_t>(kernel, {3}, 7U, 2), ElementsAre(hash(7), hash(7) + 0x9e3779b9, sum));
}

TEST_F(ControlFlow, AConversionKeepsItsModeOnTheWayToTheNextTurn) {
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out, int turns, float large) {
        char saturated = 0;
        int rounded = 0;
        for (int i = 0; i < turns; ++i) {
          saturated = convert_char_sat(large + i);
          rounded = convert_int_rtp(large + i);
        }
        out[0] = saturated;
        out[1] = rounded;
      })");
  EXPECT_THAT(run<int>(kernel, {2}, 2, 1000.25F), ElementsAre(127, 1002));
}

TEST_F(ControlFlow, AValueFromABranchInALoopOutlastsTheLoop) {
  if (on_lavapipe())
    GTEST_SKIP() << "the lavapipe of Mesa 25.0 crashes on it, as its llvmpipe does";
  const auto kernel = build_kernel(R"(
      kernel void k(global long* out, global long* other) {
        const int id = get_global_id(0), group = get_group_id(0) + 257;
        int fuel = id & 1;
        for (;;) {
          if (--fuel >= 0) continue;
          do other[id] = group;
          while (++fuel < other[16] - 3);
          if (other[17] == 0) break;
        }
        out[id] = group;
      })");
  EXPECT_THAT(run<cl_long>(kernel, {16, {16}, {16}}, upload(std::vector<cl_long>(18))), Each(257));
}

// The other bits of a lane whose lowest is clear must not outweigh a lane that has it set.
TEST_F(ControlFlow, ATestOfTheLowestBitSeesEveryLane) {
  const auto words = generate<cl_uint>(4096, [](cl_uint i) { return i % 37 == 2 ? 77 : 0xfffe; });
  const auto branching = build_kernel(R"(
      kernel void k(global uint* out, global const uint* in) {
        const int i = get_global_id(0);
        if (in[i] & 1) out[i] = in[i + 9] % 77;
      })");
  EXPECT_EQ(run<cl_uint>(branching, {64, {64}}, upload(words)),
            generate<cl_uint>(64, [](cl_uint i) { return i % 37 == 2 ? 0xfffe % 77 : 0; }));
  const auto searching = build_kernel(R"(
      kernel void k(global uint* out, global const uint* in, int n) {
        bool found = false;
        for (int i = 0; i < n; ++i) found |= (in[i] & 1) != 0;
        out[0] = found;
        out[1] = any((vload4(0, in) & 1) != 0);
      })");
  EXPECT_THAT(run<cl_uint>(searching, {2}, upload(words), 4096), ElementsAre(1, 1));
}

}  // namespace
}  // namespace trefoil::test
