// Kernels on which one of lanepipe's guesses or shortcuts would be wrong, through the public API.

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "kernels/kernel_test.h"

namespace trefoil::test {
namespace {

using Guesses = KernelTest;

std::vector<int> counting(int count) {
  return generate<int>(count, [](int i) { return i; });
}

// A page of integers with no memory on either side.
class FencedPage {
 public:
  FencedPage() {
    mprotect(data(), bytes, PROT_READ | PROT_WRITE);
    std::iota(data(), data() + count, 0);
  }
  ~FencedPage() { munmap(pages_, 3 * bytes); }
  FencedPage(const FencedPage&) = delete;
  FencedPage& operator=(const FencedPage&) = delete;

  int* data() const { return static_cast<int*>(pages_) + count; }

  const size_t bytes = sysconf(_SC_PAGESIZE);
  const int count = int(bytes / sizeof(int));

 private:
  void* pages_ = mmap(nullptr, 3 * bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
};

TEST_F(Guesses, InactiveLanesTouchNothing) {
  const FencedPage page;
  const auto in = make_buffer(page.bytes, CL_MEM_USE_HOST_PTR, page.data());
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out, global int* in, int n) {
        int g = get_global_id(0), i = g - 3;
        if (i >= 0 && i < n) out[g] += in[i] + in[n - 1 - i] + ((global uchar*)in)[4 * i + 3];
        if (i >= 0 && i < n / 3) out[g] += in[3 * i] - 3 * i + n / (i + 1) - (n + 0L) / (i + 1);
        if (i >= 0 && i < n / 4) out[g] += vload4(i, in).w - 4 * i - 3;
        if (i >= 0 && i < n) out[g] += in[in[i]] - i;
      })");
  const size_t items = page.count + 77;
  EXPECT_EQ(run<int>(kernel, {items, {items}}, in, page.count), generate<int>(items, [&](int g) {
              return g >= 3 && g - 3 < page.count ? page.count - 1 : 0;
            }));
  check(clFinish(queue));
}

TEST_F(Guesses, MirroredAndSharedIndicesStayInTheirPage) {
  const FencedPage page;
  const auto in = make_buffer(page.bytes, CL_MEM_USE_HOST_PTR, page.data());
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out, global const int* in, int n) {
        int g = get_global_id(0), i = g - 77;
        if (i < 0) i = -i;
        if (i >= n) i = 2 * n - 2 - i;
        out[g] = in[i] * 3 + in[(g + n - 200) / 2];
      })");
  const int n = page.count;
  const size_t items = n + 200;
  EXPECT_EQ(run<int>(kernel, {items, {items}}, in, n), generate<int>(items, [&](int g) {
              const int i = std::abs(g - 77);
              return (i >= n ? 2 * n - 2 - i : i) * 3 + (g + n - 200) / 2;
            }));
  check(clFinish(queue));
}

TEST_F(Guesses, NarrowIndicesWrapInsideAGang) {
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out, global int* in, int lead) {
        int i = get_global_id(0);
        out[i] = in[(uchar)(i + lead)] + 1000 * in[128 + (char)(i + lead)];
      })");
  EXPECT_EQ(
      run<int>(kernel, {1024, {1024}}, upload(counting(256)), 5),
      generate<int>(1024, [](int i) { return uint8_t(i + 5) + 1000 * (128 + int8_t(i + 5)); }));
}

TEST_F(Guesses, AQuotientChangesInsideAGang) {
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out, global int* in, int width) {
        int i = get_global_id(0);
        out[i] = in[i] * (i / width) + in[i % width];
      })");
  const auto in = upload(counting(20000));
  for (const int width : {1000, 64, 7, 1}) {
    EXPECT_EQ(run<int>(kernel, {20000, {20000}}, in, width),
              generate<int>(20000, [=](int i) { return i * (i / width) + i % width; }));
  }
}

TEST_F(Guesses, ACommonDivisorGivesExactQuotients) {
  const auto kernel = build_kernel(R"(
      kernel void k(global uint* out, global uint* in, uint divisor) {
        int i = get_global_id(0);
        out[i] = i % 2 ? in[i] / divisor : (int)in[i] / (int)divisor;
      })");
  for (const uint32_t divisor : {1U, 3U, 49U, 65537U, 0x7fffffffU, 0xfffffffdU}) {
    // The largest multiples, and their neighbours.
    const auto in = generate<uint32_t>(
        600, [=](int i) { return (UINT32_MAX / divisor - i / 6) * divisor + i / 2 % 3 - 1; });
    EXPECT_EQ(run<uint32_t>(kernel, {600, {600}}, upload(in), divisor),
              generate<uint32_t>(600, [&](int i) {
                return i % 2 ? in[i] / divisor : uint32_t(int32_t(in[i]) / int32_t(divisor));
              }));
  }
}

TEST_F(Guesses, ComponentsKeepTheirPlacesUnlessAllAreTreatedAlike) {
  const auto kernel = build_kernel(R"(
      kernel void k(global int4* out, global int4* in, int n) {
        int i = get_global_id(0);
        if (i >= n) return;
        out[i] = in[i] * 3 + n;
        out[n + i] = in[n + i] + (int4)(0, 1, 2, 3);
        out[2 * n + i] = in[2 * n + i] + i;
        out[3 * n + i] = in[3 * n + i].yxwz;
      })");
  constexpr int n = 203;
  EXPECT_EQ(run<int>(kernel, {size_t{16} * n, {256}}, upload(counting(16 * n)), n),
            generate<int>(16 * n, [](int j) {
              return std::array{3 * j + n, j + j % 4, j + j / 4 % n, j ^ 1}.at(j / (4 * n));
            }));
}

TEST_F(Guesses, AGangThatIsGivenUpRepeatsNoEffect) {
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out, global int* in, int n) {
        int i = get_global_id(0);
        out[i] += 1;
        out[i] += in[min(i, n)];
      })");
  EXPECT_EQ(run<int>(kernel, {4096, {4096}}, upload(counting(100)), 99),
            generate<int>(4096, [](int i) { return 1 + std::min(i, 99); }));
}

TEST_F(Guesses, OneBufferMayBeTwoArguments) {
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out, global int* in, int n) {
        int row = get_global_id(0) * (n + 1);
        for (int j = 0; j < n; j++) out[row + j + 1] = in[row + j] + 1;
      })");
  constexpr int row = 41;
  const std::vector<int> zeros(size_t{64} * row);
  const auto separate = run<int>(kernel, {zeros.size(), {64}}, upload(zeros), row - 1);
  EXPECT_EQ(separate, generate<int>(64 * row, [](int i) { return i % row != 0; }));

  const auto both = upload(zeros);
  set_arguments(kernel, both, both, row - 1);
  launch(kernel, {64});
  EXPECT_EQ(download<int>(both), generate<int>(64 * row, [](int i) { return i % row; }));
}

TEST_F(Guesses, LateSumsAllArrive) {
  const auto kernel = build_kernel(R"(
      kernel void k(global uint* bins, uint count) {
        uint i = get_global_id(0);
        atomic_add(&bins[i * 2654435761u % count], i);
        atomic_dec(bins);
      })");
  constexpr uint32_t items = 300'001;
  for (const uint32_t count : {1U, 100U, 5000U}) {
    std::vector<uint32_t> expected(count);
    for (uint32_t i = 0; i < items; ++i) expected[i * 2654435761U % count] += i;
    expected[0] -= items;
    EXPECT_EQ(run<uint32_t>(kernel, {count, {items}}, count), expected);
  }
}

TEST_F(Guesses, AMaximumThatIsNotWrittenStillAnswers) {
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out) {
        int i = get_global_id(0);
        out[i] = 10;
        int before = atomic_max(out + i, i);
        out[i] += 100 * before;
      })");
  EXPECT_EQ(run<int>(kernel, {64, {64}}),
            generate<int>(64, [](int i) { return std::max(i, 10) + 1000; }));
}

TEST_F(Guesses, ARetriedExchangeGivesEachItsOwnNumber) {
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out, volatile global int* counter) {
        int i = get_global_id(0), seen = 0, expected;
        if (i % 5 == 0) return;
        do {
          expected = seen;
          seen = atomic_cmpxchg(counter, expected, expected + 1);
        } while (seen != expected);
        out[seen] += 1;
      })");
  EXPECT_THAT(run<int>(kernel, {4000, {5000}}, upload(std::vector{0})), Each(1));
}

TEST_F(Guesses, ALockIsReleasedWhileOthersWait) {
  const auto kernel = build_kernel(R"(
      kernel void k(volatile global int* out) {
        while (atomic_cmpxchg(out, 0, 1) != 0) {}
        out[1] += 2;
        atomic_xchg(out, 0);
      })");
  EXPECT_THAT(run<int>(kernel, {2, {3000}}), ElementsAre(0, 6000));
}

TEST_F(Guesses, TheQuickInverseRootKeepsItsEnds) {
  const auto kernel = build_kernel(R"(
      kernel void k(global float* out, global float* in) {
        out[get_global_id(0)] = native_rsqrt(in[get_global_id(0)]);
      })");
  auto in = generate<float>(256, [](int i) { return std::pow(1.9, i - 128); });
  in[1] = 0;
  in[2] = INFINITY;
  EXPECT_THAT(run<float>(kernel, {256, {256}}, upload(in)),
              testing::Pointwise(testing::FloatEq(), generate<float>(256, [&](int i) {
                                   return 1 / std::sqrt(double{in[i]});
                                 })));
}

TEST_F(Guesses, AWrittenInverseRootIsNotTheQuickOne) {
  const auto kernel = build_kernel(R"(
      kernel void k(global float* out, global float* in) {
        out[get_global_id(0)] = 1.0f / sqrt(in[get_global_id(0)]);
      })");
  const auto in = generate<float>(256, [](int i) { return std::pow(1.7, i - 190); });
  EXPECT_EQ(run<float>(kernel, {256, {256}}, upload(in)),
            generate<float>(256, [&](int i) { return 1 / std::sqrt(in[i]); }));
}

TEST_F(Guesses, StoresPastTheCacheNeedNoAlignment) {
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out, int lead) { out[get_global_id(0) + lead] = get_global_id(0); })");
  constexpr int items = 11 << 20;
  for (const int lead : {0, 3}) {
    const auto out = run<int>(kernel, {items + 3, {items}}, lead);
    int wrong = 0;
    for (int i = 0; i < items; ++i) wrong += out[i + lead] != i;
    EXPECT_EQ(wrong, 0);
  }
}

TEST_F(Guesses, TheFirstIdMayBeTheRow) {
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out, int width) {
        local int tile[5][12];
        int row = get_local_id(0), column = get_local_id(1);
        tile[row][column] = 1000 * get_global_id(0) + get_global_id(1);
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(0) * width + get_global_id(1)] = tile[row][11 - column];
      })");
  EXPECT_EQ(run<int>(kernel, {360, {10, 36}, {5, 12}}, 36), generate<int>(360, [](int i) {
              return i / 36 * 1000 + i % 36 / 12 * 12 + 11 - i % 12;
            }));
}

TEST_F(Guesses, RowsThatTouchMoveAsRecords) {
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out, global int* in, int width, int height) {
        int x = get_global_id(0), y = get_global_id(1);
        if (x >= width || y >= height) return;
        out[x * height + y] = in[y * width + x];
        out[(height + y) * width + x] = in[x * height + y];
      })");
  constexpr int width = 301, height = 75, count = width * height;
  const auto out =
      run<int>(kernel, {size_t{2} * count, {320, 80}}, upload(counting(count)), width, height);
  EXPECT_EQ(out, generate<int>(2 * count, [](int i) {
              if (i < count) return i % height * width + i / height;
              return i % width * height + (i - count) / width;
            }));
}

TEST_F(Guesses, RaggedRowsRunAlone) {
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out, global int* starts, global int* values) {
        int row = get_global_id(0), sum = 0;
        for (int j = starts[row]; j < starts[row + 1]; j++) sum += values[j];
        out[row] = sum;
      })");
  const auto starts = generate<int>(101, [](int row) { return row * row; });
  EXPECT_EQ(run<int>(kernel, {100, {100}}, upload(starts), upload(counting(10000))),
            generate<int>(100, [](int row) { return (2 * row + 1) * (row * row + row); }));
}

TEST_F(Guesses, EveryRowOfARaggedGroupEndsWithIt) {
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out, global int* in) {
        int x = get_local_id(0), y = get_local_id(1);
        if (in[x] < 0) return;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[y * 32 + x] = 1;
      })");
  EXPECT_EQ(run<int>(kernel, {256, {19, 8}, {19, 8}}, upload(counting(32))),
            generate<int>(256, [](int i) { return i % 32 < 19; }));
}

TEST_F(Guesses, TheThirdOperandAloneMayHaveAStride) {
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out, float x) {
        int i = get_global_id(0);
        out[i] = fma(x, x, as_float(0x4b000000 + i));
      })");
  EXPECT_EQ(run<int>(kernel, {256, {256}}, 3.0F),
            generate<int>(256, [](int i) { return (1 << 23) + i + 9; }));
}

TEST_F(Guesses, ACalledFunctionMayReturnABoolean) {
  const auto kernel = build_kernel(R"(
      #define TEN(s) s s s s s s s s s s
      __attribute__((noinline)) bool is_odd(uint x) {
        TEN(TEN(x = x * (x | 1) + 2;))
        return x & 1;
      }
      kernel void k(global int* out) {
        int i = get_global_id(0);
        out[i] = is_odd(i) + 2 * is_odd(i / 2);
      })");
  EXPECT_EQ(run<int>(kernel, {100, {100}}), generate<int>(100, [](int i) { return i % 4; }));
}

TEST_F(Guesses, APrivateIndexMayAlsoServeAsAFloat) {
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out, global float* in) {
        int i = get_global_id(0);
        char table[64];
        for (int j = 0; j < 64; j++) table[j] = 2 * j + i;
        out[i] = table[as_int(in[i])] + table[as_int(in[1])] + (in[i] < in[1]);
      })");
  EXPECT_EQ(run<int>(kernel, {32, {32}}, upload(counting(32))),
            generate<int>(32, [](int i) { return 4 * i + 2 + (i < 1); }));
}

TEST_F(Guesses, ABarrierAloneKeepsASubGroupTogether) {
  REQUIRE_FEATURE("cl_khr_subgroups");
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out) {
        local int tile[64][64];
        int x = get_local_id(0), y = get_local_id(1), other = x ^ (get_max_sub_group_size() - 1);
        tile[x][y] = x + 1;
        sub_group_barrier(CLK_LOCAL_MEM_FENCE);
        out[x * 32 + y] = tile[other][y] - other;
      })",
                                   version_3);
  EXPECT_THAT(run<int>(kernel, {512, {16, 32}, {16, 32}}), Each(1));
}

TEST_F(Guesses, TheArmsOfALongChainMayComeInAnyOrder) {
  std::string source =
      "kernel void k(global int* out, global int* in) { int i = get_global_id(0), x = in[i], y = "
      "0;";
  for (int arm = 0; arm < 60; ++arm) {
    const std::string number = std::to_string(arm);
    source += "if (x == " + number + ") { out[i] = 1000; y = 3 * " + number + "; } else ";
  }
  const auto kernel = build_kernel(source + "y = -1; out[i] += y; }");
  EXPECT_EQ(run<int>(kernel, {100, {100}}, upload(counting(100))),
            generate<int>(100, [](int i) { return i < 60 ? 1000 + 3 * i : -1; }));
}

}  // namespace
}  // namespace trefoil::test
