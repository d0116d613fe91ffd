// Sub-groups of a required size, and the functions of cl_intel_subgroups.

#include <algorithm>
#include <array>
#include <cstdlib>
#include <string_view>

#include "kernels/kernel_test.h"

namespace trefoil::test {
namespace {

using std::to_string;

class SizedSubGroups : public KernelTest, public testing::WithParamInterface<int> {
 protected:
  void SetUp() override {
    REQUIRE_FEATURE("cl_intel_required_subgroup_size");
    const auto probe = make_program(attribute() + "kernel void k() {}");
    if (clBuildProgram(probe, 0, nullptr, "", nullptr, nullptr) != CL_SUCCESS) {
      ASSERT_THAT(device_info<std::string>(CL_DEVICE_NAME), testing::Not(HasSubstr("lanepipe")));
      GTEST_SKIP() << "the device has no sub-groups of that size";
    }
    const char* simulator = std::getenv("TREFOIL_SIMULATOR");
    if (simulator && std::string_view(simulator).starts_with("iris") && size != 8) {
      GTEST_SKIP() << "the simulator runs every kernel at llvmpipe's width";
    }
  }

  std::string attribute() const {
    return "__attribute__((intel_reqd_sub_group_size(" + to_string(size) + "))) ";
  }

  // The body sees `lane`, and `id`, which counts through the launch.
  Owned<cl_kernel> sized_kernel(const std::string& parameters, const std::string& body,
                                const std::string& before = "") const {
    return build_kernel(
        before + attribute() + "kernel void k(" + parameters +
            ") { int lane = get_sub_group_local_id(), id = get_global_linear_id();" + body + "}",
        version_3);
  }

  // In a group of 15 by 10, whose last sub-group is short. `want` takes the lane and that size.
  template <typename Want>
  void expect(const std::string& expression, Want want) {
    constexpr int items = 150;
    const auto kernel = sized_kernel("global int* out", "out[id] = " + expression + ";");
    EXPECT_EQ(
        run<int>(kernel, {items, {15, 10}, {15, 10}}),
        generate<int>(
            items, [&](int i) { return want(i % size, std::min(size, items - i / size * size)); }))
        << expression;
  }

  // In two whole sub-groups.
  template <typename T, typename Want>
  void expect_whole(const std::string& type, const std::string& expression, Want want) {
    const size_t items = 2 * static_cast<size_t>(size);
    const auto kernel = sized_kernel("global " + type + "* out", "out[id] = " + expression + ";");
    EXPECT_EQ(run<T>(kernel, {items, {items}, {items}}),
              generate<T>(2 * size, [&](int i) { return want(i % size); }))
        << expression;
  }

  const int size = GetParam();
};

TEST_P(SizedSubGroups, QueriesAndIdsAgree) {
  const auto kernel = sized_kernel("global int* out", "out[id] = 0;");
  const size_t local = 150;
  const auto query = [&](cl_kernel_sub_group_info name) {
    return info<size_t>(clGetKernelSubGroupInfo, kernel, device, name, sizeof local, &local);
  };
  EXPECT_EQ(query(CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE), size);
  EXPECT_EQ(query(CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE), (local + size - 1) / size);
  expect("get_max_sub_group_size() * 10000 + get_sub_group_size() * 100 + lane",
         [&](int lane, int count) { return size * 10000 + count * 100 + lane; });
}

TEST_P(SizedSubGroups, ReductionsAndScans) {
  expect("sub_group_reduce_add(1) * 10000 + sub_group_scan_exclusive_add(lane)",
         [](int lane, int count) { return count * 10000 + lane * (lane - 1) / 2; });
  expect("lane % 3 ? sub_group_non_uniform_reduce_max((char)lane) : -sub_group_elect()",
         [](int lane, int count) {
           return lane % 3 != 0 ? count - ((count - 1) % 3 == 0 ? 2 : 1) : lane == 0 ? -1 : 0;
         });
  expect("sub_group_clustered_reduce_min(lane, 4) + work_group_reduce_add(100)",
         [](int lane, int) { return (lane & ~3) + 15000; });
}

TEST_P(SizedSubGroups, EachSideOfABranchBroadcastsItsOwnLane) {
  expect_whole<cl_int>("int",
                       "lane & 1 ? sub_group_non_uniform_broadcast(lane * 5, lane & 1) : "
                       "sub_group_non_uniform_broadcast(lane * 7, (lane & 1) + 2)",
                       [](int lane) { return lane % 2 != 0 ? 5 : 14; });
}

TEST_P(SizedSubGroups, BallotsHaveABitForEachLane) {
  expect(
      "sub_group_ballot_find_msb(sub_group_ballot(1)) * 100 + "
      "sub_group_ballot_exclusive_scan(sub_group_ballot(lane % 2))",
      [](int lane, int count) { return (count - 1) * 100 + lane / 2; });
  expect_whole<cl_ulong>("ulong",
                         "as_ulong((sub_group_ballot(lane % 2) & get_sub_group_le_mask()).xy)",
                         [](int lane) { return 0xaaaaaaaaaaaaaaaaUL & ((2UL << lane) - 1); });
}

TEST_P(SizedSubGroups, Shuffles) {
  expect_whole<cl_long>(
      "long",
      "sub_group_shuffle((long)lane << 40, get_max_sub_group_size() - 1 - lane) + "
      "sub_group_shuffle_xor(lane, 3) * 100 + sub_group_rotate((uchar)lane, 1)",
      [&](long lane) { return ((size - 1 - lane) << 40) + (lane ^ 3) * 100 + (lane + 1) % size; });
}

TEST_P(SizedSubGroups, ShufflesOfEveryWidthByAnIndexFromMemory) {
  const auto kernel = sized_kernel("global long* out, global const uint* from", R"(
      const uint source = from[id];
      out[id] = sub_group_shuffle((char)-lane, source) + sub_group_shuffle((short)(300 * lane), source) +
                (long)sub_group_shuffle(1e5f * lane, source) + sub_group_shuffle(-((long)lane << 33 | 1), source);)");
  const auto source = [&](int id) { return (id * 7 + id / 3) % size; };
  EXPECT_EQ(run<cl_long>(kernel, {128, {128}, {128}}, upload(generate<cl_uint>(128, source))),
            generate<cl_long>(128, [&](int id) { return source(id) * (100299 - (1L << 33)) - 1; }));
}

TEST_P(SizedSubGroups, PrivateAndLocalMemoryLoopsAndCalls) {
  std::string long_body;
  for (int line = 0; line < 120; ++line) long_body += "x = x * 3 + (x >> 7);";
  const auto kernel = sized_kernel("global uint* out", R"(
      local uint shared[128];
      uint own[20];
      for (int i = 0; i < 20; ++i) own[i] = i * id;
      uint sum = 0;
      for (int i = 0; i < lane % 5; ++i) sum += own[(i + id) % 20];
      if (lane % 2) sum = stir(sum, out + id); else if (lane % 4) sum = stir(sum + 1, out + id);
      shared[get_local_id(0)] = sum;
      barrier(CLK_LOCAL_MEM_FENCE);
      out[id] += sub_group_shuffle_xor(shared[127 - get_local_id(0)], 1);)",
                                   "__attribute__((noinline)) uint stir(uint x, global uint* p) {" +
                                       long_body + "*p = 1; return x; }");
  const auto sum_of = [&](unsigned id) {
    const unsigned lane = id % size;
    unsigned x = lane % 4 == 2 ? 1 : 0;
    for (unsigned i = 0; i < lane % 5; ++i) x += (i + id) % 20 * id;
    for (int line = 0; lane % 4 != 0 && line < 120; ++line) x = x * 3 + (x >> 7);
    return x;
  };
  EXPECT_EQ(run<cl_uint>(kernel, {256, {256}, {128}}),
            generate<cl_uint>(256, [&](int id) { return sum_of(id ^ 126) + (id % 4 != 0); }));
}

TEST_P(SizedSubGroups, IntelShufflesReachTheNextValue) {
  REQUIRE_FEATURE("cl_intel_subgroups_short");
  expect_whole<int>(
      "int",
      "intel_sub_group_shuffle_down((short4)lane, (short4)(lane + 100), 3).w * 1000 + "
      "intel_sub_group_shuffle_up(lane + 100.f, lane + 0.f, 2)",
      [&](int lane) {
        return (lane + 3 < size ? lane + 3 : lane + 103 - size) * 1000 +
               (lane >= 2 ? lane - 2 : lane + 98 + size);
      });
  expect_whole<int>("int",
                    "intel_sub_group_shuffle((uchar16)lane, 1).sf + intel_sub_group_broadcast("
                    "(char)-lane, 2) * 10 + intel_sub_group_shuffle_xor((long)lane, 2) * 1000 + "
                    "intel_sub_group_scan_inclusive_min((short)-lane) * 100000",
                    [](int lane) { return -19 + (lane ^ 2) * 1000 - lane * 100000; });
}

TEST_P(SizedSubGroups, BlocksOfBuffers) {
  REQUIRE_FEATURE("cl_intel_subgroups_long");
  const auto kernel = sized_kernel("global ulong* out, global const uchar* in", R"(
      const uchar2 bytes = intel_sub_group_block_read_uc2(in + 4);
      const uint word = intel_sub_group_block_read((global const uint*)in);
      const ushort pair = intel_sub_group_block_read_us4((global const ushort*)in).w;
      intel_sub_group_block_write_ul4(out, (ulong4)(bytes.x, bytes.y, word >> 24, pair & 255));)");
  const auto in = upload(generate<cl_uchar>(512, [](int i) { return i; }));
  const auto items = static_cast<size_t>(size);
  EXPECT_EQ(
      run<cl_ulong>(kernel, {4 * items, {items}, {items}}, in),
      generate<cl_ulong>(4 * size, [&](int i) {
        const int lane = i % size;
        const std::array places{4 + lane, 4 + size + lane, 4 * lane + 3, 2 * (3 * size + lane)};
        return places.at(i / size) % 256;
      }));
}

TEST_P(SizedSubGroups, BlocksOfImagesAreBytes) {
  REQUIRE_FEATURE("cl_intel_subgroups_char");
  constexpr int width = 40;
  constexpr int row_bytes = 4 * width;
  const auto pattern = [](int i) { return i * 7 % 251; };
  const auto image_of = [&](cl_image_format format, size_t pixels) {
    std::vector<cl_uchar> bytes = generate<cl_uchar>(3 * row_bytes, pattern);
    const cl_image_desc shape{
        .image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = pixels, .image_height = 3};
    return create(clCreateImage, context, CL_MEM_COPY_HOST_PTR, &format, &shape,
                  static_cast<void*>(bytes.data()));
  };
  const auto from = image_of({CL_RGBA, CL_SNORM_INT8}, width);
  const auto to = image_of({CL_R, CL_UNORM_INT8}, row_bytes);
  const auto kernel =
      sized_kernel("global uint2* out, read_only image2d_t from, write_only image2d_t to", R"(
      out[id] = intel_sub_group_block_read2(from, (int2)(-3, 2));
      intel_sub_group_block_write_us2(to, (int2)(100, 2), (ushort2)(lane * 257));)");
  const auto items = static_cast<size_t>(size);
  EXPECT_EQ(
      run<cl_uchar>(kernel, {8 * items, {items}, {items}}, from, to),
      generate<cl_uchar>(8 * size, [&](int i) {
        const int column = i / 8 * 4 + i % 4 - 3;
        return pattern(2 * row_bytes + std::clamp(column >> 2, 0, width - 1) * 4 + (column & 3));
      }));
  std::vector<cl_uchar> written(size_t{3} * row_bytes);
  const std::array<size_t, 3> origin{};
  const std::array<size_t, 3> region{row_bytes, 3, 1};
  ASSERT_OK(clEnqueueReadImage(queue, to, CL_TRUE, origin.data(), region.data(), 0, 0,
                               written.data(), 0, nullptr, nullptr));
  EXPECT_EQ(written, generate<cl_uchar>(3 * row_bytes, [&](int i) {
              const int offset = i - 2 * row_bytes - 100;
              return offset >= 0 && offset < 2 * size ? offset / 2 : pattern(i);
            }));
}

INSTANTIATE_TEST_SUITE_P(Of, SizedSubGroups, testing::Values(4, 8, 16, 32, 64),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace trefoil::test
