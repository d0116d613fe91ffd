#include "check_test.h"

namespace trefoil::test {
namespace {

using Races = CheckTest;

std::string reversal(const std::string& between) {
  return R"(
kernel void k(global int* out) {
  local int tile[64];
  int i = get_local_id(0);
  tile[i] = i;
  )" + between +
         R"(;
  out[get_global_id(0)] = tile[63 - i];
})";
}

auto IsRace(int line, int other_line, const std::string& name) {
  const auto at = [&](int own, int other) {
    return AllOf(At(own, "error: data race: "), HasSubstr("of '" + name + "'"),
                 HasSubstr("\nk.cl:" + std::to_string(other) + ":"));
  };
  return testing::AnyOf(at(line, other_line), at(other_line, line));
}

TEST_F(Races, NamesBothPlacesAndBothWorkItems) {
  EXPECT_THAT(
      run(R"(
kernel void k(global int* out) {
  local int value;
  if (get_local_id(0) == 0) value = 1;
  if (get_local_id(0) == 40) out[0] = value;
})",
          {{64}, {64}}, ints(1)),
      ElementsAre("k.cl:4:39: error: data race: read of 4 bytes at offset 0 of 'value', which "
                  "work-item 0,0,0 writes (kernel 'k', work-item 40,0,0)\n"
                  "k.cl:3:35: note: write of 4 bytes by work-item 0,0,0"));
}

TEST_F(Races, ABarrierOrdersOnlyTheMemoryThatItNames) {
  const Shape shape{{256}, {64}};
  EXPECT_THAT(run(reversal("barrier(CLK_LOCAL_MEM_FENCE)"), shape, ints(256)), IsEmpty());
  EXPECT_THAT(run(reversal(""), shape, ints(256)), testing::Contains(IsRace(4, 6, "tile")));
  EXPECT_THAT(run(reversal("barrier(CLK_GLOBAL_MEM_FENCE)"), shape, ints(256)),
              ElementsAre(AllOf(IsRace(4, 6, "tile"),
                                HasSubstr("no barrier between the two has CLK_LOCAL_MEM_FENCE"))));
}

TEST_F(Races, FindsAWriteThatOvertakesARead) {
  const std::string loop = R"(
kernel void k(global int* out, local int* tile) {
  int i = get_local_id(0), sum = 0;
  for (int turn = 0; turn < 4; ++turn) {
    tile[i] = i + turn;
    barrier(CLK_LOCAL_MEM_FENCE);
    sum += tile[0];
    )";
  const std::string end = "\n  }\n  out[get_global_id(0)] = sum;\n}";
  EXPECT_THAT(run(loop + end, {{64}, {32}}, ints(64), LocalBytes{128}),
              ElementsAre(IsRace(4, 6, "tile")));
  EXPECT_THAT(
      run(loop + "barrier(CLK_LOCAL_MEM_FENCE);" + end, {{64}, {32}}, ints(64), LocalBytes{128}),
      IsEmpty());
}

TEST_F(Races, NoBarrierOrdersTwoGroups) {
  const char* source = R"(
kernel void k(global int* a, global int* out) {
  int i = get_global_id(0);
  a[i] = i;
  barrier(CLK_GLOBAL_MEM_FENCE);
  out[i] = a[i ^ 32];
})";
  EXPECT_THAT(run(source, {{128}, {64}}, ints(128), ints(128)), IsEmpty());
  EXPECT_THAT(run(source, {{128}, {32}}, ints(128), ints(128)), ElementsAre(IsRace(3, 5, "a")));
}

TEST_F(Races, FindsOneBetweenTheEndsOfALargeRange) {
  EXPECT_THAT(run(R"(
kernel void k(global int* a) {
  size_t i = get_global_id(1) * 512 + get_global_id(0);
  a[i % (512 * 512 - 1)] = i;
})",
                  {{512, 512}}, ints(512 * 512)),
              ElementsAre(AllOf(IsRace(3, 3, "a"), HasSubstr("work-item 511,511,0"),
                                HasSubstr("work-item 0,0,0"))));
}

TEST_F(Races, SeesThatTwoArgumentsAreOneBuffer) {
  const char* source = R"(
kernel void k(global int* out, global const int* in) {
  out[get_global_id(0)] = in[get_global_id(0) + 1] + 1;
})";
  const Owned buffer = ints(65);
  EXPECT_THAT(run(source, {}, buffer, ints(65)), IsEmpty());
  EXPECT_THAT(run(source, {}, buffer, buffer), testing::Contains(At(2, "data race")));
}

TEST_F(Races, NeighbouringBytesAndEqualValuesAreNone) {
  EXPECT_THAT(run(R"(
kernel void k(global uchar* bytes, global int* changed) {
  local uchar own[64];
  int i = get_global_id(0);
  own[i] = i;
  bytes[i] += own[i];
  *changed = 1;
})",
                  {{64}, {64}}, ints(16), ints(1)),
              IsEmpty());
}

TEST_F(Races, FindsAccessesThatOverlapInPart) {
  EXPECT_THAT(run(R"(
kernel void k(global uchar* a) {
  if (get_global_id(0) == 0) vstore4((uchar4)1, 0, a);
  if (get_global_id(0) == 9) a[3] = 2;
})",
                  {}, ints(1)),
              ElementsAre(IsRace(2, 3, "a")));
}

TEST_F(Races, AtomicsRaceOnlyWithPlainAccesses) {
  const auto sum =
      [](const std::string& first, const std::string& second) {
        return R"(
kernel void k(global int* out) {
  local int total;
  if (get_local_id(0) == 0) total = 0;
  )" + first + R"(;
  atomic_inc(&total);
  )" + second + R"(;
  if (get_local_id(0) == 63) atomic_add(out, total);
})";
      };
  const std::string barrier = "barrier(CLK_LOCAL_MEM_FENCE)";
  EXPECT_THAT(run(sum(barrier, barrier), {{256}, {64}}, ints(1)), IsEmpty());
  EXPECT_THAT(run(sum("", barrier), {{256}, {64}}, ints(1)), ElementsAre(IsRace(3, 5, "total")));
  EXPECT_THAT(run(sum(barrier, ""), {{256}, {64}}, ints(1)), ElementsAre(IsRace(5, 7, "total")));
}

TEST_F(Races, ALockOrdersWhatItHolds) {
  const auto locked = [](const std::string& after) {
    return R"(
kernel void k(global int* lock, global int* a) {
  while (atomic_cmpxchg(lock, 0, 1) != 0) {}
  a[0] += 1;
  mem_fence(CLK_GLOBAL_MEM_FENCE);
  atomic_xchg(lock, 0);
  )" + after +
           "\n}";
  };
  const Owned counts = ints(2);
  EXPECT_THAT(run(locked(""), {{256}, {16}}, ints(1), counts), IsEmpty());
  EXPECT_EQ(download<int>(counts)[0], 256);
  EXPECT_THAT(run(locked("a[1] += get_global_id(0);"), {{256}, {16}}, ints(1), counts),
              AllOf(testing::Not(IsEmpty()), Each(IsRace(6, 6, "a"))));
}

TEST_F(Races, TheLastGroupMayReadWhatAllOthersWrote) {
  const Owned parts = ints(1025);
  EXPECT_THAT(run(R"(
kernel void k(global int* count, global int* parts) {
  local bool is_last;
  parts[get_global_id(0)] = 1;
  barrier(CLK_GLOBAL_MEM_FENCE);
  if (get_local_id(0) == 0) is_last = atomic_inc(count) == get_num_groups(0) - 1;
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  if (is_last && get_local_id(0) == 5)
    for (int i = 0; i < 1024; ++i) parts[1024] += parts[i];
})",
                  {{1024}, {32}}, ints(1), parts),
              IsEmpty());
  EXPECT_EQ(download<int>(parts).back(), 1024);
}

TEST_F(Races, VolatileDoesNotMakeLanesRunInLockstep) {
  EXPECT_THAT(run(R"(
kernel void k(global int* out, volatile local int* sums) {
  int i = get_local_id(0);
  sums[i] = i;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (i < 2) sums[i] += sums[i + 2];
  if (i < 1) out[0] = sums[i] + sums[i + 1];
})",
                  {{4}, {4}}, ints(1), LocalBytes{16}),
              ElementsAre(IsRace(5, 6, "sums")));
}

TEST_F(Races, VolatileServesForAFlagButNotForACounter) {
  EXPECT_THAT(run(R"(
kernel void k(volatile global int* turn, global int* sum) {
  while (*turn != get_global_id(0)) {}
  *sum += get_global_id(0);
  *turn += 1;
})",
                  {{64}, {1}}, ints(1), ints(1)),
              IsEmpty());
  EXPECT_THAT(run(R"(
kernel void k(volatile global int* count) { ++*count; })",
                  {}, ints(1)),
              ElementsAre(IsRace(1, 1, "count")));
}

TEST_F(Races, ASubGroupsBarrierOrdersOnlyItsOwnWorkItems) {
  const char* source = R"(
__attribute__((intel_reqd_sub_group_size(8))) kernel void k(global int* out, int distance) {
  local int tile[32];
  int i = get_local_id(0);
  tile[i] = i;
  sub_group_barrier(CLK_LOCAL_MEM_FENCE);
  out[i] = tile[i ^ distance];
})";
  EXPECT_THAT(run(source, {{32}, {32}}, ints(32), 7), IsEmpty());
  EXPECT_THAT(run(source, {{32}, {32}}, ints(32), 8), testing::Contains(IsRace(4, 6, "tile")));
}

TEST_F(Races, AnAsynchronousCopyMustBeWaitedFor) {
  const auto copy = [](const std::string& wait) {
    return R"(
kernel void k(global int* out, global const int* in) {
  local int tile[64];
  event_t done = async_work_group_copy(tile, in, 64, 0);
  )" + wait +
           R"(;
  out[get_global_id(0)] = tile[0] + work_group_scan_inclusive_add(1);
})";
  };
  EXPECT_THAT(run(copy("wait_group_events(1, &done)"), {{64}, {64}}, ints(64), ints(64)),
              IsEmpty());
  EXPECT_THAT(run(copy(""), {{64}, {64}}, ints(64), ints(64)), ElementsAre(IsRace(3, 5, "tile")));
}

TEST_F(Races, ChecksProgramScopeVariablesAndGenericPointers) {
  const char* source = R"(
global int total;
void add(int* to) { *to += get_global_id(0); }
kernel void k(int which) {
  local int shared;
  int own = shared = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  add(which == 0 ? &own : which == 1 ? (int*)&shared : (int*)&total);
})";
  EXPECT_THAT(run(source, {{64}, {64}}, 0), IsEmpty());
  EXPECT_THAT(run(source, {{64}, {64}}, 1), ElementsAre(IsRace(2, 2, "shared")));
  EXPECT_THAT(run(source, {{64}, {64}}, 2), ElementsAre(IsRace(2, 2, "total")));
}

}  // namespace
}  // namespace trefoil::test
