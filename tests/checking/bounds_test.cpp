#include <numeric>

#include "check_test.h"

namespace trefoil::test {
namespace {

using Bounds = CheckTest;

TEST_F(Bounds, ReportsAWritePastABufferAndLeavesItOut) {
  std::vector<int> host(1024, -1);
  const Owned buffer = make_buffer(4000, CL_MEM_USE_HOST_PTR, host.data());
  EXPECT_THAT(run(R"(
kernel void k(global int* a) {
  int i = get_global_id(0);
  a[i] = i;
})",
                  {{1001}}, buffer),
              ElementsAre("k.cl:3:8: error: write of 4 bytes at offset 4000 of 'a', which has 4000 "
                          "(kernel 'k', work-item 1000,0,0)"));
  std::vector<int> expected(1024, -1);
  std::iota(expected.begin(), expected.begin() + 1000, 0);
  EXPECT_EQ(host, expected);
}

TEST_F(Bounds, AReadThatIsLeftOutGivesZero) {
  const Owned out = ints(64);
  EXPECT_THAT(run(R"(
kernel void k(global int* out, global const int* in) {
  int i = get_global_id(0);
  out[i] = 1 + in[i - 1];
})",
                  {}, out, ints(64, 5)),
              ElementsAre(At(3, "read of 4 bytes at offset -4 of 'in', which has 256")));
  std::vector<int> expected(64, 6);
  expected[0] = 1;
  EXPECT_EQ(download<int>(out), expected);
}

TEST_F(Bounds, OneByteIsEnough) {
  const char* source = R"(
kernel void k(global int* a) { a[get_global_id(0)] = 1; })";
  EXPECT_THAT(run(source, {}, make_buffer(255)), ElementsAre(At(1, "252 of 'a', which has 255")));
  EXPECT_THAT(run(source, {}, make_buffer(256)), IsEmpty());
}

TEST_F(Bounds, FollowsEachKindOfIndex) {
  for (const std::string type : {"char", "uchar", "short", "int", "uint", "long", "ulong"}) {
    const std::string source = "\nkernel void k(global int* a, int n) { " + type +
                               " i = n + get_global_id(0); a[i] = 1; }";
    EXPECT_THAT(run(source, {}, ints(64), 0), IsEmpty()) << type;
    EXPECT_THAT(run(source, {}, ints(64), 1), ElementsAre(At(1, "offset 256 of 'a'"))) << type;
    EXPECT_THAT(run(source, {}, ints(64), -1), ElementsAre(At(1, "work-item 0,0,0"))) << type;
  }
}

TEST_F(Bounds, SurvivesAWildIndexAndANullArgument) {
  const char* source = R"(
kernel void k(global int* a, long n) { a[n + get_global_id(0)] += 1; })";
  EXPECT_THAT(run(source, {}, ints(64), cl_long{1} << 44),
              ElementsAre(At(1, "read of"), At(1, "write of")));
  EXPECT_THAT(run(source, {}, cl_mem{}, cl_long{0}),
              AllOf(testing::SizeIs(2), Each(HasSubstr("'a', which is null"))));
}

TEST_F(Bounds, ALocalArgumentMayBeEmpty) {
  EXPECT_THAT(run(R"(
kernel void k(local int* none) { none[0] = 1; })",
                  {{1}}, LocalBytes{0}),
              ElementsAre(At(1, "'none', which is null")));
}

TEST_F(Bounds, AnIndexThatLandsInAnotherBufferIsStillWrong) {
  std::vector<int> host(256);
  const Owned first = make_buffer(512, CL_MEM_USE_HOST_PTR, host.data());
  const Owned second = make_buffer(512, CL_MEM_USE_HOST_PTR, &host[128]);
  EXPECT_THAT(run(R"(
kernel void k(global int* a, global int* b) { a[130] = b[0]; })",
                  {{1}}, first, second),
              ElementsAre(At(1, "offset 520 of 'a', which has 512")));
}

TEST_F(Bounds, ASubBufferEndsWhereItDoes) {
  const Owned parent = ints(1024);
  const cl_buffer_region region{1024, 128};
  const Owned part =
      create(clCreateSubBuffer, parent, cl_mem_flags{0}, CL_BUFFER_CREATE_TYPE_REGION, &region);
  EXPECT_THAT(
      run(R"(
kernel void k(global int* a) { a[get_global_id(0)] = 1; })",
          {}, part),
      ElementsAre(At(1, "128 of 'a', which has 128 (kernel 'k', work-item 32,0,0) [32 times]")));
  const std::vector<int> values = download<int>(parent);
  EXPECT_EQ(std::accumulate(values.begin(), values.end(), 0), 32);
}

TEST_F(Bounds, ReportsAWriteToAReadOnlyBuffer) {
  const std::vector<int> sevens(64, 7);
  const Owned buffer = make_buffer(256, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, sevens.data());
  EXPECT_THAT(run(R"(
kernel void k(global int* a) {
  a[get_global_id(0)] += 1;
  atomic_inc(a);
})",
                  {}, buffer),
              ElementsAre(At(2, "write of 4 bytes at offset 0 of 'a', which is read-only"),
                          At(3, "atomic write of 4 bytes")));
  EXPECT_EQ(download<int>(buffer), sevens);
}

TEST_F(Bounds, ChecksEachKindOfVariable) {
  const char* source = R"(
constant int table[3] = {1, 2, 3};
global int totals[5], after[5];
kernel void k(global int* out, local int* given, constant int* fixed, int n) {
  local int tile[8], next[8];
  int own[4] = {0}, other[4] = {0};
  tile[7 + n] = tile[7] = next[0] = 1;
  given[1 + n] = 2;
  own[3 + n] = other[n] = 3;
  totals[4 + n] = after[0];
  out[0] = table[2 + n] + own[3] + other[0] + tile[7] * next[0];
  out[1] = fixed[5 + n];
})";
  EXPECT_THAT(run(source, {{1}}, ints(2), LocalBytes{8}, ints(6), 0), IsEmpty());
  EXPECT_THAT(run(source, {{1}}, ints(2), LocalBytes{8}, ints(6), 1),
              ElementsAre(At(6, "offset 32 of 'tile', which has 32"),
                          At(7, "offset 8 of 'given', which has 8"),
                          At(8, "offset 16 of 'own', which has 16"),
                          At(9, "offset 20 of 'totals', which has 20"),
                          At(10, "offset 12 of 'table', which has 12"),
                          At(11, "offset 24 of 'fixed', which has 24")));
}

TEST_F(Bounds, ChecksOffsetsThatAreKnownOrHuge) {
  EXPECT_THAT(run(R"(
constant int table[3] = {1, 2, 3};
global int totals[2], after[2];
kernel void k(global int* out, int huge) {
  int own[4] = {0}, four = 4;
  own[four] = 1;
  out[0] = table[four] + after[0];
  totals[four - 2] = own[0];
  own[huge] = 1;
})",
                  {{1}}, ints(1), 1 << 30),
              ElementsAre(At(5, "'own'"), At(6, "'table'"), At(7, "'totals'"),
                          At(8, "offset 4294967296 of 'own'")));
}

TEST_F(Bounds, AnAccessMayLeaveItsRowOrMember) {
  EXPECT_THAT(run(R"(
kernel void k(global int* out, int n) {
  struct { int rows[2][2], last; } s = {0};
  s.rows[0][n] = 1;
  global int* before = out - 10;
  before[10 + get_global_id(0)] = s.last + s.rows[1][1];
})",
                  {}, ints(64), 4),
              IsEmpty());
}

TEST_F(Bounds, TakesVectorsAndStructsWithAllTheirBytes) {
  const char* source = R"(
typedef struct { int a; short b[6]; } Record;
kernel void k(global float* a, global Record* records, global half* halves, int n) {
  vstore4(vload4(0, a) + 1, 1, a + n);
  vstore3(vload3(0, a + 5 + n), 0, a);
  records[0] = records[1 + n];
  vstore_half(1.0f, 1 + n, halves);
})";
  EXPECT_THAT(run(source, {{1}}, ints(8), ints(8), ints(1), 0), IsEmpty());
  EXPECT_THAT(run(source, {{1}}, ints(8), ints(8), ints(1), 1),
              ElementsAre(At(3, "write of 16 bytes at offset 20 of 'a'"),
                          At(4, "read of 12 bytes at offset 24 of 'a'"),
                          At(5, "read of 16 bytes at offset 32 of 'records', which has 32"),
                          At(6, "write of 2 bytes at offset 4 of 'halves'")));
}

TEST_F(Bounds, ChecksLongAndAsynchronousCopies) {
  const char* source = R"(
typedef struct { int words[300]; } Page;
kernel void k(global Page* pages, global int* in, int n) {
  local int tile[64];
  event_t done = async_work_group_copy(tile, in + n, 64, 0);
  wait_group_events(1, &done);
  if (get_local_id(0) == 0) pages[0] = pages[1 + n];
})";
  EXPECT_THAT(run(source, {{16}, {16}}, ints(600), ints(64), 0), IsEmpty());
  EXPECT_THAT(run(source, {{16}, {16}}, ints(600), ints(64), 1),
              ElementsAre(At(4, "offset 256 of 'in'"), At(6, "offset 2400 of 'pages'")));
}

TEST_F(Bounds, FollowsPointersThroughCallsChoicesAndLoops) {
  const char* source = R"(
void fill(int* to, int count) {
  for (int* end = to + count; to != end; ++to) *to = 1;
}
kernel void k(global int* a, int which, int count) {
  local int tile[3];
  int own[5];
  fill(which == 0 ? (int*)a : which == 1 ? (int*)tile : which == 2 ? own : 0, count);
})";
  EXPECT_THAT(run(source, {{1}}, ints(4), 0, 4), IsEmpty());
  EXPECT_THAT(run(source, {{1}}, ints(4), 2, 5), IsEmpty());
  EXPECT_THAT(
      run(source, {{1}}, ints(4), 0, 5),
      ElementsAre(AllOf(At(2, "16 of 'a'"), HasSubstr("\nk.cl:7:3: note: called from here"))));
  EXPECT_THAT(run(source, {{1}}, ints(4), 1, 4), ElementsAre(At(2, "12 of 'tile'")));
  EXPECT_THAT(run(source, {{1}}, ints(4), 2, 6), ElementsAre(At(2, "20 of 'own'")));
  EXPECT_THAT(run(source, {{1}}, ints(4), 3, 1), ElementsAre(At(2, "a null pointer")));
}

TEST_F(Bounds, FindsTheObjectOfAPointerThatWasInMemory) {
  const char* source = R"(
kernel void k(global int* a, int which, int n) {
  local int tile[4];
  int own[4];
  int* rows[] = {a, tile, own, (int*)(ulong)16};
  rows[which][n] = 1;
})";
  const std::vector<std::string> names{"16 of 'a'", "16 of 'tile'", "16 of 'own'"};
  for (int which = 0; which < 3; ++which) {
    EXPECT_THAT(run(source, {{1}}, ints(4), which, 3), IsEmpty());
    EXPECT_THAT(run(source, {{1}}, ints(4), which, 4), ElementsAre(At(5, names[which])));
  }
  EXPECT_THAT(run(source, {{1}}, ints(4), 3, 0),
              ElementsAre(At(5, "at address 0x10, where there is no memory")));
}

TEST_F(Bounds, APointerMayBeMadeFromTheDistanceToAnother) {
  EXPECT_THAT(run(R"(
kernel void k(global int* a, global int* b) {
  ulong distance = (ulong)b - (ulong)a;
  ((global int*)((ulong)a + distance))[get_global_id(0)] = 1;
})",
                  {}, ints(1), ints(64)),
              IsEmpty());
}

TEST_F(Bounds, ALoadedDistanceMayBeAddedToAnIntegerButNotToAPointer) {
  const auto with = [&](const std::string& address) {
    return run(R"(
kernel void k(global int* a, global int* b, volatile global long* distance) {
  *distance = (ulong)b - (ulong)a;
  *(global int*)()" +
                   address + R"( + *distance) = 1;
})",
               {{1}}, ints(1), ints(1), ints(2));
  };
  EXPECT_THAT(with("(ulong)a"), IsEmpty());
  EXPECT_THAT(with("(global char*)a"), ElementsAre(At(3, "of 'a', which has 4")));
}

TEST_F(Bounds, APointerThatIsRoundedStaysWithItsObject) {
  const char* source = R"(
kernel void k(global char* a) { ((global int*)((ulong)a + 16 & ~15UL))[get_global_id(0)] = 1; })";
  EXPECT_THAT(run(source, {{8}}, ints(12)), IsEmpty());
  EXPECT_THAT(run(source, {{64}}, ints(12)), ElementsAre(At(1, "[56 times]")));
}

TEST_F(Bounds, KnowsSharedVirtualMemory) {
  const Owned kernel = kernel_of(R"(
kernel void k(global int* middle, global int* global* list, int n) {
  middle[-8 - n] = 1;
  list[0][15 + n] = 2;
  list[1][0] = 3;
})");
  constexpr cl_svm_mem_flags flags = CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER;
  auto* numbers = static_cast<int*>(clSVMAlloc(context, flags, 64, 0));
  auto* list = static_cast<int**>(clSVMAlloc(context, flags, 16, 0));
  int of_the_system = 0;
  list[0] = numbers;
  list[1] = &of_the_system;
  ASSERT_OK(clSetKernelArgSVMPointer(kernel, 0, numbers + 8));
  ASSERT_OK(clSetKernelArgSVMPointer(kernel, 1, static_cast<void*>(list)));
  const auto run_with = [&](int n) {
    check(clSetKernelArg(kernel, 2, sizeof n, &n));
    launch(kernel, {1});
    return reports();
  };
  EXPECT_THAT(run_with(0), IsEmpty());
  EXPECT_EQ(numbers[0] + numbers[15] + of_the_system, 6);
  EXPECT_THAT(run_with(1),
              ElementsAre(At(2, "-4 of the allocation that 'middle' points into, which has 64"),
                          At(3, "offset 64 of")));
  clSVMFree(context, numbers);
  clSVMFree(context, static_cast<void*>(list));
}

}  // namespace
}  // namespace trefoil::test
