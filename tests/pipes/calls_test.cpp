// The host's calls for pipes and for queues on the device.

#include "pipes/pipe_test.h"

namespace trefoil::test {
namespace {

using Calls = PipeTest;

constexpr const char* enqueues_on_both = R"(
    kernel void k(global int* out, queue_t given) {
      out[0] = given == get_default_queue();
      enqueue_kernel(given, CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(1), ^{
        out[1] = 5;
        enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_WORK_GROUP, ndrange_1D(1),
                       ^{ out[2] = 6; });
      });
    })";

TEST_F(Calls, APipeDescribesItself) {
  const Owned pipe = make_pipe(12, 34);
  EXPECT_EQ(info<cl_uint>(clGetPipeInfo, pipe, CL_PIPE_PACKET_SIZE), 12U);
  EXPECT_EQ(info<cl_uint>(clGetPipeInfo, pipe, CL_PIPE_MAX_PACKETS), 34U);
  EXPECT_THAT(info_list<cl_pipe_properties>(clGetPipeInfo, pipe, CL_PIPE_PROPERTIES), IsEmpty());
  EXPECT_EQ(info<cl_mem_object_type>(clGetMemObjectInfo, pipe, CL_MEM_TYPE), CL_MEM_OBJECT_PIPE);
  EXPECT_EQ(info<cl_mem_flags>(clGetMemObjectInfo, pipe, CL_MEM_FLAGS),
            CL_MEM_READ_WRITE | CL_MEM_HOST_NO_ACCESS);
  EXPECT_EQ(clGetPipeInfo(make_buffer(4), CL_PIPE_PACKET_SIZE, 0, nullptr, nullptr),
            CL_INVALID_MEM_OBJECT);
}

TEST_F(Calls, BadPipesAreRefused) {
  const auto code = [&](cl_mem_flags flags, cl_uint size, cl_uint count,
                        const cl_pipe_properties* properties = nullptr) {
    return creation_code(clCreatePipe, context, flags, size, count, properties);
  };
  const auto largest = device_info<cl_uint>(CL_DEVICE_PIPE_MAX_PACKET_SIZE);
  const cl_pipe_properties unknown[] = {1, 1, 0};
  EXPECT_OK(code(CL_MEM_HOST_NO_ACCESS, largest, 1));
  EXPECT_EQ(code(CL_MEM_READ_ONLY, 4, 4), CL_INVALID_VALUE);
  EXPECT_EQ(code(0, 4, 4, unknown), CL_INVALID_VALUE);
  EXPECT_EQ(code(0, 0, 4), CL_INVALID_PIPE_SIZE);
  EXPECT_EQ(code(0, 4, 0), CL_INVALID_PIPE_SIZE);
  EXPECT_EQ(code(0, largest + 1, 4), CL_INVALID_PIPE_SIZE);
  EXPECT_EQ(code(0, largest, UINT32_MAX), CL_MEM_OBJECT_ALLOCATION_FAILURE);
}

TEST_F(Calls, PipesAndBuffersDoNotStandForEachOther) {
  const Owned kernel = build_kernel("kernel void k(global int* out, write_only pipe int to) {}",
                                    "-cl-std=CL2.0 -cl-kernel-arg-info");
  const Owned pipe = make_pipe(4, 4);
  const Owned buffer = make_buffer(64);
  int value = 0;
  EXPECT_EQ(clSetKernelArg(kernel, 0, sizeof(cl_mem), pipe.address()), CL_INVALID_MEM_OBJECT);
  EXPECT_EQ(clSetKernelArg(kernel, 1, sizeof(cl_mem), buffer.address()), CL_INVALID_MEM_OBJECT);
  EXPECT_EQ(clSetKernelArg(kernel, 1, sizeof(cl_mem), nullptr), CL_INVALID_MEM_OBJECT);
  EXPECT_EQ(clSetKernelArg(kernel, 1, 4, pipe.address()), CL_INVALID_ARG_SIZE);
  EXPECT_EQ(clSetKernelArgSVMPointer(kernel, 1, &value), CL_INVALID_ARG_VALUE);
  EXPECT_EQ(clEnqueueReadBuffer(queue, pipe, CL_TRUE, 0, 4, &value, 0, nullptr, nullptr),
            CL_INVALID_MEM_OBJECT);
  const cl_image_format format{CL_R, CL_FLOAT};
  for (const cl_mem_object_type type : {CL_MEM_OBJECT_IMAGE1D_BUFFER, CL_MEM_OBJECT_IMAGE2D}) {
    cl_image_desc over_pipe{.image_type = type, .image_width = 1, .image_height = 1};
    over_pipe.mem_object = pipe;
    EXPECT_EQ(creation_code(clCreateImage, context, 0U, &format, &over_pipe, nullptr),
              CL_INVALID_IMAGE_DESCRIPTOR);
  }
  EXPECT_EQ(info<cl_bitfield>(clGetKernelArgInfo, kernel, 1U, CL_KERNEL_ARG_TYPE_QUALIFIER),
            CL_KERNEL_ARG_TYPE_PIPE);
  EXPECT_EQ(info<cl_uint>(clGetKernelArgInfo, kernel, 1U, CL_KERNEL_ARG_ACCESS_QUALIFIER),
            CL_KERNEL_ARG_ACCESS_WRITE_ONLY);
  EXPECT_EQ(info<std::string>(clGetKernelArgInfo, kernel, 1U, CL_KERNEL_ARG_TYPE_NAME), "int");
}

TEST_F(Calls, BadQueuesAreRefused) {
  const auto code = [&](const std::vector<cl_queue_properties>& list) {
    return creation_code(clCreateCommandQueueWithProperties, context, device, list.data());
  };
  const cl_queue_properties largest = device_info<cl_uint>(CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE);
  EXPECT_OK(code({CL_QUEUE_PROPERTIES, on_device, CL_QUEUE_SIZE, largest, 0}));
  EXPECT_EQ(code({CL_QUEUE_PROPERTIES, on_device, CL_QUEUE_SIZE, largest + 1, 0}),
            CL_INVALID_VALUE);
  EXPECT_EQ(code({CL_QUEUE_PROPERTIES, CL_QUEUE_ON_DEVICE, 0}), CL_INVALID_VALUE);
  EXPECT_EQ(code({CL_QUEUE_PROPERTIES, CL_QUEUE_ON_DEVICE_DEFAULT, 0}), CL_INVALID_VALUE);
}

TEST_F(Calls, TheHostCannotUseAQueueOnTheDevice) {
  const Owned theirs = make_device_queue(on_device, 4096);
  EXPECT_EQ(info<cl_uint>(clGetCommandQueueInfo, theirs, CL_QUEUE_SIZE), 4096U);
  EXPECT_EQ(clEnqueueMarkerWithWaitList(theirs, 0, nullptr, nullptr), CL_INVALID_COMMAND_QUEUE);
  EXPECT_EQ(clFinish(theirs), CL_INVALID_COMMAND_QUEUE);
  EXPECT_EQ(clSetDefaultDeviceCommandQueue(context, device, queue), CL_INVALID_COMMAND_QUEUE);
  const Owned other = create(clCreateContext, nullptr, 1U, &device, nullptr, nullptr);
  EXPECT_EQ(clSetDefaultDeviceCommandQueue(other, device, theirs), CL_INVALID_COMMAND_QUEUE);
  const Owned kernel = build_kernel(enqueues_on_both, version_2);
  EXPECT_EQ(clSetKernelArg(kernel, 1, sizeof(cl_command_queue), queue.address()),
            CL_INVALID_DEVICE_QUEUE);
  EXPECT_EQ(clSetKernelArg(kernel, 1, sizeof(cl_command_queue), nullptr), CL_INVALID_DEVICE_QUEUE);
}

TEST_F(Calls, TheDefaultQueueIsOneUntilItIsReplacedOrReleased) {
  const auto current = [&] {
    return info<cl_command_queue>(clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE_DEFAULT);
  };
  const Owned kernel = build_kernel(enqueues_on_both, version_2);
  Owned other = make_device_queue(on_device);
  EXPECT_EQ(current(), nullptr);
  EXPECT_THAT(run<int>(kernel, {3}, other), ElementsAre(0, 5, 0));
  EXPECT_THAT(errors(), Contains(HasSubstr("CLK_INVALID_QUEUE")));

  const Owned first = make_device_queue(by_default);
  EXPECT_EQ(make_device_queue(by_default).get(), first.get());
  EXPECT_EQ(current(), first.get());
  EXPECT_THAT(run<int>(kernel, {3}, other), ElementsAre(0, 5, 6));

  EXPECT_OK(clSetDefaultDeviceCommandQueue(context, device, other));
  EXPECT_THAT(run<int>(kernel, {3}, other), ElementsAre(1, 5, 6));
  other.reset();
  EXPECT_EQ(current(), nullptr);
}

TEST_F(Calls, ALaunchKeepsAllThatItNeedsAndAKernelNothing) {
  Owned kernel = build_kernel(R"(
      kernel void k(global int* out, queue_t given, write_only pipe int to, global int* in) {
        enqueue_kernel(given, CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1), ^{
          enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1),
                         ^{ *out = *in + write_pipe(to, in); });
        });
      })",
                              version_2);
  const Owned out = upload(std::vector{0});
  const Owned gate = create(clCreateUserEvent, context);
  {
    const Owned first = make_device_queue(by_default);
    const Owned given = make_device_queue(on_device);
    const Owned pipe = make_pipe(4, 4);
    const Owned in = upload(std::vector{8});
    set_arguments(kernel, out, given, pipe, in);
    ASSERT_OK(clEnqueueTask(queue, kernel, 1, gate.address(), nullptr));
    set_arguments(kernel, out, make_device_queue(on_device));
    EXPECT_EQ(launch_code(kernel, {1}), CL_INVALID_KERNEL_ARGS);
  }
  kernel.reset();
  ASSERT_OK(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_THAT(download<int>(out), ElementsAre(8));
}

}  // namespace
}  // namespace trefoil::test
