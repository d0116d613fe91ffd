// With a second queue, a GPU's long transfers leave the stream of its kernels.

#include "memory/memory_test.h"

namespace trefoil::test {
namespace {

class SideTransfers : public MemoryTest {
 protected:
  // More chunks than are in flight at once, and a part of one.
  static constexpr size_t large = (17 << 20) + 3;
  static constexpr size_t touched = 256;

  // Adds one to the first and the last bytes of a buffer of `size`.
  Owned<cl_event> increment_ends(cl_mem buffer, cl_uint size, cl_event after = nullptr) const {
    set_arguments(kernel_, buffer, size);
    Owned<cl_event> done;
    check(clEnqueueNDRangeKernel(queue, kernel_, 1, nullptr, &touched, nullptr, after ? 1 : 0,
                                 after ? &after : nullptr, done.out()));
    return done;
  }
  static Bytes with_ends_incremented(const Bytes& bytes) {
    return incremented(incremented(bytes, 0, touched), bytes.size() - touched);
  }

  const Owned<cl_command_queue> other = make_queue(CL_QUEUE_PROFILING_ENABLE);

 private:
  const Owned<cl_kernel> kernel_ = build_kernel(R"(
      kernel void k(global uchar* p, uint size) {
        p[get_global_id(0)]++;
        p[size - 1 - get_global_id(0)]++;
      })");
};

TEST_F(SideTransfers, KeepTheOrderOfTheirQueue) {
  const auto buffer = upload(noise(large, 2));
  const Bytes written = noise(large);
  increment_ends(buffer, large);
  ASSERT_OK(
      clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, large, written.data(), 0, nullptr, nullptr));
  increment_ends(buffer, large);
  EXPECT_TRUE(contents(buffer) == with_ends_incremented(written));
}

TEST_F(SideTransfers, FollowTheFirstContents) {
  for (const cl_mem_flags flags :
       {CL_MEM_COPY_HOST_PTR, CL_MEM_USE_HOST_PTR, CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR}) {
    Bytes expected = noise(3 << 20), first = expected;
    const auto buffer = make_buffer(first.size(), flags, first.data());
    EXPECT_TRUE(contents(buffer) == expected) << flags;
    const Bytes written = noise(1 << 20, 2);
    ASSERT_OK(write(buffer, 1001, written));
    std::ranges::copy(written, &expected[1001]);
    EXPECT_TRUE(contents(buffer) == expected) << flags;
  }
}

TEST_F(SideTransfers, StreamBetweenQueuesFromPlainAndMappedMemory) {
  constexpr size_t piece = 1 << 20, pieces = 6;
  const auto pinned = make_buffer(piece * pieces, CL_MEM_ALLOC_HOST_PTR);
  Bytes plain(piece * pieces);
  const auto reader = make_queue();
  const std::array buffers{make_buffer(piece), make_buffer(piece)};
  for (uint8_t* host : {plain.data(), map(pinned, CL_MAP_READ | CL_MAP_WRITE, 0, plain.size())}) {
    std::array<Owned<cl_event>, 2> emptied;
    Owned<cl_event> written;
    for (size_t i = 0; i < pieces; ++i) {
      std::ranges::copy(noise(piece, i), host + i * piece);
      const Owned<cl_event>& free = emptied.at(i % 2);
      ASSERT_OK(clEnqueueWriteBuffer(other, buffers.at(i % 2), CL_FALSE, 0, piece, host + i * piece,
                                     i < 2 ? 0 : 1, i < 2 ? nullptr : free.address(),
                                     written.out()));
      const auto ran = increment_ends(buffers.at(i % 2), piece, written);
      ASSERT_OK(clEnqueueReadBuffer(reader, buffers.at(i % 2), CL_FALSE, 0, piece, host + i * piece,
                                    1, ran.address(), emptied.at(i % 2).out()));
    }
    ASSERT_OK(clFinish(reader));
    for (size_t i = 0; i < pieces; ++i) {
      EXPECT_TRUE(Bytes(host + i * piece, host + (i + 1) * piece) ==
                  with_ends_incremented(noise(piece, i)))
          << i;
    }
    EXPECT_LT(info<cl_ulong>(clGetEventProfilingInfo, written, CL_PROFILING_COMMAND_START),
              info<cl_ulong>(clGetEventProfilingInfo, written, CL_PROFILING_COMMAND_END));
  }
}

}  // namespace
}  // namespace trefoil::test
