#include "check_test.h"

namespace trefoil::test {
namespace {

using Barriers = CheckTest;

TEST_F(Barriers, ReportsOneInABranch) {
  EXPECT_THAT(run(R"(
kernel void k(int n) {
  if (get_local_id(0) < n)
    barrier(CLK_LOCAL_MEM_FENCE);
})",
                  {{96}, {32}}, 5),
              ElementsAre("k.cl:3:5: error: barrier is reached by only 5 of the 32 work-items of a "
                          "group, not by work-item 5,0,0 (kernel 'k', work-item 0,0,0) [3 times]"));
}

TEST_F(Barriers, ReportsOneAfterSomeHaveReturned) {
  const char* source = R"(
kernel void k(int n) {
  if (get_global_id(0) >= n) return;
  barrier(CLK_LOCAL_MEM_FENCE);
})";
  EXPECT_THAT(run(source, {{64}, {16}}, 50), ElementsAre(At(3, "only 2 of the 16")));
  EXPECT_THAT(run(source, {{64}, {16}}, 48), IsEmpty());
}

TEST_F(Barriers, ReportsOneInALoopThatSomeLeaveEarly) {
  const char* source = R"(
kernel void k(global int* counts) {
  for (int i = 0; i < counts[get_local_id(1)]; ++i)
    barrier(CLK_LOCAL_MEM_FENCE);
})";
  EXPECT_THAT(run(source, {{4, 2}, {4, 2}}, upload<int>({3, 3})), IsEmpty());
  EXPECT_THAT(run(source, {{4, 2}, {4, 2}}, upload<int>({3, 4})),
              ElementsAre(At(3, "not by work-item 0,0,0 (kernel 'k', work-item 0,1,0)")));
}

TEST_F(Barriers, OneOnEachSideOfABranchIsNotOneBarrier) {
  EXPECT_THAT(run(R"(
kernel void k(global int* a) {
  if (get_local_id(0) % 2) {
    barrier(CLK_GLOBAL_MEM_FENCE);
    a[get_global_id(0)] = 1;
  } else {
    barrier(CLK_GLOBAL_MEM_FENCE);
  }
})",
                  {{64}, {64}}, ints(64)),
              UnorderedElementsAre(At(3, "only 32"), At(6, "only 32")));
}

TEST_F(Barriers, ALastGroupMayBeSmaller) {
  EXPECT_THAT(run(R"(
kernel void k(global int* a) {
  if (a[0] + get_global_id(0) < 1000) barrier(CLK_LOCAL_MEM_FENCE);
})",
                  {{50, 7}, {16, 3}, {3, 1}}, ints(1)),
              IsEmpty());
}

TEST_F(Barriers, ChecksGroupFunctionsAndWaits) {
  const char* source = R"(
kernel void k(global int* a, int n) {
  local int tile[32];
  event_t done = async_work_group_copy(tile, a, 32, 0);
  if (get_local_id(0) < n) {
    wait_group_events(1, &done);
    a[get_local_id(0)] = work_group_reduce_add(1) + work_group_broadcast(n, 0);
  }
})";
  EXPECT_THAT(run(source, {{32}, {32}}, ints(32), 32), IsEmpty());
  EXPECT_THAT(run(source, {{32}, {32}}, ints(32), 31),
              ElementsAre(At(5, "only 31"), At(6, "only 31"), At(6, "only 31")));
}

TEST_F(Barriers, ChecksCopiesAndTheFunctionsOfSubGroups) {
  const char* source = R"(
__attribute__((intel_reqd_sub_group_size(8))) kernel void k(global int* a, int n) {
  local int tile[16];
  int i = get_local_id(0);
  event_t done = 0;
  if (i < n) done = async_work_group_copy(tile, a, 1, 0);
  wait_group_events(1, &done);
  if (i < n) a[i] = sub_group_reduce_add(tile[0]);
  if (i < 3) a[i] += sub_group_non_uniform_reduce_add(sub_group_non_uniform_broadcast(i, n & 1));
})";
  EXPECT_THAT(run(source, {{16}, {16}}, ints(16), 16), IsEmpty());
  EXPECT_THAT(run(source, {{16}, {16}}, ints(16), 15),
              ElementsAre(At(5, "only 15 of the 16"), At(7, "only 7 of the 8")));
}

TEST_F(Barriers, LanesThatHaveWaitedMeetAgain) {
  EXPECT_THAT(run(R"(
kernel void k(global atomic_int* turn) {
  if (get_sub_group_local_id() == 0) {
    while (atomic_load(turn) != get_num_sub_groups() - 1 - get_sub_group_id()) {}
    atomic_fetch_add(turn, 1);
  }
  sub_group_barrier(CLK_GLOBAL_MEM_FENCE);
  barrier(CLK_GLOBAL_MEM_FENCE);
})",
                  {{64}, {64}}, ints(1)),
              IsEmpty());
}

TEST_F(Barriers, ChecksThoseOfSubGroups) {
  const char* source = R"(
__attribute__((intel_reqd_sub_group_size(8))) kernel void k(int n) {
  if (get_local_id(0) < n) sub_group_barrier(CLK_LOCAL_MEM_FENCE);
})";
  EXPECT_THAT(run(source, {{20}, {20}}, 8), IsEmpty());
  EXPECT_THAT(run(source, {{20}, {20}}, 20), IsEmpty());
  EXPECT_THAT(
      run(source, {{20}, {20}}, 11),
      ElementsAre(At(2, "only 3 of the 8 work-items of a sub-group, not by work-item 11,")));
}

}  // namespace
}  // namespace trefoil::test
