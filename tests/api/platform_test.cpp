// The platform, devices, contexts and handles.

#include <CL/cl_icd.h>

#include <cstring>
#include <thread>

#include "programs.h"

namespace trefoil::test {
namespace {

class Platform : public ProgramTest {
 protected:
  // The loader follows a call's first handle itself, so bad ones are given to the driver directly.
  const cl_icd_dispatch& driver() const { return **reinterpret_cast<cl_icd_dispatch**>(platform); }
};

TEST_F(Platform, IsTrefoil) {
  EXPECT_EQ(info<std::string>(clGetPlatformInfo, platform, CL_PLATFORM_NAME), "Trefoil");
  EXPECT_EQ(info<std::string>(clGetPlatformInfo, platform, CL_PLATFORM_PROFILE), "FULL_PROFILE");
}

TEST_F(Platform, HasNoNullSlot) {
  std::array<void*, sizeof(cl_icd_dispatch) / sizeof(void*)> slots{};
  std::memcpy(&slots, &driver(), sizeof(slots));
  EXPECT_THAT(slots, testing::Each(testing::NotNull()));
}

TEST_F(Platform, AbsentFeaturesAnswerWithErrors) {
  EXPECT_EQ(creation_code(clCreateFromGLBuffer, context, 0U, 1U), CL_INVALID_OPERATION);
  EXPECT_EQ(clEnqueueAcquireGLObjects(queue, 0, nullptr, 0, nullptr, nullptr),
            CL_INVALID_OPERATION);
  EXPECT_EQ(creation_code(clCreateProgramWithBuiltInKernels, context, 1U, &device, "any"),
            CL_INVALID_VALUE);
  EXPECT_EQ(clGetExtensionFunctionAddressForPlatform(platform, "clNoSuchCall"), nullptr);
}

TEST_F(Platform, EveryKindOfBadHandleGivesAnError) {
  cl_event released = create(clCreateUserEvent, context);
  const Owned alive = create(clCreateUserEvent, context);
  char* const inside = reinterpret_cast<char*>(alive.get()) + 1;
  for (void* handle : std::initializer_list<void*>{nullptr, released, queue.get(), inside, this,
                                                   reinterpret_cast<void*>(8)}) {
    EXPECT_EQ(driver().clRetainEvent(static_cast<cl_event>(handle)), CL_INVALID_EVENT);
    EXPECT_EQ(driver().clReleaseMemObject(static_cast<cl_mem>(handle)), CL_INVALID_MEM_OBJECT);
    auto* event = static_cast<cl_event>(handle);
    EXPECT_EQ(clEnqueueMarkerWithWaitList(queue, 1, &event, nullptr), CL_INVALID_EVENT_WAIT_LIST);
  }
  EXPECT_EQ(clReleaseEvent(released), CL_INVALID_EVENT);
}

TEST_F(Platform, ReleasingTooOftenCannotFreeWhatTheDriverHolds) {
  cl_context handle = context;
  context.reset();
  EXPECT_EQ(clReleaseContext(handle), CL_INVALID_CONTEXT);
  EXPECT_EQ(info<cl_context>(clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT), handle);
  EXPECT_OK(clRetainContext(handle));
  EXPECT_EQ(info<cl_uint>(clGetContextInfo, handle, CL_CONTEXT_REFERENCE_COUNT), 1U);
  EXPECT_OK(clReleaseContext(handle));
}

TEST_F(Platform, AnErrorReachesItsContextWithItsNameAndReason) {
  EXPECT_EQ(clSetUserEventStatus(create(clCreateUserEvent, context), CL_RUNNING), CL_INVALID_VALUE);
  EXPECT_THAT(errors(), ElementsAre("clSetUserEventStatus: CL_INVALID_VALUE: "
                                    "the status must be CL_COMPLETE or negative"));
}

TEST(PlatformDeathTest, TheDebugSettingPrintsErrorsAndNothingElseDoes) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto ask_wrongly = [](const char* topics) {
    setenv("TREFOIL_DEBUG", topics, 1);
    cl_platform_id platform = nullptr;
    check(clGetPlatformIDs(1, &platform, nullptr));
    std::exit(clGetPlatformInfo(platform, 0xDEAD, 0, nullptr, nullptr) != CL_INVALID_VALUE);
  };
  EXPECT_EXIT(ask_wrongly("errors"), testing::ExitedWithCode(0),
              "trefoil: clGetPlatformInfo: CL_INVALID_VALUE: .*0xDEAD");
  EXPECT_EXIT(ask_wrongly(""), testing::ExitedWithCode(0), "^$");
}

TEST(PlatformDeathTest, ABadNumberOfThreadsIsReported) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto start_with = [](const char* threads) {
    setenv("TREFOIL_THREADS", threads, 1);
    cl_platform_id platform = nullptr;
    std::exit(clGetPlatformIDs(1, &platform, nullptr));
  };
  for (const char* threads : {"-1", "all"}) {
    EXPECT_EXIT(start_with(threads), testing::ExitedWithCode(0), "is no number of threads");
  }
  EXPECT_EXIT(start_with("3"), testing::ExitedWithCode(0), "^$");
}

TEST_F(Platform, DevicesAreChosenByType) {
  cl_device_id found = nullptr;
  cl_uint count = 9;
  EXPECT_OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_DEFAULT, 1, &found, &count));
  EXPECT_EQ(found, device);
  EXPECT_EQ(count, 1U);
  EXPECT_EQ(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CUSTOM, 1, &found, &count),
            CL_DEVICE_NOT_FOUND);
  EXPECT_EQ(count, 0U);
  EXPECT_OK(clGetDeviceIDs(platform, ~cl_device_type{0}, 1, &found, nullptr));
  EXPECT_EQ(clGetDeviceIDs(platform, 0, 1, &found, nullptr), CL_INVALID_DEVICE_TYPE);
  EXPECT_EQ(clGetDeviceIDs(platform, 1 << 20, 1, &found, nullptr), CL_INVALID_DEVICE_TYPE);
}

TEST_F(Platform, EachReportedExtensionAndFeatureIsAMacro) {
  std::string source;
  for (const cl_device_info list :
       {CL_DEVICE_EXTENSIONS_WITH_VERSION, CL_DEVICE_OPENCL_C_FEATURES}) {
    for (const auto& entry : info_list<cl_name_version>(clGetDeviceInfo, device, list)) {
      // Its specification gives it no macro.
      if (entry.name == std::string_view("cl_ext_cxx_for_opencl")) continue;
      source += std::string("#ifndef ") + entry.name + "\n#error " + entry.name + "\n#endif\n";
    }
  }
  EXPECT_EQ(result(build(source + store_seven, "-cl-std=CL3.0")), 7);
}

TEST_F(Platform, AContextKeepsItsPropertiesAndEachDeviceOnce) {
  const std::vector<cl_context_properties> list{CL_CONTEXT_PLATFORM,
                                                cl_context_properties(platform),
                                                CL_CONTEXT_INTEROP_USER_SYNC, CL_TRUE, 0};
  const std::array twice{device, device};
  context = create(clCreateContext, list.data(), 2U, twice.data(), nullptr, nullptr);
  EXPECT_EQ(info_list<cl_context_properties>(clGetContextInfo, context, CL_CONTEXT_PROPERTIES),
            list);
  EXPECT_EQ(info<cl_device_id>(clGetContextInfo, context, CL_CONTEXT_DEVICES), device);
}

TEST_F(Platform, TheCallbackHearsWhyThereIsNoContext) {
  const std::array<cl_context_properties, 3> list{0x4321, 1, 0};
  std::string heard;
  const auto hear = [](const char* message, const void*, size_t, void* text) {
    *static_cast<std::string*>(text) = message;
  };
  EXPECT_EQ(creation_code(clCreateContext, list.data(), 1U, &device, +hear, &heard),
            CL_INVALID_PROPERTY);
  EXPECT_THAT(heard, testing::StartsWith("clCreateContext: CL_INVALID_PROPERTY: "));
}

TEST_F(Platform, ContextDestructorsRunNewestFirstAfterTheLastUser) {
  std::string order;
  const auto add = [&](void (*callback)(cl_context, void*)) {
    check(clSetContextDestructorCallback(context, callback, &order));
  };
  add([](cl_context, void* text) { *static_cast<std::string*>(text) += "old"; });
  add([](cl_context, void* text) { *static_cast<std::string*>(text) += "new "; });
  context.reset();
  EXPECT_EQ(order, "");
  queue.reset();
  EXPECT_EQ(order, "new old");
}

TEST_F(Platform, ADestructorCallbackCanQueryItsObjectButNotRetainIt) {
  std::vector<char> host(12);
  const auto look = [](cl_mem buffer, void* expected) {
    EXPECT_EQ(clRetainMemObject(buffer), CL_INVALID_MEM_OBJECT);
    auto& bytes = *static_cast<std::vector<char>*>(expected);
    EXPECT_EQ(info<void*>(clGetMemObjectInfo, buffer, CL_MEM_HOST_PTR), bytes.data());
    EXPECT_EQ(info<size_t>(clGetMemObjectInfo, buffer, CL_MEM_SIZE), bytes.size());
    bytes.clear();
  };
  ASSERT_OK(clSetMemObjectDestructorCallback(
      make_buffer(host.size(), CL_MEM_USE_HOST_PTR, host.data()), look, &host));
  EXPECT_THAT(host, testing::IsEmpty());
}

TEST_F(Platform, TimersShareTheProfilingClock) {
  const Owned profiled = make_queue(CL_QUEUE_PROFILING_ENABLE);
  cl_ulong device_before = 0;
  cl_ulong host_before = 0;
  cl_ulong after = 0;
  Owned<cl_event> event;
  ASSERT_OK(clGetDeviceAndHostTimer(device, &device_before, &host_before));
  ASSERT_OK(clEnqueueMarker(profiled, event.out()));
  ASSERT_OK(clFinish(profiled));
  ASSERT_OK(clGetHostTimer(device, &after));
  const auto queued = info<cl_ulong>(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_QUEUED);
  EXPECT_EQ(device_before, host_before);
  EXPECT_LE(device_before, queued);
  EXPECT_LE(queued, after);
}

class SubDevices : public ProgramTest {
 protected:
  void SetUp() override {
    if (units < 2) GTEST_SKIP() << "the device cannot be partitioned";
  }
  cl_int partition(const std::vector<cl_device_partition_property>& list) {
    return clCreateSubDevices(device, list.data(), 1, part.out(), nullptr);
  }
  void expect_one_group_at_a_time() const {
    // Two threads would lose some of these increments.
    const Owned kernel = build_kernel(R"(
      kernel void k(volatile global int* count) {
        if (get_local_id(0) == 0) for (int i = 0; i < 2000; ++i) ++*count;
      })");
    const Owned count = upload(std::vector{0});
    set_arguments(kernel, count);
    launch(kernel, {64 * 1000UL}, {64});
    EXPECT_THAT(download<int>(count), ElementsAre(2000 * 1000));
  }

  const cl_uint units = device_info<cl_uint>(CL_DEVICE_PARTITION_MAX_SUB_DEVICES);
  Owned<cl_device_id> part;
};

TEST_F(SubDevices, CountsAreChecked) {
  EXPECT_EQ(partition({CL_DEVICE_PARTITION_EQUALLY, 0, 0}), CL_INVALID_VALUE);
  EXPECT_EQ(partition({CL_DEVICE_PARTITION_EQUALLY, units + 1, 0}),
            CL_INVALID_DEVICE_PARTITION_COUNT);
  EXPECT_EQ(partition({CL_DEVICE_PARTITION_EQUALLY, units, 0}), CL_DEVICE_PARTITION_FAILED);
  EXPECT_EQ(partition({CL_DEVICE_PARTITION_BY_COUNTS, units, 1, 0, 0}),
            CL_INVALID_DEVICE_PARTITION_COUNT);
  EXPECT_EQ(partition({CL_DEVICE_PARTITION_BY_COUNTS, -1, 0, 0}),
            CL_INVALID_DEVICE_PARTITION_COUNT);
  EXPECT_EQ(partition({CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN, CL_DEVICE_AFFINITY_DOMAIN_NUMA, 0}),
            CL_INVALID_VALUE);
}

TEST_F(SubDevices, ShareTheBuildOfTheirParent) {
  ASSERT_OK(partition({CL_DEVICE_PARTITION_BY_COUNTS, 1, 0, 0}));
  const std::vector<cl_device_id> both{device, part};
  context = create(clCreateContext, nullptr, 2, both.data(), nullptr, nullptr);
  const Owned program = make_program("kernel void k() {}");
  ASSERT_OK(clBuildProgram(program, 1, &device, "", nullptr, nullptr));
  EXPECT_EQ(info<cl_build_status>(clGetProgramBuildInfo, program, part, CL_PROGRAM_BUILD_STATUS),
            CL_BUILD_SUCCESS);
}

TEST_F(SubDevices, OneComputeUnitRunsOneGroupAtATime) {
  const std::vector<cl_device_partition_property> list{CL_DEVICE_PARTITION_BY_COUNTS, 1, 0, 0};
  ASSERT_OK(partition(list));
  EXPECT_EQ(info<cl_device_id>(clGetDeviceInfo, part, CL_DEVICE_PARENT_DEVICE), device);
  device = part;
  EXPECT_EQ(device_info<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS), 1U);
  EXPECT_EQ(
      info_list<cl_device_partition_property>(clGetDeviceInfo, part, CL_DEVICE_PARTITION_TYPE),
      list);
  context = another_context();
  queue = make_queue();
  part.reset();

  expect_one_group_at_a_time();
}

TEST_F(SubDevices, ALowThrottleUsesHalfOfTheComputeUnits) {
  if (units > 2) {
    ASSERT_OK(partition({CL_DEVICE_PARTITION_BY_COUNTS, 2, 0, 0}));
    device = part;
    context = another_context();
  }
  const cl_queue_properties low[] = {CL_QUEUE_THROTTLE_KHR, CL_QUEUE_THROTTLE_LOW_KHR, 0};
  queue = create(clCreateCommandQueueWithProperties, context, device, &low[0]);
  expect_one_group_at_a_time();
}

}  // namespace
}  // namespace trefoil::test
