// Bytes cross to and from a GPU when they are needed, and only then.

#include "device/recording_gpu.h"

namespace trefoil::test {
namespace {

class Movement : public RecordingTest {
 protected:
  void run_on(cl_device_id where, cl_mem buffer, bool writes) {
    device = where;
    queue = make_queue();
    const auto kernel = build_kernel(writes ? "kernel void k(global char* p) { *p = 1; }"
                                            : "kernel void k(constant char* p) {}");
    set_arguments(kernel, buffer);
    launch(kernel, {1});
    check(clFinish(queue));
  }

  void map_and_unmap(cl_mem buffer, cl_map_flags flags, size_t size) const {
    void* pointer =
        clEnqueueMapBuffer(queue, buffer, CL_TRUE, flags, 0, size, 0, nullptr, nullptr, nullptr);
    check(clEnqueueUnmapMemObject(queue, buffer, pointer, 0, nullptr, nullptr));
    check(clFinish(queue));
  }

  // Up and down, since the last call.
  std::pair<int, int> moved() {
    return {std::exchange(record.uploaded, 0), std::exchange(record.downloaded, 0)};
  }
};

TEST_F(Movement, ReadersShareAndWritersTakeOver) {
  use_gpu(false, true);
  cl_device_id gpu = device;
  const auto buffer = upload(std::vector<char>(1024));
  download<char>(buffer);
  EXPECT_EQ(moved(), std::pair(0, 0));
  run_on(gpu, buffer, false);
  run_on(cpu, buffer, false);
  run_on(gpu, buffer, true);
  EXPECT_EQ(moved(), std::pair(1024, 0));
  run_on(cpu, buffer, false);
  run_on(gpu, buffer, false);
  EXPECT_EQ(moved(), std::pair(0, 1024));
}

TEST_F(Movement, OnlyASubBuffersBytesMove) {
  use_gpu(false, true);
  cl_device_id gpu = device;
  const auto buffer = upload(std::vector<char>(1024));
  const cl_buffer_region region{256, 128};
  const auto part = create(clCreateSubBuffer, buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &region);
  run_on(gpu, part, true);
  EXPECT_EQ(moved(), std::pair(128, 0));
  run_on(cpu, buffer, true);
  EXPECT_EQ(moved(), std::pair(0, 128));
}

TEST_F(Movement, UnwrittenAndDiscardedBytesStay) {
  const auto buffer = make_buffer(1024);
  run_on(device, buffer, true);
  map_and_unmap(buffer, CL_MAP_WRITE_INVALIDATE_REGION, 100);
  EXPECT_EQ(moved(), std::pair(100, 0));
  map_and_unmap(buffer, CL_MAP_READ, 300);
  EXPECT_EQ(moved(), std::pair(0, 200));
}

TEST_F(Movement, UnifiedMemoryIsMappedDirectly) {
  use_gpu(true, false);
  const auto buffer = make_buffer(1024, CL_MEM_ALLOC_HOST_PTR);
  run_on(device, buffer, true);
  map_and_unmap(buffer, CL_MAP_READ | CL_MAP_WRITE, 1024);
  run_on(device, buffer, true);
  EXPECT_EQ(moved(), std::pair(0, 0));
  EXPECT_EQ(last_launch().globals.at(0)->usage, PIPE_USAGE_STAGING);
}

TEST_F(Movement, AFailedAllocationLeavesTheBufferUsable) {
  std::vector<char> host(64, 5);
  const auto buffer = make_buffer(host.size(), CL_MEM_USE_HOST_PTR, host.data());
  const auto migrate = [&] {
    Owned<cl_event> event;
    check(clEnqueueMigrateMemObjects(queue, 1, buffer.address(), 0, 0, nullptr, event.out()));
    clWaitForEvents(1, event.address());
    return info<cl_int>(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
  };
  record.out_of_memory = true;
  EXPECT_EQ(creation_code(clCreateBuffer, context, 0, 64, nullptr),
            CL_MEM_OBJECT_ALLOCATION_FAILURE);
  EXPECT_EQ(migrate(), CL_MEM_OBJECT_ALLOCATION_FAILURE);
  record.out_of_memory = false;
  EXPECT_EQ(migrate(), CL_COMPLETE);
  EXPECT_EQ(download<char>(buffer), std::vector<char>(64, 5));
}

}  // namespace
}  // namespace trefoil::test
