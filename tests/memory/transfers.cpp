#include "memory/memory_test.h"

namespace trefoil::test {
namespace {

using Transfers = MemoryTest;

TEST_F(Transfers, MoveMoreThanAllTheStagingMemory) {
  const Bytes bytes = noise((18 << 20) + 3);
  const auto first = make_buffer(bytes.size() + 5);
  const auto second = make_buffer(bytes.size());
  ASSERT_OK(write(first, 5, bytes));
  ASSERT_OK(clEnqueueCopyBuffer(queue, first, second, 5, 0, bytes.size(), 0, nullptr, nullptr));
  EXPECT_TRUE(contents(second) == bytes);
}

TEST_F(Transfers, ALargeAlignedCopyStaysWithinItsRange) {
  constexpr size_t size = (256 << 10) + 48;
  Bytes bytes = noise(2 * size + 64);
  const auto buffer = upload(bytes);
  ASSERT_OK(clEnqueueCopyBuffer(queue, buffer, buffer, 16, size + 32, size, 0, nullptr, nullptr));
  std::copy_n(&bytes[16], size, &bytes[size + 32]);
  EXPECT_TRUE(contents(buffer) == bytes);
}

TEST_F(Transfers, AWriteSeesTheReadBeforeIt) {
  const auto from = upload(noise(4096));
  const auto to = make_buffer(4096);
  Bytes between(4096);
  increment(from);
  ASSERT_OK(
      clEnqueueReadBuffer(queue, from, CL_FALSE, 0, 4096, between.data(), 0, nullptr, nullptr));
  ASSERT_OK(
      clEnqueueWriteBuffer(queue, to, CL_FALSE, 0, 4096, between.data(), 0, nullptr, nullptr));
  EXPECT_EQ(contents(to), incremented(noise(4096)));
}

TEST_F(Transfers, UseMappedMemoryAsTheHostSide) {
  const auto pinned = make_buffer(4096, CL_MEM_ALLOC_HOST_PTR);
  uint8_t* host = map(pinned, CL_MAP_READ | CL_MAP_WRITE, 0, 4096);
  std::ranges::copy(noise(2000), host + 7);
  const auto buffer = make_buffer(2000);
  ASSERT_OK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, 2000, host + 7, 0, nullptr, nullptr));
  increment(buffer);
  ASSERT_OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 2000, host + 2048, 0, nullptr, nullptr));
  EXPECT_EQ(Bytes(host + 2048, host + 4048), incremented(noise(2000)));
  EXPECT_OK(unmap(pinned, host));
}

TEST_F(Transfers, AreCheckedAgainstTheBuffer) {
  const auto buffer = make_buffer(64);
  EXPECT_EQ(write(buffer, 1, Bytes(64)), CL_INVALID_VALUE);
  EXPECT_EQ(write(buffer, SIZE_MAX, Bytes(2)), CL_INVALID_VALUE);
  EXPECT_EQ(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, nullptr, 0, nullptr, nullptr),
            CL_INVALID_VALUE);
  EXPECT_EQ(write(nullptr, 0, Bytes(2)), CL_INVALID_MEM_OBJECT);
}

TEST_F(Transfers, CopiesMayTouchButNotOverlap) {
  const auto buffer = upload(noise(512));
  const auto child = sub_buffer(buffer, 128, 128);
  const auto copy = [&](cl_mem from, size_t from_offset, size_t to_offset) {
    return clEnqueueCopyBuffer(queue, from, buffer, from_offset, to_offset, 64, 0, nullptr,
                               nullptr);
  };
  EXPECT_EQ(copy(buffer, 0, 63), CL_MEM_COPY_OVERLAP);
  EXPECT_EQ(copy(child, 0, 191), CL_MEM_COPY_OVERLAP);
  ASSERT_OK(copy(child, 0, 192));
  Bytes expected = noise(512);
  std::copy_n(&expected[128], 64, &expected[192]);
  EXPECT_EQ(contents(buffer), expected);
}

TEST_F(Transfers, FillWithEveryPatternSize) {
  for (size_t size = 1; size <= 128; size *= 2) {
    for (const Bytes& pattern : {noise(size), Bytes(size, 7)}) {
      SCOPED_TRACE(size);
      const size_t count = 3001;
      Bytes expected = noise((count + 2) * size, 5);
      const auto buffer = upload(expected);
      ASSERT_OK(clEnqueueFillBuffer(queue, buffer, pattern.data(), size, size, count * size, 0,
                                    nullptr, nullptr));
      for (size_t i = 1; i <= count; ++i) std::ranges::copy(pattern, &expected[i * size]);
      EXPECT_TRUE(contents(buffer) == expected);
    }
  }
}

TEST_F(Transfers, LargeFillsCoverEveryByte) {
  const cl_ulong pattern = 0x0123456789abcdef;
  const size_t count = 400'003;
  const auto buffer = make_buffer(count * sizeof pattern);
  ASSERT_OK(clEnqueueFillBuffer(queue, buffer, &pattern, sizeof pattern, 0, count * sizeof pattern,
                                0, nullptr, nullptr));
  EXPECT_TRUE(download<cl_ulong>(buffer) == std::vector(count, pattern));
}

TEST_F(Transfers, FillsAreChecked) {
  const auto buffer = make_buffer(512);
  const Bytes pattern(256);
  const auto fill = [&](size_t pattern_size, size_t offset, size_t size) {
    return clEnqueueFillBuffer(queue, buffer, pattern.data(), pattern_size, offset, size, 0,
                               nullptr, nullptr);
  };
  EXPECT_EQ(fill(0, 0, 4), CL_INVALID_VALUE);
  EXPECT_EQ(fill(3, 0, 6), CL_INVALID_VALUE);
  EXPECT_EQ(fill(256, 0, 256), CL_INVALID_VALUE);
  EXPECT_EQ(fill(4, 2, 4), CL_INVALID_VALUE);
  EXPECT_EQ(fill(4, 0, 6), CL_INVALID_VALUE);
}

TEST_F(Transfers, RectanglesMoveOnlyTheirOwnBytes) {
  const Triple region{5, 3, 2};
  const Triple inside{1, 2, 1};
  const Triple outside{2, 0, 1};
  const Pitches device_pitch{8, 48};
  const Pitches host_pitch{7, 28};
  const size_t device_first = 1 + 2 * 8 + 48;
  const size_t host_first = 2 + 28;
  const Bytes host = noise(100, 2);

  Bytes expected = noise(160);
  const auto buffer =
      make_buffer(160, CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR, expected.data());
  ASSERT_OK(clEnqueueWriteBufferRect(queue, buffer, CL_FALSE, inside.data(), outside.data(),
                                     region.data(), 8, 48, 7, 28, host.data(), 0, nullptr,
                                     nullptr));
  copy_box(&expected[device_first], device_pitch, &host[host_first], host_pitch, region);
  EXPECT_EQ(contents(buffer), expected);

  Bytes read(100);
  const auto copied = upload(read);
  Bytes expected_read(100);
  copy_box(&expected_read[host_first], host_pitch, &host[host_first], host_pitch, region);
  ASSERT_OK(clEnqueueReadBufferRect(queue, buffer, CL_TRUE, inside.data(), outside.data(),
                                    region.data(), 8, 48, 7, 28, read.data(), 0, nullptr, nullptr));
  EXPECT_EQ(read, expected_read);
  ASSERT_OK(clEnqueueCopyBufferRect(queue, buffer, copied, inside.data(), outside.data(),
                                    region.data(), 8, 48, 7, 28, 0, nullptr, nullptr));
  EXPECT_EQ(contents(copied), expected_read);
}

// A GPU moves 16, 4 or 1 byte at a time, and stages some MiB at a time.
TEST_F(Transfers, RectanglesOfEveryWidthAndOfManyRows) {
  const Triple origin{};
  for (const Triple region :
       {Triple{16, 33, 3}, {12, 1, 70}, {1, 900, 2}, {4000, 1100, 2}, {2048, 700, 7}}) {
    const size_t gap = region[0] & -region[0] & 31;
    const Pitches inside{region[0] + gap, (region[0] + gap) * (region[1] + 1)};
    const Pitches outside{region[0] + 16, (region[0] + 16) * region[1]};
    const Bytes host = noise(outside.slice * region[2], 2);
    Bytes expected = noise(inside.slice * region[2]);
    const auto buffer = upload(expected);
    ASSERT_OK(clEnqueueWriteBufferRect(queue, buffer, CL_FALSE, origin.data(), origin.data(),
                                       region.data(), inside.row, inside.slice, outside.row,
                                       outside.slice, host.data(), 0, nullptr, nullptr));
    copy_box(expected.data(), inside, host.data(), outside, region);
    EXPECT_TRUE(contents(buffer) == expected) << region[0];

    Bytes read(host.size()), expected_read(host.size());
    const auto copied = upload(read);
    copy_box(expected_read.data(), outside, host.data(), outside, region);
    ASSERT_OK(clEnqueueReadBufferRect(queue, buffer, CL_TRUE, origin.data(), origin.data(),
                                      region.data(), inside.row, inside.slice, outside.row,
                                      outside.slice, read.data(), 0, nullptr, nullptr));
    EXPECT_TRUE(read == expected_read) << region[0];
    ASSERT_OK(clEnqueueCopyBufferRect(queue, buffer, copied, origin.data(), origin.data(),
                                      region.data(), inside.row, inside.slice, outside.row,
                                      outside.slice, 0, nullptr, nullptr));
    EXPECT_TRUE(contents(copied) == expected_read) << region[0];
  }
}

TEST_F(Transfers, RectanglesInOneBufferMayInterleave) {
  const auto buffer = upload(noise(64));
  const auto copy = [&](Triple to, Triple region, size_t row_pitch) {
    const Triple from{};
    return clEnqueueCopyBufferRect(queue, buffer, buffer, from.data(), to.data(), region.data(),
                                   row_pitch, 0, row_pitch, 0, 0, nullptr, nullptr);
  };
  EXPECT_EQ(copy({3, 0, 0}, {4, 4, 1}, 8), CL_MEM_COPY_OVERLAP);
  EXPECT_EQ(copy({5, 0, 0}, {4, 4, 1}, 8), CL_MEM_COPY_OVERLAP);
  EXPECT_EQ(copy({4, 0, 0}, {4, 0, 1}, 8), CL_INVALID_VALUE);
  EXPECT_EQ(copy({4, 0, 0}, {4, 4, 1}, 3), CL_INVALID_VALUE);
  EXPECT_EQ(copy({4, 5, 0}, {4, 4, 1}, 8), CL_INVALID_VALUE);
  EXPECT_EQ(copy({4, size_t{1} << 61, 0}, {4, 4, 1}, 8), CL_INVALID_VALUE);
  ASSERT_OK(copy({4, 0, 0}, {4, 4, 1}, 8));
  Bytes expected = noise(64);
  copy_box(&expected[4], {8, 0}, expected.data(), {8, 0}, {4, 4, 1});
  EXPECT_EQ(contents(buffer), expected);
}

using Maps = MemoryTest;

TEST_F(Maps, ShowAndTakeChangesUnderEveryFlag) {
  for (const cl_mem_flags flags :
       {CL_MEM_COPY_HOST_PTR, CL_MEM_USE_HOST_PTR, CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR}) {
    for (const cl_map_flags map_flags : {CL_MAP_WRITE, CL_MAP_WRITE_INVALIDATE_REGION}) {
      SCOPED_TRACE(testing::Message() << flags << " " << map_flags);
      Bytes host = noise(1000);
      const auto buffer = make_buffer(host.size(), flags, host.data());
      increment(buffer);
      Bytes expected = incremented(noise(1000));

      uint8_t* pointer = map(buffer, map_flags, 100, 50);
      EXPECT_EQ(pointer == &host[100], flags == CL_MEM_USE_HOST_PTR);
      if (map_flags == CL_MAP_WRITE) {
        EXPECT_EQ(Bytes(pointer, pointer + 50), Bytes(&expected[100], &expected[150]));
      }
      std::fill_n(pointer, 50, 9);
      std::fill_n(&expected[100], 50, 9);
      ASSERT_OK(unmap(buffer, pointer));
      increment(buffer);
      EXPECT_EQ(contents(buffer), incremented(expected));
    }
  }
}

TEST_F(Maps, SurviveAWriteBesideThem) {
  const auto buffer = upload(Bytes(256));
  uint8_t* pointer = map(buffer, CL_MAP_WRITE, 0, 128);
  increment(sub_buffer(buffer, 128, 128));
  std::fill_n(pointer, 128, 1);
  ASSERT_OK(unmap(buffer, pointer));
  EXPECT_EQ(contents(buffer), Bytes(256, 1));
}

TEST_F(Maps, AreCounted) {
  const auto buffer = make_buffer(64);
  const auto count = [&] { return info<cl_uint>(clGetMemObjectInfo, buffer, CL_MEM_MAP_COUNT); };
  uint8_t* first = map(buffer, CL_MAP_READ, 0, 64);
  uint8_t* second = map(buffer, CL_MAP_READ, 0, 32);
  EXPECT_EQ(count(), 2U);
  EXPECT_EQ(unmap(buffer, first + 1), CL_INVALID_VALUE);
  EXPECT_OK(unmap(buffer, first));
  EXPECT_OK(unmap(buffer, second));
  EXPECT_EQ(unmap(buffer, second), CL_INVALID_VALUE);
  EXPECT_EQ(count(), 0U);
}

}  // namespace
}  // namespace trefoil::test
