// What only a GPU's driver gets wrong. These pass on any device.

#include <bit>
#include <cstdint>
#include <numeric>

#include "kernels/kernel_test.h"

namespace trefoil::test {
namespace {

using Gpu = KernelTest;

// Each group first reads the message, so that its cache holds the old one.
TEST_F(Gpu, AcquiringShowsWhatWasStoredBeforeTheRelease) {
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out, global int* messages, global atomic_int* turn) {
        int group = get_group_id(0), i = get_local_id(0);
        out[16 + group] = messages[i + 31];
        while (atomic_load_explicit(turn, memory_order_acquire, memory_scope_device) != group) {}
        out[group] = messages[i + group];
        messages[i + group + 1] = group + 1;
        atomic_store_explicit(turn, group + 1, memory_order_release, memory_scope_device);
      })",
                                   version_3);
  const auto out =
      run<int>(kernel, {32, {16}, {1}}, upload(std::vector<int>(32)), upload<int>({0}));
  EXPECT_EQ(std::vector(out.begin(), out.begin() + 16), generate<int>(16, [](int i) { return i; }));
}

TEST_F(Gpu, ALoopThatOnlyLoadsStillWaits) {
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out, global atomic_uint* lock) {
        for (uint round = 0; round < get_global_id(0) % 6; ++round) {
          const uint ticket = atomic_fetch_add(lock, 1);
          while (atomic_load_explicit(lock + 1, memory_order_relaxed) != ticket) {}
          atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acquire, memory_scope_device);
          *out += 1;
          atomic_store_explicit(lock + 1, ticket + 1, memory_order_release);
        }
      })",
                                   version_3);
  EXPECT_THAT(run<int>(kernel, {1, {60}, {1}}, upload<int>({0, 0})), ElementsAre(150));
}

TEST_F(Gpu, ALocalAtomicLoadStaysInItsLoop) {
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out) {
        local atomic_int flag;
        int i = get_local_id(0);
        if (i == 0) atomic_init(&flag, 0);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i == 127) atomic_store_explicit(&flag, 7, memory_order_relaxed, memory_scope_work_group);
        if (i == 0) {
          while (!(*out = atomic_load_explicit(&flag, memory_order_relaxed, memory_scope_work_group))) {}
        }
      })",
                                   version_3);
  EXPECT_THAT(run<int>(kernel, {1, {128}, {128}}), ElementsAre(7));
}

class GpuImages : public KernelTest {
 protected:
  static constexpr size_t side = 256;

  // Every pixel is the same, so that it would compress well.
  Owned<cl_mem> image_of(int value, size_t width = 1) const {
    const cl_image_format format{CL_R, CL_SIGNED_INT32};
    const cl_image_desc shape{CL_MEM_OBJECT_IMAGE2D, width, width};
    std::vector<int> pixels(width * width, value);
    return create(clCreateImage, context.get(), CL_MEM_COPY_HOST_PTR, &format, &shape,
                  pixels.data());
  }

  std::vector<int> pixels_of(cl_mem image, size_t width = 1) const {
    std::vector<int> pixels(width * width);
    const size_t origin[3]{}, size[]{width, width, 1};
    check(clEnqueueReadImage(queue, image, CL_TRUE, origin, size, 0, 0, pixels.data(), 0, nullptr,
                             nullptr));
    return pixels;
  }
};

TEST_F(GpuImages, WritingOnePixelKeepsTheOthers) {
  const auto kernel = build_kernel(
      "kernel void k(write_only image2d_t image) { write_imagei(image, (int2)(0), 1); }");
  const auto image = image_of(5, side);
  set_arguments(kernel, image);
  launch(kernel, {1});
  EXPECT_EQ(pixels_of(image, side),
            generate<int>(side * side, [](int i) { return i == 0 ? 1 : 5; }));
}

TEST_F(GpuImages, AScanGoesByRows) {
  REQUIRE_FEATURE("__opencl_c_work_group_collective_functions");
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out, read_only image2d_t ones) {
        int one = read_imagei(ones, (int2)(get_local_id(0), get_local_id(1))).x;
        out[get_local_linear_id()] = work_group_scan_exclusive_add(one);
      })",
                                   version_3);
  for (const size_t height : {8, 5}) {
    EXPECT_EQ(run<int>(kernel, {8 * height, {8, height}, {8, height}}, image_of(1, 8)),
              generate<int>(8 * height, [](int i) { return i; }));
  }
}

TEST_F(GpuImages, AKernelReads128AndWrites64) {
  ASSERT_GE(device_info<cl_uint>(CL_DEVICE_MAX_READ_IMAGE_ARGS), 128U);
  ASSERT_GE(device_info<cl_uint>(CL_DEVICE_MAX_WRITE_IMAGE_ARGS), 64U);
  std::string parameters, body;
  for (int i = 0; i < 64; ++i) {
    const std::string n = std::to_string(i);
    parameters += "read_only image2d_t a" + n + ", read_only image2d_t b" + n +
                  ", write_only image2d_t c" + n + ", ";
    body += "write_imagei(c" + n + ", (int2)(0), read_imagei(a" + n +
            ", (int2)(0)) + read_imagei(b" + n + ", sampler, (int2)(9)) + get_image_width(c" + n +
            ") + get_image_width(b" + n + "));\n";
  }
  const auto kernel =
      build_kernel("kernel void k(" + parameters + "sampler_t sampler) {" + body + "}");
  std::vector<Owned<cl_mem>> images;
  for (int i = 0; i < 3 * 64; ++i) {
    check(
        clSetKernelArg(kernel, i, sizeof(cl_mem), images.emplace_back(image_of(i * i)).address()));
  }
  const auto sampler =
      create(clCreateSampler, context.get(), CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST);
  check(clSetKernelArg(kernel, 3 * 64, sizeof(cl_sampler), sampler.address()));
  launch(kernel, {1});
  for (int i = 0; i < 3 * 64; i += 3) {
    EXPECT_THAT(pixels_of(images[i + 2]), ElementsAre(i * i + (i + 1) * (i + 1) + 2)) << i / 3;
  }
}

TEST_F(Gpu, LargeGroupsWorkAfterManyOtherSizes) {
  const auto kernel = build_kernel(
      "kernel void k(global int* out) { out[get_global_id(0)] = get_local_size(0); }", version_3);
  const auto largest = std::min<size_t>(device_info<size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE), 1024);
  for (size_t size = 1; size <= 9; ++size) run<int>(kernel, {size, {size}, {size}});
  const size_t items = 2 * largest - 1;
  EXPECT_EQ(run<int>(kernel, {items, {items}, {largest}}),
            generate<int>(items, [&](size_t i) { return i < largest ? largest : largest - 1; }));
}

TEST_F(Gpu, TheLastGroupHasSubGroupsOfTheSameSize) {
  REQUIRE_FEATURE("__opencl_c_subgroups");
  const auto kernel = build_kernel(
      "kernel void k(global int* out) { out[get_global_id(0)] = get_max_sub_group_size(); }",
      version_3);
  const auto sizes = run<int>(kernel, {128 + 96, {128 + 96}, {128}});
  EXPECT_THAT(sizes, Each(sizes[0]));
}

TEST_F(Gpu, ALargePrivateArray) {
  // Intel's Arc has 32 KiB.
  const int kibibytes =
      device_info<std::string>(CL_DEVICE_NAME).find("DG2") == std::string::npos ? 96 : 24;
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out, int step) {
        int mine[COUNT], i = get_global_id(0);
        for (int n = 0; n < COUNT; n += step) mine[n] = n + i;
        out[i] = mine[i % 24 * step];
      })",
                                   ("-DCOUNT=" + std::to_string(kibibytes * 256)).c_str());
  EXPECT_THAT(
      info<cl_ulong>(clGetKernelWorkGroupInfo, kernel.get(), device, CL_KERNEL_PRIVATE_MEM_SIZE),
      testing::AllOf(testing::Ge(kibibytes << 10), testing::Lt((kibibytes + 4) << 10)));
  EXPECT_EQ(run<int>(kernel, {64, {64}, {8}}, 256),
            generate<int>(64, [](int i) { return i % 24 * 256 + i; }));
}

TEST_F(Gpu, TheEndOfABufferOfNearly4GiB) {
  constexpr size_t size = size_t{4095} << 20, end = size - 4096;
  if (device_info<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE) < 4 * size)
    GTEST_SKIP() << "the device is too small";
  const auto buffer = make_buffer(size);
  const std::vector<uint8_t> bytes{1, 2, 3, 4, 5};
  const int pattern = 0x09090909;
  check(
      clEnqueueFillBuffer(queue, buffer, &pattern, sizeof pattern, end, 4096, 0, nullptr, nullptr));
  check(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, end + 1, bytes.size(), bytes.data(), 0,
                             nullptr, nullptr));
  const auto kernel =
      build_kernel("kernel void k(global uchar* bytes, ulong end) { bytes[end + 2] += 40; }");
  set_arguments(kernel, buffer, cl_ulong{end});
  launch(kernel, {1});
  check(clEnqueueCopyBuffer(queue, buffer, buffer, end, (size_t{2} << 30) - 16, 32, 0, nullptr,
                            nullptr));
  std::vector<uint8_t> read(7);
  for (const size_t start : {end, (size_t{2} << 30) - 16}) {
    check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, start, read.size(), read.data(), 0, nullptr,
                              nullptr));
    EXPECT_THAT(read, ElementsAre(9, 1, 42, 3, 4, 5, 9));
  }
}

// A denormal operand may count as zero, and a denormal result may become zero, but no more.
TEST_F(Gpu, ExactFunctionsNearTheDenormals) {
  const auto kernel = build_kernel(R"(
      kernel void k(global uint* out, float zero, float tiny, float a, float b) {
        int exponent, quotient;
        out[0] = as_uint(nextafter(zero, 1));
        out[1] = as_uint(nextafter(tiny, -1));
        out[2] = as_uint(maxmag(tiny, as_float(as_uint(tiny) + 0x80000001)));
        out[3] = as_uint(cbrt(tiny));
        out[4] = as_uint(frexp(tiny, &exponent));
        out[5] = as_uint(fmod(a, b));
        remquo(a / 2, b, &quotient);
        out[6] = quotient;
      })");
  const auto bits = [](float value) { return std::bit_cast<uint32_t>(value); };
  using testing::AnyOf;
  EXPECT_THAT(run<uint32_t>(kernel, {7}, 0.0F, 0x1p-135F, 0x1.1ffffep-123F, 0x1.8p-126F),
              ElementsAre(1, 0x3fff, 0x80004001, AnyOf(0, bits(0x1p-45F)), AnyOf(0, bits(0.5F)),
                          bits(0x1.7ffffp-126F), 3));
}

TEST_F(Gpu, AllWorkItemsReadOneWordThatIsNotAligned) {
  const auto kernel = build_kernel(R"(
      typedef struct __attribute__((packed)) { char tag; uint value; } Record;
      kernel void k(global uint* out, global const Record* in) { out[get_global_id(0)] = in->value; })");
  EXPECT_THAT(run<uint32_t>(kernel, {4, {4}}, upload<uint8_t>({1, 2, 3, 4, 5})), Each(0x05040302U));
}

// On AMD's GPUs a load of several words gives only zeros if one of them is beyond local memory.
TEST_F(Gpu, AVectorOfNarrowValuesIsReadUpToTheEndOfItsMemory) {
  for (const std::string space : {"local", "private"}) {
    for (const std::string type : {"uchar", "ushort"}) {
      for (const unsigned width : {2, 3, 4, 8, 16}) {
        const std::string options = "-DSPACE=" + space + " -DTYPE=" + type + " -DLOAD=vload" +
                                    std::to_string(width) + " -DSTORE=vstore" +
                                    std::to_string(width) + " -DCONVERT=convert_uint" +
                                    std::to_string(width);
        SCOPED_TRACE(options);
        const auto kernel = build_kernel(R"(
            kernel void k(global uint* out, int count, int first) {
              SPACE TYPE values[1024];
              for (int i = 0; i < count; ++i) values[i] = i % 251;
              STORE(CONVERT(LOAD(0, values + first + get_global_id(0))), 0, out);
            })",
                                         options.c_str());
        for (int first = 1024 - width - 3; first + width <= 1024; ++first) {
          EXPECT_EQ(run<uint32_t>(kernel, {width, {1}}, 1024, first),
                    generate<uint32_t>(width, [&](int i) { return (first + i) % 251; }));
        }
      }
    }
  }
}

TEST_F(Gpu, AnAtomicInAnArrayOfBytesIsNeverTorn) {
  const auto kernel = build_kernel(R"(
      kernel void k(global int* torn, global uchar* bytes) {
        global atomic_uint* shared = (global atomic_uint*)(bytes + 4);
        for (uint turn = 0; turn < 200; ++turn) {
          const uint own = (get_group_id(0) + turn) % 256 * 0x01010101;
          atomic_store_explicit(shared, own, memory_order_relaxed, memory_scope_device);
          const uint seen = atomic_load_explicit(shared, memory_order_relaxed, memory_scope_device);
          if (seen != (seen & 255) * 0x01010101) atomic_inc(torn);
        }
      })",
                                   version_3);
  EXPECT_THAT(run<int>(kernel, {1, {8}, {1}}, upload(std::vector<uint8_t>(8))), ElementsAre(0));
}

TEST_F(Gpu, HasHalves) { EXPECT_TRUE(supports("cl_khr_fp16")); }

}  // namespace
}  // namespace trefoil::test
