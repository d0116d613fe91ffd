// Kernels whose work-items wait for each other. A fault here mostly shows as a hang.

#include <algorithm>
#include <string>

#include "kernels/kernel_test.h"

namespace trefoil::test {
namespace {

// What else the kernel has, which decides how lanepipe runs it. LEAD comes before the wait, TRAIL
// after it, and WAITER is the kind of function that it is in.
struct Surroundings {
  const char* name;
  const char* macros;
};

constexpr Surroundings all_surroundings[] = {
    {"Nothing", ""},
    {"Barriers", R"(
        #define LEAD local int copy[64]; copy[place % 64] = 0; barrier(CLK_LOCAL_MEM_FENCE);
        #define TRAIL barrier(CLK_LOCAL_MEM_FENCE); if (copy[0] != 0) out[0] = -1;
    )"},
    {"SubGroups", R"(
        #define LEAD const int together = sub_group_reduce_add(1);
        #define TRAIL if (sub_group_reduce_max(get_sub_group_local_id()) + 1 != together) out[0] = -1;
    )"},
    {"Calls", R"(
        #define TEN(s) s s s s s s s s s s
        #define WAITER __attribute__((noinline))
        #define BALLAST if (rank < 0) { TEN(TEN(rank = rank * (rank | 1) + 2;)) }
        #define LEAD if (rank < 0) work(out, flags, 0, 0);
    )"},
};

class Waits : public KernelTest, public testing::WithParamInterface<Surroundings> {
 protected:
  static constexpr int count = 192;

  // `body` sees `out`, the zeroed `flags`, its `place` in its group, and its `rank` in the order of
  // groups and then of places. Gives `out` for each of several shapes of range.
  void expect_all(const std::string& body, const std::vector<int>& expected) const {
    const auto kernel = build_kernel(GetParam().macros + std::string(R"(
        #ifndef WAITER
        #define WAITER
        #define BALLAST
        #endif
        #ifndef LEAD
        #define LEAD
        #endif
        #ifndef TRAIL
        #define TRAIL
        #endif
        #define SIZE (int)(get_local_size(0) * get_local_size(1))
        WAITER void work(volatile global int* out, volatile global int* flags, int rank, int place) {
          BALLAST )") + body + R"(
        }
        kernel void k(global int* out, global int* flags) {
          const int place = get_local_id(1) * get_local_size(0) + get_local_id(0);
          const int rank = (get_group_id(1) * get_num_groups(0) + get_group_id(0)) * SIZE + place;
          LEAD work(out, flags, rank, place); TRAIL
        })",
                                     version_3);
    for (const Shape& shape : {Shape{expected.size(), {count}, {1}},
                               {expected.size(), {count}, {48}},
                               {expected.size(), {6, 32}, {3, 4}}}) {
      EXPECT_EQ(run<int>(kernel, shape, upload(std::vector<int>(count))), expected)
          << "in groups " << shape.local[0] << " wide";
    }
  }

  static std::vector<int> ranks_from_one() {
    return generate<int>(count, [](int rank) { return rank + 1; });
  }
};

TEST_P(Waits, ATicketLock) {
  expect_all(R"(const int mine = atomic_inc(flags);
                while (atomic_add(flags + 1, 0) != mine) {}
                out[0] += 1;
                atomic_inc(flags + 1);)",
             {count});
}

TEST_P(Waits, LocksOfOneBit) {
  expect_all(R"(while (atomic_or(flags, 4) & 4) {}
                out[0] += 1;
                atomic_and(flags, ~4);
                int old;
                do old = flags[1] & ~1; while (atomic_cmpxchg(flags + 1, old, old | 1) != old);
                out[1] += 1;
                atomic_inc(flags + 1);)",
             {count, count});
}

TEST_P(Waits, ForTheWorkItemBefore) {
  expect_all(R"(int before = 0;
                if (rank > 0) while ((before = out[rank - 1]) == 0) {}
                out[rank] = before + 1;)",
             ranks_from_one());
}

TEST_P(Waits, ForTheGroupBeforeWithATimeLimit) {
  expect_all(R"(const int group = rank / SIZE;
                global atomic_int* done = (global atomic_int*)flags;
                bool ready = group == 0;
                for (long spins = 0; spins < 4000000000L && !ready; ++spins) {
                  ready = atomic_load(done + group - 1) == SIZE;
                }
                out[rank] = ready ? rank + 1 : 0;
                atomic_fetch_add(done + group, 1);)",
             ranks_from_one());
}

TEST_P(Waits, ForALaterWorkItemOfTheGroup) {
  expect_all(R"(if (place < SIZE - 1) while (flags[rank + 1] == 0) {}
                out[rank] = place < SIZE - 1 ? out[rank + 1] - 1 : rank + 1;
                mem_fence(CLK_GLOBAL_MEM_FENCE);
                flags[rank] = 1;)",
             ranks_from_one());
}

// Row n has a one in the columns n / 2, n - 7 and n - 1. The second solver never waits in place.
TEST_P(Waits, TriangularSolvers) {
  std::vector<int> solution(count, 1);
  for (int row = 7; row < count; ++row) {
    solution[row] = (1 + solution[row / 2] + solution[row - 7] + solution[row - 1]) % 1000;
  }
  const std::string head = R"(
      #define COLUMN(j) (j == 0 ? rank / 2 : j == 1 ? rank - 7 : rank - 1)
      #define FINISH out[rank] = sum % 1000; mem_fence(CLK_GLOBAL_MEM_FENCE); flags[rank] = 1;
      const int end = rank < 7 ? 0 : 3;
      int sum = 1;)";
  expect_all(head + R"(for (int j = 0; j < end; ++j) {
                         while (flags[COLUMN(j)] == 0) {}
                         sum += out[COLUMN(j)];
                       }
                       FINISH)",
             solution);
  expect_all(head + R"(for (int j = 0; j <= end;) {
                         if (j == end) { FINISH ++j; }
                         else if (flags[COLUMN(j)]) { sum += out[COLUMN(j)]; ++j; }
                       })",
             solution);
}

INSTANTIATE_TEST_SUITE_P(With, Waits, testing::ValuesIn(all_surroundings),
                         [](const auto& each) { return each.param.name; });

using Waiting = KernelTest;

TEST_F(Waiting, OnLocalMemoryBetweenTheBarriersOfALoop) {
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out, int laps) {
        volatile local int turn;
        local int total;
        const int place = get_local_id(0), size = get_local_size(0);
        if (place == 0) turn = total = 0;
        int seen = 0;
        for (int lap = 0; lap < laps; ++lap) {
          barrier(CLK_LOCAL_MEM_FENCE);
          while (turn != lap * size + (lap % 2 ? size - 1 - place : place)) {}
          mem_fence(CLK_LOCAL_MEM_FENCE);
          seen += total++;
          mem_fence(CLK_LOCAL_MEM_FENCE);
          turn += 1;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(0)] = seen + total;
      })");
  for (const size_t size : {5, 40}) {
    EXPECT_THAT(run<int>(kernel, {80, {80}, {size}}, 4), Each(int(12 * size - 2)));
  }
}

TEST_F(Waiting, WithLanesThatWouldRunAlongTheSecondAxis) {
  const auto kernel = build_kernel(R"(
      kernel void k(volatile global int* out, int width) {
        const int row = get_global_id(0), column = get_global_id(1);
        int above = 0, left = 0;
        if (row > 0) while ((above = out[(row - 1) * width + column]) == 0) {}
        if (column > 0) while ((left = out[row * width + column - 1]) == 0) {}
        out[row * width + column] = max(above, left) + 1;
      })");
  EXPECT_EQ(run<int>(kernel, {size_t{40} * 48, {40, 48}}, 48),
            generate<int>(40 * 48, [](int i) { return i / 48 + i % 48 + 1; }));
}

TEST_F(Waiting, ForAPartialGroupOfTheRowBefore) {
  const auto kernel = build_kernel(R"(
      kernel void k(volatile global int* out) {
        const int row = get_global_id(1), width = get_global_size(0);
        int above = 0;
        if (row > 0) while ((above = out[row * width - 1]) == 0) {}
        out[row * width + get_global_id(0)] = above + 1;
      })",
                                   version_3);
  EXPECT_EQ(run<int>(kernel, {size_t{11} * 5, {11, 5}, {4, 1}}),
            generate<int>(11 * 5, [](int i) { return i / 11 + 1; }));
}

TEST_F(Waiting, ForSumsThatNobodyElseLooksAt) {
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out, global int* arrived) {
        const int group = get_group_id(0);
        if (group > 0) while (((volatile global int*)arrived)[group - 1] != 16) {}
        atomic_inc(arrived + group);
        atomic_inc(out);
      })");
  EXPECT_THAT(run<int>(kernel, {1, {320}, {16}}, upload(std::vector<int>(20))), ElementsAre(320));
}

TEST_F(Waiting, WithAFenceAndNoVolatile) {
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out) {
        const int i = get_global_id(0);
        while (i > 0 && out[i - 1] == 0) mem_fence(CLK_GLOBAL_MEM_FENCE);
        out[i] = 1;
      })");
  EXPECT_THAT(run<int>(kernel, {100, {100}, {20}}), Each(1));
}

TEST_F(Waiting, ThroughAFunctionThatOnlyTries) {
  const auto kernel = build_kernel(R"(
      #define TEN(s) s s s s s s s s s s
      __attribute__((noinline)) bool try_lock(global int* lock, int i) {
        if (i < 0) { TEN(TEN(i = i * (i | 1) + 2;)) }
        return atomic_cmpxchg(lock, 0, i + 1) == 0;
      }
      kernel void k(global int* out) {
        for (int lock = 0; lock < 4; lock += 2) {
          while (!try_lock(out + lock, get_global_id(0))) {}
          ((volatile global int*)out)[lock + 1] += 1;
          atomic_xchg(out + lock, 0);
        }
        if (out[0] < 0) try_lock(out, 0);
      })");
  EXPECT_THAT(run<int>(kernel, {4, {200}, {20}}), ElementsAre(0, 200, 0, 200));
}

TEST_F(Waiting, ThroughAFunctionThatLoadsFromLocalMemory) {
  const auto kernel = build_kernel(R"(
      #define TEN(s) s s s s s s s s s s
      __attribute__((noinline)) int look(volatile local int* turn, int i) {
        if (i < 0) { TEN(TEN(i = i * (i | 1) + 2;)) return i; }
        return *turn;
      }
      kernel void k(global int* out) {
        local int turn;
        const int place = get_local_id(0);
        if (place == 0) turn = get_local_size(0) - 1;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (out[1] < 0) out[1] = look(&turn, out[1]);
        while (look(&turn, place) != place) {}
        atomic_inc(out);
        atomic_xchg(&turn, place - 1);
      })");
  EXPECT_THAT(run<int>(kernel, {2, {64}, {64}}), ElementsAre(64, 0));
}

TEST_F(Waiting, AsAGroupWhoseFirstWorkItemLooksForAll) {
  const auto kernel = build_kernel(R"(
      kernel void k(volatile global int* out) {
        local int arrived;
        if (get_local_id(0) == 0) atomic_inc(out);
        do {
          barrier(CLK_LOCAL_MEM_FENCE);
          if (get_local_id(0) == 0) arrived = out[0];
          barrier(CLK_LOCAL_MEM_FENCE);
        } while (arrived < get_num_groups(0));
        atomic_inc(out + 1);
      })");
  const size_t groups = device_info<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS);
  EXPECT_THAT(run<int>(kernel, {2, {4 * groups}, {4}}), ElementsAre(int(groups), int(4 * groups)));
}

TEST_F(Waiting, JustAfterABarrierGoesOnWhereItPaused) {
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out, volatile global int* next, int rounds) {
        int total = 0;
        for (int round = 0; round < rounds; ++round) {
          barrier(CLK_GLOBAL_MEM_FENCE);
          int place = 0;
          while (next[place] != 0) place = next[place];
          total += place;
        }
        out[get_global_id(0)] = total;
      })");
  const auto chain = upload(generate<int>(100, [](int place) { return (place + 1) % 100; }));
  EXPECT_THAT(run<int>(kernel, {24, {24}, {12}}, chain, 3), Each(3 * 99));
}

TEST_F(Waiting, ForAsManyGroupsAsThereAreThreads) {
  const auto kernel = build_kernel(R"(
      kernel void k(volatile global int* out) {
        atomic_inc(out);
        while (out[0] < get_global_size(0)) {}
        atomic_inc(out + 1);
      })");
  const size_t items = size_t{20} * device_info<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS);
  EXPECT_THAT(run<int>(kernel, {2, {items}, {20}}), Each(int(items)));
}

}  // namespace
}  // namespace trefoil::test
