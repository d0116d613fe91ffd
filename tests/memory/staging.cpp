#include <unistd.h>

#include <fstream>

#include "memory/memory_test.h"

namespace trefoil::test {
namespace {

using Staging = MemoryTest;

// No command is enqueued, so nothing else makes the driver submit its uploads.
TEST_F(Staging, ImagesThatAreOnlyMadeAndReleasedDoNotPileUp) {
  if (!device_info<std::string>(CL_DEVICE_NAME).starts_with("zink"))
    GTEST_SKIP() << "it is zink's fault";
  const cl_image_format format{CL_RGBA, CL_UNORM_INT8};
  const cl_image_desc size{CL_MEM_OBJECT_IMAGE2D, 1024, 1024};
  Bytes pixels(4 << 20);
  const auto resident_bytes = [] {
    size_t mapped = 0, resident = 0;
    std::ifstream("/proc/self/statm") >> mapped >> resident;
    return resident * getpagesize();
  };
  const size_t before = resident_bytes(), count = 500;
  for (size_t i = 0; i < count; ++i) {
    create(clCreateImage, context, CL_MEM_COPY_HOST_PTR, &format, &size, pixels.data());
  }
  EXPECT_LT(resident_bytes(), before + count * pixels.size() * 3 / 4);
}

}  // namespace
}  // namespace trefoil::test
