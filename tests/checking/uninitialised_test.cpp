#include "check_test.h"

namespace trefoil::test {
namespace {

using Uninitialised = CheckTest;

TEST_F(Uninitialised, ReportsAVariableThatOnlySomeWaysWrite) {
  const char* source = R"(
kernel void k(global int* out, int n) {
  int x;
  if (get_global_id(0) < n) x = 1;
  out[get_global_id(0)] = x + 1;
})";
  EXPECT_THAT(run(source, {}, ints(64), 64), IsEmpty());
  EXPECT_THAT(
      run(source, {}, ints(64), 63),
      ElementsAre("k.cl:4:25: error: uninitialised value from 'x' is written to global memory "
                  "(kernel 'k', work-item 63,0,0)"));
}

TEST_F(Uninitialised, FollowsASumThroughLoopsCallsAndBuiltIns) {
  EXPECT_THAT(run(R"(
float twice(float x) { return 2 * x; }
kernel void k(global float* a, int n) {
  float sum;
  for (int i = 0; i < n; ++i) sum += a[i];
  a[0] = sin(twice(sum));
})",
                  {{1}}, ints(8), 8),
              ElementsAre(At(5, "'sum'")));
}

TEST_F(Uninitialised, ReportsEachKindOfUse) {
  EXPECT_THAT(
      run(R"(
kernel void k(global int* a) {
  int b, c, d, e;
  if (b > 0) a[0] = 1;
  a[c & 1] = 2;
  atomic_add(a, d);
  printf("%.0d", e);
})",
          {{1}}, ints(2)),
      UnorderedElementsAre(At(3, "'b' decides a branch"), At(4, "'c' is used in an address"),
                           At(5, "'d' is the operand of an atomic"), At(6, "'e' is printed")));
}

TEST_F(Uninitialised, ReportsAPointerThatLeadsNowhere) {
  const char* source = R"(
kernel void k(global int* out, int wanted) {
  global int* to;
  if (wanted) to = out;
  *to = 1;
})";
  EXPECT_THAT(run(source, {{1}}, ints(1), 1), IsEmpty());
  EXPECT_THAT(run(source, {{1}}, ints(1), 0),
              testing::Contains(At(4, "'to' is used in an address")));
}

TEST_F(Uninitialised, KnowsEachElementOfAnArray) {
  for (const std::string size : {"4", "1000"}) {
    const std::string source = R"(
kernel void k(global int* out, int n) {
  char own[)" + size + R"(];
  for (int i = 0; i < 3; ++i) own[i] = i;
  int value = own[n];
  out[0] = value;
})";
    EXPECT_THAT(run(source, {{1}}, ints(1), 2), IsEmpty());
    EXPECT_THAT(
        run(source, {{1}}, ints(1), 3),
        ElementsAre(AllOf(At(5, "'own'"), HasSubstr("\nk.cl:4:15: note: it is read here"))));
  }
}

TEST_F(Uninitialised, EachGroupStartsWithUnwrittenLocalMemory) {
  const char* source = R"(
kernel void k(global int* out, local int* given, int groups) {
  local int4 tile[16];
  int i = get_local_id(0);
  if (get_group_id(0) < groups) tile[i] = given[i] = i;
  barrier(CLK_LOCAL_MEM_FENCE);
  out[get_global_id(0)] = tile[15 - i].w;
  out[get_global_id(0)] += given[15 - i];
})";
  EXPECT_THAT(run(source, {{64}, {16}}, ints(64), LocalBytes{64}, 4), IsEmpty());
  EXPECT_THAT(run(source, {{64}, {16}}, ints(64), LocalBytes{64}, 3),
              ElementsAre(At(6, "'tile' is written to global memory (kernel 'k', work-item 48,"),
                          At(7, "'given'")));
}

TEST_F(Uninitialised, AnAtomicSumOfUnwrittenMemoryStaysUnwritten) {
  EXPECT_THAT(run(R"(
kernel void k(global int* out) {
  local int bins[4];
  atomic_inc(&bins[get_local_id(0) % 4]);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) < 4) out[get_local_id(0)] = bins[get_local_id(0)];
})",
                  {{64}, {64}}, ints(4)),
              ElementsAre(At(5, "'bins'")));
}

TEST_F(Uninitialised, WhatIsOnlyMovedOrDroppedIsNotReported) {
  EXPECT_THAT(run(R"(
typedef struct { char tag; int value; float spare[3]; } Record;
Record same(Record record) { return record; }
kernel void k(global Record* records, global float* out, int n) {
  local float tile[64];
  int i = get_local_id(0);
  if (i < n) tile[i] = i;
  barrier(CLK_LOCAL_MEM_FENCE);
  float root = tgamma(tile[i]);
  out[i] = i < n && root > 0 ? root : 0;
  Record record;
  record.tag = record.value = 1;
  records[i] = same(record);
  float4 v;
  v.x = 1, v.z = 2;
  float3 w;
  w.xy = v.xz, w.z = v.x;
  vstore3(w * 2, i, out + 64);
  union { uint word; uchar bytes[4]; } u;
  u.bytes[1] = 7;
  out[i] += u.word >> 8 & 0xff;
})",
                  {{64}, {64}}, ints(64 * 5), ints(256), 10),
              IsEmpty());
}

TEST_F(Uninitialised, ACopyCarriesWhatIsUnwritten) {
  EXPECT_THAT(run(R"(
typedef struct { int a, b; } Pair;
kernel void k(global int* out, int n) {
  local Pair pairs[2];
  Pair pair;
  pair.a = 1;
  pairs[n] = pair;
  out[0] = pairs[n].a;
  out[1] = pairs[n].b;
  float2 v;
  v.x = 1;
  vstore2(as_int2(v), 1, out);
})",
                  {{1}}, ints(4), 1),
              ElementsAre(At(8, "'pairs'"), At(11, "'v'")));
}

TEST_F(Uninitialised, FollowsPointersToVariables) {
  const char* source = R"(
void set(int* to, int wanted) { if (wanted) *to = 1; }
kernel void k(global int* out, int which, int wanted) {
  local int shared;
  int first, second;
  int* all[] = {&first, &second, &shared};
  set(all[which], wanted);
  out[0] = *(which == 0 ? &first : which == 1 ? &second : (int*)&shared);
})";
  for (int which = 0; which < 3; ++which) {
    EXPECT_THAT(run(source, {{1}}, ints(1), which, 1), IsEmpty());
    EXPECT_THAT(run(source, {{1}}, ints(1), which, 0), ElementsAre(At(7, "uninitialised value")));
  }
}

TEST_F(Uninitialised, AVariableIsNewAtEachCall) {
  EXPECT_THAT(
      run(R"(
int get(int turn) { int own[2]; if (turn == 0) own[turn] = 1; return own[turn / 2]; }
kernel void k(global int* out, int n) {
  for (int turn = 0; turn < n; ++turn) out[turn] = get(turn);
})",
          {{1}}, ints(2), 2),
      ElementsAre(At(3, "'own' is written to global memory (kernel 'k', work-item 0,0,0)\n")));
}

TEST_F(Uninitialised, ABroadcastTakesOnlyItsSourcesValue) {
  const char* source = R"(
kernel void k(global int* out, int from) {
  int x, y;
  if (get_sub_group_local_id() == 0) x = 1;
  if (get_local_id(0) == 0) y = 1;
  out[get_global_id(0)] = sub_group_broadcast(x, from);
  out[get_global_id(0)] += work_group_broadcast(y, from);
})";
  EXPECT_THAT(run(source, {{64}, {64}}, ints(64), 0), IsEmpty());
  EXPECT_THAT(run(source, {{64}, {64}}, ints(64), 1),
              ElementsAre(At(5, "'x'"), At(6, "uninitialised")));
}

}  // namespace
}  // namespace trefoil::test
