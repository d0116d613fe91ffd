// The size protocol, over every query of every clGet*Info call and every call that lists things.

#include <CL/cl_ext.h>

#include "programs.h"

namespace trefoil::test {
namespace {

constexpr unsigned char untouched = 0xA5;
constexpr size_t untouched_size = 12345;

struct Queries {
  const char* call;
  std::function<cl_int(cl_uint name, size_t capacity, void* value, size_t* size_out)> ask;
  std::vector<cl_uint> names;
};

std::vector<cl_uint> range(cl_uint first, cl_uint last, const std::vector<cl_uint>& except = {},
                           std::vector<cl_uint> also = {}) {
  for (cl_uint name = first; name <= last; ++name) {
    if (std::ranges::count(except, name) == 0) also.push_back(name);
  }
  return also;
}

void expect_size_protocol(const Queries& queries, cl_uint name) {
  SCOPED_TRACE(testing::Message() << queries.call << " 0x" << std::hex << name);
  size_t size = untouched_size;
  ASSERT_OK(queries.ask(name, 0, nullptr, &size));
  size_t reported = untouched_size;
  EXPECT_OK(queries.ask(name, 1, nullptr, &reported));
  EXPECT_EQ(reported, size);
  EXPECT_OK(queries.ask(name, 99, nullptr, nullptr));

  const std::vector<unsigned char> blank(size + 16, untouched);
  auto buffer = blank;
  for (const size_t capacity : {size_t{0}, size - 1}) {
    if (size == 0) break;
    reported = untouched_size;
    EXPECT_EQ(queries.ask(name, capacity, buffer.data(), &reported), CL_INVALID_VALUE);
    EXPECT_EQ(reported, untouched_size);
    EXPECT_EQ(buffer, blank);
  }

  auto exact = blank;
  EXPECT_OK(queries.ask(name, size, exact.data(), nullptr));
  EXPECT_OK(queries.ask(name, buffer.size(), buffer.data(), &reported));
  EXPECT_EQ(reported, size);
  EXPECT_EQ(buffer, exact);
  EXPECT_EQ(std::count(buffer.end() - 16, buffer.end(), untouched), 16);
}

using Query = ProgramTest;

TEST_F(Query, EveryInfoCallFollowsTheSizeProtocol) {
  const Owned program = build(store_seven, "-cl-kernel-arg-info");
  const Owned kernel = create(clCreateKernel, program, "k");
  const Owned buffer = make_buffer(64);
  const Owned profiled = make_queue(CL_QUEUE_PROFILING_ENABLE);
  Owned<cl_event> event;
  ASSERT_OK(clEnqueueMarker(profiled, event.out()));
  ASSERT_OK(clFinish(profiled));

  const auto of = [](auto function, auto... objects) {
    return std::bind_front(function, objects...);
  };
  std::vector<Queries> table{
      {"platform", of(clGetPlatformInfo, platform),
       range(CL_PLATFORM_PROFILE, CL_PLATFORM_EXTENSIONS_WITH_VERSION, {},
             {CL_PLATFORM_ICD_SUFFIX_KHR})},
      {"device", of(clGetDeviceInfo, device),
       range(CL_DEVICE_TYPE, CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED, {0x105F})},
      {"context", of(clGetContextInfo, context.get()),
       range(CL_CONTEXT_REFERENCE_COUNT, CL_CONTEXT_NUM_DEVICES)},
      {"queue", of(clGetCommandQueueInfo, queue.get()),
       range(CL_QUEUE_CONTEXT, CL_QUEUE_PROPERTIES, {},
             {CL_QUEUE_DEVICE_DEFAULT, CL_QUEUE_PROPERTIES_ARRAY})},
      {"memory", of(clGetMemObjectInfo, buffer.get()), range(CL_MEM_TYPE, CL_MEM_PROPERTIES)},
      {"program", of(clGetProgramInfo, program.get()),
       range(CL_PROGRAM_REFERENCE_COUNT, CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT,
             {CL_PROGRAM_BINARIES})},
      {"build", of(clGetProgramBuildInfo, program.get(), device),
       range(CL_PROGRAM_BUILD_STATUS, CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE)},
      {"kernel", of(clGetKernelInfo, kernel.get()),
       range(CL_KERNEL_FUNCTION_NAME, CL_KERNEL_ATTRIBUTES)},
      {"argument", of(clGetKernelArgInfo, kernel.get(), 0U),
       range(CL_KERNEL_ARG_ADDRESS_QUALIFIER, CL_KERNEL_ARG_NAME)},
      {"work-group", of(clGetKernelWorkGroupInfo, kernel.get(), device),
       range(CL_KERNEL_WORK_GROUP_SIZE, CL_KERNEL_PRIVATE_MEM_SIZE)},
      {"event", of(clGetEventInfo, event.get()), range(CL_EVENT_COMMAND_QUEUE, CL_EVENT_CONTEXT)},
      {"profiling", of(clGetEventProfilingInfo, event.get()),
       range(CL_PROFILING_COMMAND_QUEUED, CL_PROFILING_COMMAND_COMPLETE)},
  };
  Owned<cl_mem> image;
  Owned<cl_sampler> sampler;
  if (device_info<cl_bool>(CL_DEVICE_IMAGE_SUPPORT)) {
    const cl_image_format format{CL_RGBA, CL_UNORM_INT8};
    image = create(clCreateImage2D, context, 0U, &format, 4U, 4U, 0U, nullptr);
    sampler = create(clCreateSamplerWithProperties, context, nullptr);
    table.push_back(
        {"image", of(clGetImageInfo, image.get()), range(CL_IMAGE_FORMAT, CL_IMAGE_NUM_SAMPLES)});
    table.push_back(
        {"sampler", of(clGetSamplerInfo, sampler.get()),
         range(CL_SAMPLER_REFERENCE_COUNT, CL_SAMPLER_FILTER_MODE, {}, {CL_SAMPLER_PROPERTIES})});
  }
  if (device_info<cl_uint>(CL_DEVICE_MAX_NUM_SUB_GROUPS) > 0) {
    const auto ask = [&](cl_uint name, size_t capacity, void* value, size_t* size_out) {
      const size_t group = 16;
      return clGetKernelSubGroupInfo(kernel, device, name, sizeof(group), &group, capacity, value,
                                     size_out);
    };
    table.push_back(
        {"sub-group",
         ask,
         {CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE,
          CL_KERNEL_MAX_NUM_SUB_GROUPS, CL_KERNEL_COMPILE_NUM_SUB_GROUPS}});
  }

  for (const Queries& queries : table) {
    for (const cl_uint name : queries.names) expect_size_protocol(queries, name);
    size_t size = untouched_size;
    EXPECT_EQ(queries.ask(0xDEAD, 0, nullptr, &size), CL_INVALID_VALUE) << queries.call;
    EXPECT_EQ(queries.ask(0xDEAD, 0, nullptr, nullptr), CL_INVALID_VALUE) << queries.call;
    EXPECT_EQ(size, untouched_size) << queries.call;
  }
}

TEST_F(Query, BinariesAreWrittenThroughThePointers) {
  const Owned program = build(store_seven);
  std::array<unsigned char*, 2> pointers{};
  size_t size = 0;
  EXPECT_OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof(pointers), &pointers, &size));
  EXPECT_EQ(size, sizeof(char*));
  EXPECT_THAT(pointers, ElementsAre(nullptr, nullptr));
  EXPECT_EQ(clGetProgramInfo(program, CL_PROGRAM_BINARIES, size - 1, &pointers, nullptr),
            CL_INVALID_VALUE);
  EXPECT_TRUE(info_list<char>(clGetProgramInfo, program, CL_PROGRAM_IL).empty());
}

TEST_F(Query, ArgumentInfoNeedsItsOption) {
  EXPECT_EQ(
      clGetKernelArgInfo(build_kernel(store_seven), 0, CL_KERNEL_ARG_NAME, 0, nullptr, nullptr),
      CL_KERNEL_ARG_INFO_NOT_AVAILABLE);
}

struct Listing {
  const char* call;
  // Every element has eight bytes.
  std::function<cl_int(cl_uint capacity, void* array, cl_uint* count_out)> ask;
  cl_int without_outputs;
  std::function<void(void*)> release = {};  // Given for a call that creates what it lists.
};

void expect_list_protocol(const Listing& listing) {
  SCOPED_TRACE(listing.call);
  cl_uint total = 0;
  ASSERT_OK(listing.ask(0, nullptr, &total));
  ASSERT_GT(total, 0U);
  cl_uint count = 0;
  EXPECT_OK(listing.ask(~0U, nullptr, &count));
  EXPECT_EQ(count, total);
  EXPECT_EQ(listing.ask(0, nullptr, nullptr), listing.without_outputs);

  std::vector<void*> array(total + 1);
  const auto filled = [&] { return array.size() - std::ranges::count(array, nullptr); };
  EXPECT_EQ(listing.ask(0, array.data(), &count), CL_INVALID_VALUE);
  if (total > 1) {
    EXPECT_EQ(listing.ask(total - 1, array.data(), &count),
              listing.release ? CL_INVALID_VALUE : CL_SUCCESS);
    EXPECT_EQ(filled(), listing.release ? 0 : total - 1);
    EXPECT_EQ(count, total);
  }
  EXPECT_OK(listing.ask(total + 1, array.data(), nullptr));
  EXPECT_EQ(filled(), total);
  if (listing.release) std::for_each_n(array.begin(), total, listing.release);
}

template <typename Element, typename Function, typename... Arguments>
auto lister(Function function, Arguments... arguments) {
  return [=](cl_uint capacity, void* array, cl_uint* count_out) {
    return function(arguments..., capacity, static_cast<Element*>(array), count_out);
  };
}

TEST_F(Query, EveryListingCallFollowsTheArrayProtocol) {
  const auto icd_platforms = reinterpret_cast<clIcdGetPlatformIDsKHR_fn>(
      clGetExtensionFunctionAddressForPlatform(platform, "clIcdGetPlatformIDsKHR"));
  ASSERT_NE(icd_platforms, nullptr);
  const Owned program = build("kernel void a() {} kernel void b() {}");
  std::vector<Listing> table{
      {"platforms", lister<cl_platform_id>(icd_platforms), CL_INVALID_VALUE},
      {"devices", lister<cl_device_id>(clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL),
       CL_INVALID_VALUE},
      {"kernels", lister<cl_kernel>(clCreateKernelsInProgram, program.get()), CL_SUCCESS,
       [](void* kernel) { EXPECT_OK(clReleaseKernel(static_cast<cl_kernel>(kernel))); }},
  };
  if (device_info<cl_bool>(CL_DEVICE_IMAGE_SUPPORT)) {
    table.push_back({"formats",
                     lister<cl_image_format>(clGetSupportedImageFormats, context.get(),
                                             CL_MEM_READ_ONLY, CL_MEM_OBJECT_IMAGE2D),
                     CL_SUCCESS});
  }
  const cl_device_partition_property equally[] = {CL_DEVICE_PARTITION_EQUALLY, 1, 0};
  if (device_info<cl_uint>(CL_DEVICE_PARTITION_MAX_SUB_DEVICES) > 0) {
    table.push_back(
        {"sub-devices", lister<cl_device_id>(clCreateSubDevices, device, equally), CL_SUCCESS,
         [](void* part) { EXPECT_OK(clReleaseDevice(static_cast<cl_device_id>(part))); }});
  }
  for (const Listing& listing : table) expect_list_protocol(listing);
  // Counting kernels has attached none.
  EXPECT_OK(build_code(program));
}

TEST_F(Query, AProgramWithoutKernelsFitsAnEmptyArray) {
  cl_kernel kernel = nullptr;
  cl_uint count = 1;
  EXPECT_OK(clCreateKernelsInProgram(build(""), 0, &kernel, &count));
  EXPECT_EQ(count, 0U);
}

}  // namespace
}  // namespace trefoil::test
