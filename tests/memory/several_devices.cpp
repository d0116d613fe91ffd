// One context over every device that TREFOIL_DEVICES shows.

#include "memory/image_test.h"

namespace trefoil::test {
namespace {

class SeveralDevices : public ImageTest {
 protected:
  void SetUp() override {
    cl_uint count = 0;
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count));
    if (count < 2) GTEST_SKIP() << "there is one device";
    devices.resize(count);
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, devices.data(), nullptr));
    context = create(clCreateContext, nullptr, count, devices.data(), nullptr, nullptr);
    use(devices[0]);
  }

  // Makes `queue` one of this device, after all earlier work.
  void use(cl_device_id next) {
    check(clFinish(queue));
    device = next;
    queue = make_queue();
  }

  std::vector<cl_device_id> devices;
};

TEST_F(SeveralDevices, TakeTurnsWithABuffer) {
  Bytes expected = noise(1000);
  const auto buffer = upload(expected);
  for (int round = 0; round < 2; ++round) {
    for (cl_device_id next : devices) {
      use(next);
      increment(buffer);
      expected = incremented(expected);
    }
  }
  use(devices[0]);
  EXPECT_EQ(contents(buffer), expected);
}

TEST_F(SeveralDevices, TakeTurnsWithSharedVirtualMemory) {
  Bytes expected = noise(1000), read(1000);
  void* shared = clSVMAlloc(context, 0, expected.size(), 0);
  const auto copy = [&](void* to, const void* from) {
    check(clEnqueueSVMMemcpy(queue, CL_TRUE, to, from, expected.size(), 0, nullptr, nullptr));
  };
  copy(shared, expected.data());
  for (cl_device_id next : devices) {
    use(next);
    if (!device_info<cl_device_svm_capabilities>(CL_DEVICE_SVM_CAPABILITIES)) continue;
    const auto kernel = build_kernel("kernel void k(global uchar* p) { p[get_global_id(0)]++; }");
    ASSERT_OK(clSetKernelArgSVMPointer(kernel, 0, shared));
    launch(kernel, {expected.size()});
    expected = incremented(expected);
  }
  use(devices[0]);
  copy(read.data(), shared);
  EXPECT_EQ(read, expected);
  clSVMFree(context, shared);
}

TEST_F(SeveralDevices, WriteTheirOwnPartsOfOneBufferAtOnce) {
  const auto buffer = upload(Bytes(256 * devices.size()));
  std::vector<Owned<cl_command_queue>> queues;
  for (size_t i = 0; i < devices.size(); ++i) {
    device = devices[i];
    queues.push_back(std::exchange(queue, make_queue()));
    increment(sub_buffer(buffer, 256 * i, 256));
  }
  for (const auto& earlier : queues) check(clFinish(earlier));
  EXPECT_EQ(contents(buffer), Bytes(256 * devices.size(), 1));
}

TEST_F(SeveralDevices, TakeTurnsWithAnImage) {
  const size_t rows = devices.size();
  Bytes expected = noise(16 * (rows + 1));
  const auto image = make_image(plane(4, rows + 1), rgba8, CL_MEM_COPY_HOST_PTR, expected.data());
  const auto kernel = build_kernel(R"(kernel void k(write_only image2d_t to, int y) {
    write_imageui(to, (int2)(get_global_id(0), y), (uint4)y);
  })");
  for (size_t row = 0; row < rows; ++row) {
    use(devices[row]);
    set_arguments(kernel, image, cl_int(row));
    launch(kernel, {4});
    std::fill_n(&expected[16 * row], 16, row);
  }
  for (cl_device_id next : devices) {
    use(next);
    EXPECT_EQ(pixels(image, {4, rows + 1, 1}), expected);
  }
}

}  // namespace
}  // namespace trefoil::test
