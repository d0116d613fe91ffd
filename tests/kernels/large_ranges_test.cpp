// What a GPU's driver may do with a launch that fills it: choose other groups, run several
// work-items in one thread, and rely on where the arguments lie.

#include <cmath>
#include <numeric>

#include "kernel_test.h"

namespace trefoil::test {
namespace {

class LargeRanges : public KernelTest {
 protected:
  // Odd, and enough to fill the device several times.
  int many() const {
    const bool is_gpu = device_info<cl_device_type>(CL_DEVICE_TYPE) == CL_DEVICE_TYPE_GPU;
    const bool is_zink = device_info<std::string>(CL_DEVICE_NAME).starts_with("zink");
    return (is_gpu && is_zink ? device_info<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS) : 1) * 20'000 + 1;
  }

  static std::vector<int> counting(int count) {
    return generate<int>(count, [](int i) { return i * 7 % 1000; });
  }
};

TEST_F(LargeRanges, EachWorkItemRunsOnceAndNoOther) {
  const auto kernel = build_kernel(R"(
    kernel void k(global int* out, int width, int height) {
      out[(get_global_id(2) * height + get_global_id(1)) * width + get_global_id(0)] += 1;
    })");
  const size_t n = many();
  for (const std::vector<size_t>& range :
       {std::vector{n, 1UL, 1UL}, {n / 131, 131, 1}, {3, n / 3, 1}, {37, n / 37 / 5, 5}}) {
    const size_t items = range[0] * range[1] * range[2];
    EXPECT_EQ(run<int>(kernel, {items + 4096, range}, int(range[0]), int(range[1])),
              generate<int>(items + 4096, [&](size_t i) { return i < items; }));
  }
}

TEST_F(LargeRanges, TheSizeOfAGroupStaysAsItWasGiven) {
  const auto kernel = build_kernel(R"(
    kernel void k(global int* out) {
      out[get_global_id(0)] = get_local_size(0) + get_num_groups(0);
    })");
  const size_t groups = many() / 3;
  EXPECT_THAT(run<int>(kernel, {3 * groups, {3 * groups}, {3}}), Each(3 + groups));
}

TEST_F(LargeRanges, BoundsAndBranchesHoldForEachWorkItem) {
  const auto kernel = build_kernel(R"(
    kernel void k(global int* out, global const int* in, int n, int taps) {
      int i = get_global_id(0);
      if (i < 5) return;
      if (i >= n - taps) return;
      int sum = 0;
      for (int tap = 0; tap < taps; ++tap) sum += in[i + tap] * in[tap];
      if (sum % 3 == 0) out[i] = sum;
    })");
  const int n = many() - 300, taps = 7;
  const std::vector<int> in = counting(n);
  const auto expected = generate<int>(many(), [&](int i) {
    if (i < 5 || i >= n - taps) return 0;
    const int sum = std::inner_product(&in[0], &in[taps], &in[i], 0);
    return sum % 3 == 0 ? sum : 0;
  });
  EXPECT_EQ(run<int>(kernel, {expected.size(), {expected.size()}}, upload(in), n, taps), expected);
}

TEST_F(LargeRanges, ARarePathOfOneWorkItemLeavesTheOthersAlone) {
  const auto kernel = build_kernel(R"(
    kernel void k(global float* out) {
      int i = get_global_id(0);
      out[i] = sin(i % 1000 == 0 ? 1e20f : 0.5f);
    })");
  const size_t n = many();
  const std::vector<float> out = run<float>(kernel, {n, {n}});
  for (size_t i = 0; i < n; ++i) ASSERT_NEAR(out[i], std::sin(i % 1000 == 0 ? 1e20F : 0.5), 1e-6);
}

constexpr const char* running_sum = R"(
  kernel void k(global int* sums, global const int* in, int count) {
    for (int turn = 0; turn < count; ++turn) sums[get_global_id(0)] += in[turn];
  })";

TEST_F(LargeRanges, ALoopAddsToMemoryForAnyNumberOfTurns) {
  const auto kernel = build_kernel(running_sum);
  const std::vector<int> in = counting(20);
  for (const int count : {0, 1, 3, 4, 5, 8, 19}) {
    EXPECT_THAT(run<int>(kernel, {100, {100}}, upload(in), count),
                Each(std::accumulate(&in[0], &in[count], 0)));
  }
}

TEST_F(LargeRanges, ALoopThatNeverTurnsTouchesNothing) {
  const auto kernel = build_kernel(R"(
    kernel void k(global int* out, global const int* in, long far, int count) {
      for (int turn = 0; turn < count; ++turn) out[far] += in[turn];
      out[0] = 1;
    })");
  EXPECT_THAT(run<int>(kernel, {1}, upload(counting(4)), cl_long{1} << 36, 0), ElementsAre(1));
}

TEST_F(LargeRanges, ALoopReadsItsOwnStoresThroughAnotherArgument) {
  const auto kernel = build_kernel(running_sum);
  const auto apart = upload(std::vector{1, 2, 3});
  EXPECT_THAT(run<int>(kernel, {1}, apart, 3), ElementsAre(6));

  const auto both = upload(std::vector{1, 2, 3});
  set_arguments(kernel, both, both, 3);
  launch(kernel, {1}, {}, {2});
  EXPECT_THAT(download<int>(both), ElementsAre(1, 2, 12));
}

TEST_F(LargeRanges, APointerMayComeFromTheDistanceBetweenTwoBuffers) {
  const auto kernel = build_kernel(R"(
    kernel void k(global int* out, global int* other, int choice) {
      int before = other[0];
      global int* same = (global int*)((ulong)out + choice * ((ulong)other - (ulong)out));
      *same = before + 1;
      out[0] = other[0];
    })");
  EXPECT_THAT(run<int>(kernel, {1}, upload(std::vector{41}), 1), ElementsAre(42));
}

TEST_F(LargeRanges, SuchAPointerMayBeKeptAsAnInteger) {
  for (const char* way : {"-DWITH_CAST=1", "-DWITH_CAST=0"}) {
    const auto kernel = build_kernel(R"(
      kernel void k(global int* out, global int* other, volatile global ulong* distance, int n) {
        *distance = (ulong)out - (ulong)other;
        union { ulong number; global int* pointer; } kept = {(ulong)other + *distance};
        const int i = get_global_id(0);
        global int* same = WITH_CAST ? (global int*)kept.number : kept.pointer;
        out[i] = 1;
        for (int turn = 0; turn < n; ++turn) out[i] += same[i];
      })",
                                     way);
    const auto other = upload(std::vector{0});
    const auto distance = make_buffer(sizeof(cl_ulong));
    EXPECT_THAT(run<int>(kernel, {1, {1}}, other, distance, 5), ElementsAre(32)) << way;
  }
}

TEST_F(LargeRanges, APointerMayBeAnotherPlusALoadedDistance) {
  const auto measure = build_kernel(R"(
    kernel void k(global int* out, global int* other, global ulong* distance) {
      *distance = (ulong)other - (ulong)out;
    })");
  const auto use = build_kernel(R"(
    kernel void k(global int* out, global int* other, global ulong* distance) {
      int before = other[0];
      *(global int*)((ulong)out + *distance) = before + 1;
      out[0] = other[0];
    })");
  if (!device_info<std::string>(CL_DEVICE_NAME).starts_with("zink")) {
    GTEST_SKIP() << "another driver may take a pointer to stay in its buffer";
  }
  const auto out = upload(std::vector{0}), other = upload(std::vector{41});
  const auto distance = upload(std::vector<cl_ulong>(1));
  for (cl_kernel kernel : {measure.get(), use.get()}) {
    set_arguments(kernel, out, other, distance);
    launch(kernel, {1});
  }
  EXPECT_THAT(download<int>(out), ElementsAre(42));
}

TEST_F(LargeRanges, BytesAreLoadedFromEveryOffsetUpToTheEnd) {
  const auto kernel = build_kernel(R"(
    kernel void k(global uchar16* out, global const uchar* in) {
      out[get_global_id(0)] = vload16(0, in + get_global_id(0));
    })");
  const auto in = generate<cl_uchar>(4096, [](int i) { return i * 13; });
  const size_t places = in.size() - 15;
  EXPECT_EQ(run<cl_uchar>(kernel, {16 * places, {places}}, upload(in)),
            generate<cl_uchar>(16 * places, [&](int i) { return in[i / 16 + i % 16]; }));
}

TEST_F(LargeRanges, EachWorkItemHasItsOwnSmallArray) {
  const auto kernel = build_kernel(R"(
    kernel void k(global int* out, int step) {
      int i = get_global_id(1) * get_global_size(0) + get_global_id(0), own[8];
      for (int place = 0; place < 8; ++place) own[place] = i + place;
      own[i * step % 8] = -1;
      out[i] = own[i % 8] + own[(i + 3) % 8];
    })");
  const auto expected = generate<int>(64 * 24, [](int i) {
    const auto own = [&](int place) { return place == i * 5 % 8 ? -1 : i + place; };
    return own(i % 8) + own((i + 3) % 8);
  });
  EXPECT_EQ(run<int>(kernel, {expected.size(), {64, 24}, {16, 4}}, 5), expected);
}

}  // namespace
}  // namespace trefoil::test
