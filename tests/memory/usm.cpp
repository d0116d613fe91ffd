// cl_intel_unified_shared_memory.

#include <chrono>
#include <future>
#include <numeric>

#include "memory/memory_test.h"
#include "support/extension.h"

namespace trefoil::test {
namespace {

using testing::Contains;
using testing::Each;
using testing::HasSubstr;
using Type = cl_unified_shared_memory_type_intel;
using Properties = std::vector<cl_mem_properties_intel>;

constexpr Type all_types[] = {CL_MEM_TYPE_HOST_INTEL, CL_MEM_TYPE_DEVICE_INTEL,
                              CL_MEM_TYPE_SHARED_INTEL};
constexpr cl_device_info capability_queries[] = {
    CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL, CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL,
    CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL,
    CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL,
    CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL};
constexpr const char* follows_a_pointer = R"(
    kernel void k(global const ulong* holder) { ++*(global int*)*holder; })";

class UsmTest : public MemoryTest {
 protected:
  ~UsmTest() override {
    // It is refused for those that the test has freed.
    for (void* pointer : allocated_) EXTENSION(clMemBlockingFreeINTEL)(context, pointer);
  }

  bool has_usm() const { return supports("cl_intel_unified_shared_memory"); }

  void* try_allocate(Type type, size_t size, cl_uint alignment, const Properties& properties,
                     cl_int& code) {
    const auto* list = properties.empty() ? nullptr : properties.data();
    void* pointer = type == CL_MEM_TYPE_HOST_INTEL
                        ? EXTENSION(clHostMemAllocINTEL)(context, list, size, alignment, &code)
                        : (type == CL_MEM_TYPE_DEVICE_INTEL ? EXTENSION(clDeviceMemAllocINTEL)
                                                            : EXTENSION(clSharedMemAllocINTEL))(
                              context, device, list, size, alignment, &code);
    EXPECT_EQ(pointer != nullptr, code == CL_SUCCESS);
    allocated_.push_back(pointer);
    return pointer;
  }
  cl_int allocation_code(Type type, size_t size, cl_uint alignment = 0,
                         const Properties& properties = {}) {
    cl_int code = 1;
    try_allocate(type, size, alignment, properties, code);
    return code;
  }
  int* allocate(size_t count, Type type = CL_MEM_TYPE_SHARED_INTEL, cl_uint alignment = 0,
                const Properties& properties = {}) {
    cl_int code = 1;
    void* pointer = try_allocate(type, count * sizeof(int), alignment, properties, code);
    check(code, "allocating");
    return static_cast<int*>(pointer);
  }

  template <typename T>
  T about(const void* pointer, cl_mem_info_intel name) const {
    return info<T>(EXTENSION(clGetMemAllocInfoINTEL), context, pointer, name);
  }
  cl_int set_pointer(cl_kernel kernel, cl_uint index, const void* pointer) const {
    return EXTENSION(clSetKernelArgMemPointerINTEL)(kernel, index, pointer);
  }
  cl_int copy(void* to, const void* from, size_t size) const {
    return EXTENSION(clEnqueueMemcpyINTEL)(queue, CL_TRUE, to, from, size, 0, nullptr, nullptr);
  }
  cl_int fill(void* to, const void* pattern, size_t pattern_size, size_t size) const {
    return EXTENSION(clEnqueueMemFillINTEL)(queue, to, pattern, pattern_size, size, 0, nullptr,
                                            nullptr);
  }
  std::vector<int> read(const int* from, size_t count) const {
    std::vector<int> values(count);
    check(copy(values.data(), from, count * sizeof(int)));
    return values;
  }

 private:
  std::vector<void*> allocated_;
};

class Usm : public UsmTest {
 protected:
  void SetUp() override {
    if (!has_usm()) GTEST_SKIP() << "the device has no unified shared memory";
  }

  // Holds back the queue's next commands until the event is set.
  Owned<cl_event> close_gate() const {
    Owned gate = create(clCreateUserEvent, context);
    check(clEnqueueBarrierWithWaitList(queue, 1, gate.address(), nullptr));
    return gate;
  }

  // `enqueue_use` must enqueue a command that uses `pointer`.
  void expect_free_to_wait(void* pointer, const std::function<void()>& enqueue_use) const {
    const Owned gate = close_gate();
    enqueue_use();
    auto freed = std::async(std::launch::async,
                            [&] { return EXTENSION(clMemBlockingFreeINTEL)(context, pointer); });
    EXPECT_EQ(freed.wait_for(std::chrono::milliseconds(50)), std::future_status::timeout);
    EXPECT_OK(clSetUserEventStatus(gate, CL_COMPLETE));
    EXPECT_OK(freed.get());
  }
};

TEST_F(UsmTest, EveryKindHasAllCapabilitiesOrNone) {
  for (const cl_device_info name : capability_queries) {
    EXPECT_EQ(device_info<cl_bitfield>(name), has_usm() ? 15U : 0U) << name;
  }
}

TEST_F(UsmTest, ADeviceWithoutItRefusesEveryCall) {
  if (has_usm()) GTEST_SKIP() << "the device has unified shared memory";
  for (const Type type : all_types) EXPECT_EQ(allocation_code(type, 4), CL_INVALID_OPERATION);
  int words[2] = {};
  EXPECT_EQ(copy(words, words + 1, 4), CL_INVALID_OPERATION);
  EXPECT_EQ(fill(words, words, 4, 4), CL_INVALID_OPERATION);
  EXPECT_EQ(EXTENSION(clEnqueueMigrateMemINTEL)(queue, words, 4, 0, 0, nullptr, nullptr),
            CL_INVALID_OPERATION);
  EXPECT_EQ(EXTENSION(clEnqueueMemAdviseINTEL)(queue, words, 4, 0, 0, nullptr, nullptr),
            CL_INVALID_OPERATION);
  const auto kernel = build_kernel(follows_a_pointer);
  EXPECT_EQ(set_pointer(kernel, 0, words), CL_INVALID_OPERATION);
  EXPECT_EQ(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL, 8, words),
            CL_INVALID_OPERATION);
  EXPECT_EQ(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL, 4, words),
            CL_INVALID_OPERATION);
  EXPECT_EQ(about<Type>(words, CL_MEM_ALLOC_TYPE_INTEL), CL_MEM_TYPE_UNKNOWN_INTEL);
}

TEST_F(Usm, AnyPointerIntoAnAllocationDescribesIt) {
  const Properties combined{CL_MEM_ALLOC_FLAGS_INTEL, CL_MEM_ALLOC_WRITE_COMBINED_INTEL, 0};
  for (const Type type : all_types) {
    int* start = allocate(100, type, 0, combined);
    for (const int* pointer : {start, start + 99}) {
      EXPECT_EQ(about<Type>(pointer, CL_MEM_ALLOC_TYPE_INTEL), type);
      EXPECT_EQ(about<void*>(pointer, CL_MEM_ALLOC_BASE_PTR_INTEL), start);
      EXPECT_EQ(about<size_t>(pointer, CL_MEM_ALLOC_SIZE_INTEL), 400U);
      EXPECT_EQ(about<cl_device_id>(pointer, CL_MEM_ALLOC_DEVICE_INTEL),
                type == CL_MEM_TYPE_HOST_INTEL ? nullptr : device);
      EXPECT_EQ(about<cl_bitfield>(pointer, CL_MEM_ALLOC_FLAGS_INTEL), combined[1]);
    }
  }
}

TEST_F(Usm, AnyOtherPointerIsUnknown) {
  const int* freed = allocate(1);
  const int* end = allocate(32) + 32;
  void* svm = clSVMAlloc(context, 0, 64, 0);
  const Owned other = create(clCreateContext, nullptr, 1U, &device, nullptr, nullptr);
  void* foreign = EXTENSION(clHostMemAllocINTEL)(other, nullptr, 64, 0, nullptr);
  ASSERT_OK(EXTENSION(clMemFreeINTEL)(context, const_cast<int*>(freed)));
  for (const void* pointer : std::vector<const void*>{nullptr, this, freed, end, svm, foreign}) {
    EXPECT_EQ(about<Type>(pointer, CL_MEM_ALLOC_TYPE_INTEL), CL_MEM_TYPE_UNKNOWN_INTEL);
    EXPECT_EQ(about<void*>(pointer, CL_MEM_ALLOC_BASE_PTR_INTEL), nullptr);
    EXPECT_EQ(about<size_t>(pointer, CL_MEM_ALLOC_SIZE_INTEL), 0U);
    EXPECT_EQ(about<cl_device_id>(pointer, CL_MEM_ALLOC_DEVICE_INTEL), nullptr);
    EXPECT_EQ(about<cl_bitfield>(pointer, CL_MEM_ALLOC_FLAGS_INTEL), 0U);
    for (const auto free : {EXTENSION(clMemFreeINTEL), EXTENSION(clMemBlockingFreeINTEL)}) {
      EXPECT_EQ(free(context, const_cast<void*>(pointer)), pointer ? CL_INVALID_VALUE : CL_SUCCESS);
    }
  }
  clSVMFree(context, svm);
  EXPECT_OK(EXTENSION(clMemFreeINTEL)(other, foreign));
}

TEST_F(Usm, BadQueriesAreRefused) {
  const auto query = EXTENSION(clGetMemAllocInfoINTEL);
  const int* pointer = allocate(1);
  size_t size = 0;
  EXPECT_EQ(query(nullptr, pointer, CL_MEM_ALLOC_SIZE_INTEL, 8, &size, nullptr),
            CL_INVALID_CONTEXT);
  EXPECT_EQ(query(context, pointer, CL_MEM_SIZE, 8, &size, nullptr), CL_INVALID_VALUE);
  EXPECT_EQ(query(context, pointer, CL_MEM_ALLOC_SIZE_INTEL, 4, &size, nullptr), CL_INVALID_VALUE);
}

TEST_F(Usm, AllocationsAreAligned) {
  for (const Type type : all_types) {
    for (const cl_uint alignment : {0U, 1U, 128U, 4096U, 1U << 22}) {
      for (const size_t count : {1, 1 << 20}) {
        const auto address = reinterpret_cast<uintptr_t>(allocate(count, type, alignment));
        EXPECT_EQ(address % std::max(alignment, 128U), 0U);
      }
    }
  }
}

TEST_F(Usm, BadAllocationsAreRefused) {
  const auto most = device_info<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  constexpr cl_mem_properties_intel flags = CL_MEM_ALLOC_FLAGS_INTEL;
  constexpr cl_bitfield on_host = CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL;
  constexpr cl_bitfield on_device = CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL;
  for (const Type type : all_types) {
    for (const size_t size : {size_t{0}, most + 1, SIZE_MAX}) {
      EXPECT_EQ(allocation_code(type, size), CL_INVALID_BUFFER_SIZE);
    }
    EXPECT_EQ(allocation_code(type, 64, 24), CL_INVALID_VALUE);
    for (const Properties& bad : std::vector<Properties>{{CL_MEM_FLAGS, 0, 0},
                                                         {flags, 8, 0},
                                                         {flags, 0, flags, 0, 0},
                                                         {flags, on_host | on_device, 0}}) {
      EXPECT_EQ(allocation_code(type, 64, 0, bad), CL_INVALID_PROPERTY);
    }
    for (const cl_bitfield placement : {on_host, on_device}) {
      EXPECT_EQ(allocation_code(type, 64, 0, {flags, placement, 0}),
                type == CL_MEM_TYPE_SHARED_INTEL ? CL_SUCCESS : CL_INVALID_PROPERTY);
    }
    EXPECT_OK(allocation_code(type, 64, 0, {0}));
  }
}

TEST_F(Usm, AllocationsNeedTheirContextAndDevice) {
  cl_int code = 1;
  auto* no_device = reinterpret_cast<cl_device_id>(queue.get());
  EXPECT_EQ(EXTENSION(clHostMemAllocINTEL)(nullptr, nullptr, 4, 0, &code), nullptr);
  EXPECT_EQ(code, CL_INVALID_CONTEXT);
  EXPECT_EQ(EXTENSION(clDeviceMemAllocINTEL)(context, nullptr, nullptr, 4, 0, &code), nullptr);
  EXPECT_EQ(code, CL_INVALID_DEVICE);
  EXPECT_EQ(EXTENSION(clSharedMemAllocINTEL)(context, no_device, nullptr, 4, 0, &code), nullptr);
  EXPECT_EQ(code, CL_INVALID_DEVICE);
  void* pointer = EXTENSION(clSharedMemAllocINTEL)(context, nullptr, nullptr, 4, 0, &code);
  ASSERT_OK(code);
  EXPECT_EQ(about<cl_device_id>(pointer, CL_MEM_ALLOC_DEVICE_INTEL), nullptr);
  EXPECT_EQ(EXTENSION(clMemFreeINTEL)(nullptr, pointer), CL_INVALID_CONTEXT);
  EXPECT_OK(EXTENSION(clMemFreeINTEL)(context, pointer));
}

TEST_F(Usm, OnlyItsOwnCallAndFirstByteFreeAnAllocation) {
  int* pointer = allocate(8);
  EXPECT_EQ(EXTENSION(clMemFreeINTEL)(context, pointer + 2), CL_INVALID_VALUE);
  EXPECT_THAT(errors(), Contains(HasSubstr("8 bytes past the start")));
  clSVMFree(context, pointer);
  EXPECT_EQ(about<size_t>(pointer, CL_MEM_ALLOC_SIZE_INTEL), 32U);
}

TEST_F(Usm, AnAllocationKeepsItsContext) {
  bool ended = false;
  cl_context own = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  const auto note = [](cl_context, void* flag) { *static_cast<bool*>(flag) = true; };
  ASSERT_OK(clSetContextDestructorCallback(own, note, &ended));
  void* pointer = EXTENSION(clHostMemAllocINTEL)(own, nullptr, 4, 0, nullptr);
  ASSERT_OK(clReleaseContext(own));
  EXPECT_FALSE(ended);
  ASSERT_OK(EXTENSION(clMemBlockingFreeINTEL)(own, pointer));
  EXPECT_TRUE(ended);
}

TEST_F(Usm, CopiesGoBetweenAllKinds) {
  constexpr size_t count = 300'001;
  std::vector<int> values(count);
  std::iota(values.begin(), values.end(), 5);
  const int* from = values.data();
  for (const Type type : all_types) {
    int* to = allocate(count + 3, type) + 3;
    ASSERT_OK(copy(to, from, count * sizeof(int)));
    from = to;
  }
  EXPECT_EQ(read(from, count), values);
}

TEST_F(Usm, FillsOfEveryPatternSizeStayInTheirRange) {
  const Bytes pattern = noise(128);
  auto* bytes = reinterpret_cast<uint8_t*>(allocate(256, CL_MEM_TYPE_DEVICE_INTEL));
  for (size_t size = 1; size <= 128; size *= 2) {
    Bytes expected(1024);
    ASSERT_OK(copy(bytes, expected.data(), 1024));
    ASSERT_OK(fill(bytes, pattern.data(), size, 0));
    ASSERT_OK(fill(bytes + size, pattern.data(), size, 5 * size));
    for (size_t index = size; index < 6 * size; ++index) expected[index] = pattern[index % size];
    Bytes filled(1024);
    ASSERT_OK(copy(filled.data(), bytes, 1024));
    EXPECT_EQ(filled, expected) << size;
  }
}

TEST_F(Usm, BadTransfersAreRefused) {
  int* words = allocate(128);
  const Bytes pattern(256);
  EXPECT_EQ(fill(nullptr, pattern.data(), 4, 4), CL_INVALID_VALUE);
  EXPECT_EQ(fill(words, nullptr, 4, 4), CL_INVALID_VALUE);
  EXPECT_EQ(fill(words + 1, pattern.data(), 8, 8), CL_INVALID_VALUE);
  EXPECT_EQ(fill(words, pattern.data(), 8, 12), CL_INVALID_VALUE);
  for (const size_t size : {0, 3, 256}) {
    EXPECT_EQ(fill(words, pattern.data(), size, size), CL_INVALID_VALUE);
  }
  EXPECT_EQ(fill(words + 127, pattern.data(), 4, 8), CL_INVALID_VALUE);
  EXPECT_EQ(copy(nullptr, words, 4), CL_INVALID_VALUE);
  EXPECT_EQ(copy(words, nullptr, 4), CL_INVALID_VALUE);
  EXPECT_EQ(copy(words + 1, words, 8), CL_MEM_COPY_OVERLAP);
  EXPECT_EQ(copy(words, words + 128, 4), CL_INVALID_VALUE);
  EXPECT_THAT(errors(), Contains(HasSubstr("4 bytes at offset 512 do not fit")));
  EXPECT_OK(copy(words, words + 128, 0));
  const auto enqueue = EXTENSION(clEnqueueMemcpyINTEL);
  EXPECT_EQ(enqueue(nullptr, CL_TRUE, words, words + 1, 4, 0, nullptr, nullptr),
            CL_INVALID_COMMAND_QUEUE);
  EXPECT_EQ(enqueue(queue, CL_TRUE, words, words + 1, 4, 1, nullptr, nullptr),
            CL_INVALID_EVENT_WAIT_LIST);
}

TEST_F(Usm, CommandsHaveTheirOwnTypesAndWait) {
  int* words = allocate(2);
  const int one = 1;
  const Owned gate = create(clCreateUserEvent, context);
  const cl_event* list = gate.address();
  Owned<cl_event> events[4];
  ASSERT_OK(EXTENSION(clEnqueueMemFillINTEL)(queue, words, &one, 4, 4, 1, list, events[0].out()));
  ASSERT_OK(EXTENSION(clEnqueueMemcpyINTEL)(queue, CL_FALSE, words + 1, words, 4, 1, list,
                                            events[1].out()));
  ASSERT_OK(EXTENSION(clEnqueueMigrateMemINTEL)(queue, words, 8, 0, 1, list, events[2].out()));
  ASSERT_OK(EXTENSION(clEnqueueMemAdviseINTEL)(queue, words, 8, 0, 1, list, events[3].out()));
  cl_command_type type = CL_COMMAND_MEMFILL_INTEL;
  for (const auto& event : events) {
    EXPECT_EQ(info<cl_command_type>(clGetEventInfo, event, CL_EVENT_COMMAND_TYPE), type++);
    EXPECT_EQ(info<cl_int>(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS), CL_QUEUED);
  }
  ASSERT_OK(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_THAT(read(words, 2), Each(1));
  EXPECT_EQ(EXTENSION(clEnqueueMigrateMemINTEL)(queue, words, 8, 4, 0, nullptr, nullptr),
            CL_INVALID_VALUE);
  EXPECT_EQ(EXTENSION(clEnqueueMemAdviseINTEL)(queue, words, 8, 77, 0, nullptr, nullptr),
            CL_INVALID_VALUE);
}

TEST_F(Usm, KernelsTakeEveryKindOfPointer) {
  constexpr size_t count = 1000;
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out, constant int* in, global int* end, global int* none) {
        const size_t i = get_global_id(0);
        out[i] = in[i] + end[-1 - (long)i] + (none == 0);
      })");
  std::vector<int> system(count);
  std::iota(system.begin(), system.end(), 0);
  for (const Type type : all_types) {
    int* out = allocate(count + 1, type) + 1;
    int* backwards = allocate(count, type);
    ASSERT_OK(copy(backwards, system.data(), count * sizeof(int)));
    ASSERT_OK(set_pointer(kernel, 0, out));
    ASSERT_OK(set_pointer(kernel, 1, type == CL_MEM_TYPE_HOST_INTEL ? system.data() : backwards));
    ASSERT_OK(set_pointer(kernel, 2, backwards + count));
    ASSERT_OK(set_pointer(kernel, 3, nullptr));
    launch(kernel, {count});
    EXPECT_THAT(read(out, count), Each(count));
  }
}

TEST_F(Usm, BadArgumentsAreRefused) {
  const auto kernel = build_kernel("kernel void k(global int* p, long n, local int* l) {}");
  int* pointer = allocate(1);
  EXPECT_EQ(set_pointer(nullptr, 0, pointer), CL_INVALID_KERNEL);
  EXPECT_EQ(set_pointer(kernel, 1, pointer), CL_INVALID_ARG_VALUE);
  EXPECT_EQ(set_pointer(kernel, 2, pointer), CL_INVALID_ARG_VALUE);
  EXPECT_EQ(set_pointer(kernel, 3, pointer), CL_INVALID_ARG_INDEX);
  EXPECT_EQ(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL, 4, &pointer),
            CL_INVALID_VALUE);
  for (const auto& [size, value] : {std::pair<size_t, void*>{4, nullptr}, {8, pointer}}) {
    EXPECT_EQ(
        clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL, size, value),
        CL_INVALID_VALUE);
  }
}

// Each loop must read again what it has just stored through another name.
TEST_F(Usm, PointersMayMeetHoweverTheyArePassed) {
  constexpr int items = 64;
  int* words = allocate(items);
  int** holder = reinterpret_cast<int**>(allocate(2));
  *holder = words;
  struct Pointers {
    int* first;
    int* second;
    int** holder;
  };
  const char* names[] = {"direct", "in.first", "in.second", "*in.holder"};
  for (const char* written : names) {
    for (const char* read_name : names) {
      if (written == read_name) continue;
      const auto kernel = build_kernel(std::string("#define SUMS ((global int*)") + written +
                                           ")\n#define TERMS ((global int*)" + read_name + R"()
          typedef struct { global int* first; global int* second; global ulong* holder; } Pointers;
          kernel void k(global int* direct, Pointers in, int turns) {
            const int i = get_global_id(0);
            for (int turn = 0; turn < turns; ++turn) SUMS[i] += TERMS[i];
          })",
                                       "-cl-std=CL3.0");
      std::fill_n(words, items, 1);
      set_arguments(kernel, cl_mem{}, Pointers{words, words, holder}, 5);
      ASSERT_OK(set_pointer(kernel, 0, words));
      launch(kernel, {items});
      EXPECT_THAT(read(words, items), Each(32)) << written << " += " << read_name;
    }
  }
}

TEST_F(Usm, ANumberThatLooksLikeAPointerKeepsItsValue) {
  const auto kernel = build_kernel("kernel void k(global ulong* out, ulong n) { *out = n / 2; }");
  auto* out = reinterpret_cast<cl_ulong*>(allocate(2));
  const auto number = reinterpret_cast<cl_ulong>(allocate(8) + 3);
  set_arguments(kernel, cl_mem{}, number);
  ASSERT_OK(set_pointer(kernel, 0, out));
  launch(kernel, {1});
  ASSERT_OK(clFinish(queue));
  EXPECT_EQ(*out, number / 2);
}

TEST_F(Usm, PrintfTakesStringsFromIt) {
  auto* text = reinterpret_cast<char*>(allocate(2));
  std::ranges::copy("made up", text);
  const auto kernel = build_kernel(R"(kernel void k(constant char* s) { printf("<%s>", s - 2); })");
  ASSERT_OK(set_pointer(kernel, 0, text + 7));
  testing::internal::CaptureStdout();
  launch(kernel, {1});
  EXPECT_OK(clFinish(queue));
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "<up>");
}

TEST_F(Usm, AKernelAndTheHostShareAtomics) {
  constexpr int items = 1 << 16;
  int* counter = allocate(1, CL_MEM_TYPE_HOST_INTEL);
  *counter = 0;
  const auto kernel = build_kernel("kernel void k(global int* n) { atomic_inc(n); }");
  ASSERT_OK(set_pointer(kernel, 0, counter));
  launch(kernel, {items});
  for (int turn = 0; turn < items; ++turn) ++std::atomic_ref(*counter);
  EXPECT_THAT(read(counter, 1), Each(2 * items));
}

TEST_F(Usm, ABlockingFreeWaitsForEachKindOfUse) {
  const auto direct = build_kernel("kernel void k(global int* p) { *p = 1; }");
  const auto in_struct =
      build_kernel("typedef struct { int n; global int* p; } S; kernel void k(S s) { *s.p = s.n; }",
                   "-cl-std=CL3.0");
  const auto buffer = make_buffer(4);
  int word = 0;
  const std::vector<std::function<void(int*)>> uses{
      [&](int* pointer) { check(fill(pointer, &word, 4, 4)); },
      [&](int* pointer) {
        check(EXTENSION(clEnqueueMemcpyINTEL)(queue, 0, &word, pointer, 4, 0, nullptr, nullptr));
      },
      [&](int* pointer) {
        check(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, 4, pointer, 0, nullptr, nullptr));
      },
      [&](int* pointer) {
        check(set_pointer(direct, 0, pointer));
        launch(direct, {1});
      },
      [&](int* pointer) {
        set_arguments(in_struct, std::pair{1, pointer});
        launch(in_struct, {1});
      }};
  for (const auto& use : uses) {
    int* pointer = allocate(1);
    expect_free_to_wait(pointer, [&] { use(pointer); });
  }
}

TEST_F(Usm, ABlockingFreeWaitsForIndirectAccess) {
  const Owned program = build(follows_a_pointer);
  int** holder = reinterpret_cast<int**>(allocate(2));
  const cl_bool yes = CL_TRUE;
  for (const auto& [type, name] :
       {std::pair{CL_MEM_TYPE_HOST_INTEL, CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL},
        {CL_MEM_TYPE_DEVICE_INTEL, CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL},
        {CL_MEM_TYPE_SHARED_INTEL, CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL},
        {CL_MEM_TYPE_SHARED_INTEL, CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL}}) {
    *holder = allocate(1, type);
    const Owned kernel = create(clCreateKernel, program, "k");
    ASSERT_OK(set_pointer(kernel, 0, holder));
    ASSERT_OK(name == CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL
                  ? clSetKernelExecInfo(kernel, name, sizeof(void*), holder)
                  : clSetKernelExecInfo(kernel, name, sizeof yes, &yes));
    ASSERT_OK(fill(*holder, &yes, 4, 4));
    launch(kernel, {1});
    EXPECT_THAT(read(*holder, 1), Each(2));
    const Owned clone = create(clCloneKernel, kernel);
    expect_free_to_wait(*holder, [&] { launch(clone, {1}); });
  }
}

TEST_F(Usm, ABlockingFreeWaitsForNothingElse) {
  int* used = allocate(1);
  const auto kernel = build_kernel("kernel void k(global int* p) { *p = 3; }");
  const cl_bool yes = CL_TRUE;
  ASSERT_OK(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL, 4, &yes));
  ASSERT_OK(set_pointer(kernel, 0, used));
  const Owned gate = close_gate();
  launch(kernel, {1});
  EXPECT_OK(EXTENSION(clMemBlockingFreeINTEL)(context, allocate(1)));
  ASSERT_OK(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_THAT(read(used, 1), Each(3));
}

// The memory is large enough to go back to the system at once.
TEST_F(Usm, MemoryThatIsFreedTooEarlyLastsForItsCommands) {
  constexpr size_t count = 16 << 20;
  int* early = allocate(count);
  const int nine = 9;
  int last = 0;
  const Owned gate = close_gate();
  ASSERT_OK(fill(early, &nine, 4, 4 * count));
  ASSERT_OK(
      EXTENSION(clEnqueueMemcpyINTEL)(queue, 0, &last, early + count - 1, 4, 0, nullptr, nullptr));
  ASSERT_OK(EXTENSION(clMemFreeINTEL)(context, early));
  ASSERT_OK(clSetUserEventStatus(gate, CL_COMPLETE));
  ASSERT_OK(clFinish(queue));
  EXPECT_EQ(last, 9);
}

}  // namespace
}  // namespace trefoil::test
