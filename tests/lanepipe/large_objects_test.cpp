// 32-bit indices that wrap between neighbouring lanes, and stay within an object of about 4 GiB.

#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <string>

#include "kernels/kernel_test.h"

namespace trefoil::test {
namespace {

constexpr size_t four_gibibytes = size_t{1} << 32;

// Only the pages that a test touches take any memory.
class LargeObjects : public KernelTest {
 public:
  LargeObjects() = default;
  LargeObjects(const LargeObjects&) = delete;
  LargeObjects& operator=(const LargeObjects&) = delete;
  ~LargeObjects() override { munmap(bytes, size); }

 protected:
  // What lies past 4 GiB is zero, and only a wrong stride leads there.
  static constexpr size_t size = 5 * four_gibibytes;
  uint8_t* bytes = static_cast<uint8_t*>(mmap(nullptr, size, PROT_READ | PROT_WRITE,
                                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
};

TEST_F(LargeObjects, AWideStrideJumpsTheGapBehindABuffer) {
  constexpr uint32_t stride = 1 << 24;
  constexpr uint32_t lead = 0U - 3 * stride;
  constexpr size_t buffer_size = four_gibibytes - stride + 1;
  if (device_info<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE) < buffer_size) GTEST_SKIP();
  for (uint32_t i = 0; i < 64; ++i) bytes[uint32_t{lead + i * stride}] = 7;
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out, global uchar* in, uint lead) {
        const uint i = get_global_id(0);
        out[i] = in[lead + (i << 24)];
      })");
  const auto in = make_buffer(buffer_size, CL_MEM_USE_HOST_PTR, bytes);
  EXPECT_THAT(run<int>(kernel, {64, {64}}, in, lead), Each(7));
}

TEST_F(LargeObjects, MayBeReachedWithoutBeingArguments) {
  constexpr uint32_t lead = 0U - 3;
  for (uint32_t i = 0; i < 1024; ++i) {
    bytes[uint32_t{lead + i}] = 7;
    std::fill_n(bytes + 4 * size_t{uint32_t{lead + i}}, 4, 7);
  }
  const auto address = reinterpret_cast<cl_ulong>(bytes);
  for (const std::string statement : {"out[i] = ((global uchar4*)*stored)[lead + i];",
                                      "out[i] = ((global uchar*)number)[lead + i];",
                                      R"(float sum = 0;
              for (int j = 0; j < turns; ++j) sum += 7 * sqrt(sqrt(1 / 7.0f * ((global uchar*)*stored)[lead + i * i % 61 + j]));
              out[i] = rint(sum / turns);)"}) {
    const auto kernel = build_kernel(R"(
        kernel void k(global uchar4* out, global ulong* stored, ulong number, uint lead, int turns) {
          const uint i = get_global_id(0);)" +
                                     statement + "}");
    EXPECT_THAT(
        run<uint8_t>(kernel, {4096, {1024}}, upload(std::vector{address}), address, lead, 16),
        Each(7))
        << statement;
  }
}

}  // namespace
}  // namespace trefoil::test
