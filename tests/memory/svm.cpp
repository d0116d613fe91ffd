#include "memory/memory_test.h"

namespace trefoil::test {
namespace {

class Svm : public MemoryTest {
 protected:
  void SetUp() override {
    if (!device_info<cl_device_svm_capabilities>(CL_DEVICE_SVM_CAPABILITIES)) {
      EXPECT_EQ(clSVMAlloc(context, 0, 64, 0), nullptr);
      int value = 0;
      EXPECT_EQ(clEnqueueSVMUnmap(queue, &value, 0, nullptr, nullptr), CL_INVALID_OPERATION);
      GTEST_SKIP() << "the device has no shared virtual memory";
    }
  }

  auto allocate(size_t size, cl_svm_mem_flags flags = 0, cl_uint alignment = 0) const {
    const auto free = [this](uint8_t* pointer) { clSVMFree(context, pointer); };
    return std::unique_ptr<uint8_t, decltype(free)>(
        static_cast<uint8_t*>(clSVMAlloc(context, flags, size, alignment)), free);
  }
};

TEST_F(Svm, AllocationIsCheckedAndAligned) {
  EXPECT_EQ(allocate(0), nullptr);
  EXPECT_EQ(allocate(64, CL_MEM_SVM_ATOMICS), nullptr);
  EXPECT_EQ(allocate(64, CL_MEM_USE_HOST_PTR), nullptr);
  EXPECT_EQ(allocate(64, 0, 3), nullptr);
  const auto memory = allocate(64, CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS, 4096);
  ASSERT_NE(memory, nullptr);
  EXPECT_EQ(reinterpret_cast<uintptr_t>(memory.get()) % 4096, 0U);
}

TEST_F(Svm, KernelsFollowPointersIntoAnyHostMemory) {
  int on_stack = 41;
  const auto holder = allocate(sizeof(int*), CL_MEM_SVM_FINE_GRAIN_BUFFER);
  *reinterpret_cast<int**>(holder.get()) = &on_stack;
  const auto kernel = build_kernel(R"(
      typedef struct { global int* value; } Holder;
      kernel void k(global void* holder) { ++*((global Holder*)holder)->value; })");
  ASSERT_OK(clSetKernelArgSVMPointer(kernel, 0, holder.get()));
  launch(kernel, {1});
  ASSERT_OK(clFinish(queue));
  EXPECT_EQ(on_stack, 42);
}

// The loop must read again what it has just stored.
TEST_F(Svm, ArgumentsIntoOneAllocationMayMeet) {
  constexpr int items = 64;
  const auto memory = allocate(sizeof(int) * 4 * items, CL_MEM_SVM_FINE_GRAIN_BUFFER);
  int* words = reinterpret_cast<int*>(memory.get());
  for (const auto& [qualifier, distance] : {std::pair{"", 2 * items}, {"restrict", 0}}) {
    const auto kernel = build_kernel(std::string("#define Q ") + qualifier + R"(
        kernel void k(global int* Q sums, global const int* Q terms, int back, int turns) {
          const int i = 2 * get_global_id(0);
          for (int turn = 0; turn < turns; ++turn) sums[i] += terms[i - back];
        })");
    std::fill_n(words, 4 * items, 1);
    const int turns = 5;
    ASSERT_OK(clSetKernelArgSVMPointer(kernel, 0, words));
    ASSERT_OK(clSetKernelArgSVMPointer(kernel, 1, words + distance));
    ASSERT_OK(clSetKernelArg(kernel, 2, sizeof distance, &distance));
    ASSERT_OK(clSetKernelArg(kernel, 3, sizeof turns, &turns));
    launch(kernel, {items});
    ASSERT_OK(clFinish(queue));
    EXPECT_EQ(words[6], 32) << qualifier;
  }
}

TEST_F(Svm, FillAndCopyStayInsideTheAllocation) {
  const auto memory = allocate(64);
  const uint8_t pattern[] = {1, 2};
  Bytes copied(64);
  ASSERT_OK(clEnqueueSVMMemFill(queue, memory.get(), pattern, 2, 64, 0, nullptr, nullptr));
  const auto copy = [&](void* to, size_t size) {
    return clEnqueueSVMMemcpy(queue, CL_TRUE, to, memory.get(), size, 0, nullptr, nullptr);
  };
  ASSERT_OK(copy(copied.data(), 64));
  EXPECT_EQ(Bytes(&copied[60], &copied[63]), (Bytes{1, 2, 1}));
  EXPECT_EQ(copy(copied.data(), 65), CL_INVALID_VALUE);
  EXPECT_EQ(copy(memory.get() + 8, 16), CL_MEM_COPY_OVERLAP);
}

TEST_F(Svm, BuffersKnowThatTheyUseIt) {
  const auto memory = allocate(256);
  const auto buffer = make_buffer(256, CL_MEM_USE_HOST_PTR, memory.get());
  EXPECT_TRUE(info<cl_bool>(clGetMemObjectInfo, buffer, CL_MEM_USES_SVM_POINTER));
  EXPECT_FALSE(info<cl_bool>(clGetMemObjectInfo, make_buffer(4), CL_MEM_USES_SVM_POINTER));
}

TEST_F(Svm, AFreeCommandCallsTheApplicationsFunction) {
  const auto memory = allocate(64);
  void* pointers[] = {memory.get()};
  void* seen = nullptr;
  const auto note = [](cl_command_queue, cl_uint, void* list[], void* out) {
    *static_cast<void**>(out) = list[0];
  };
  ASSERT_OK(clEnqueueSVMFree(queue, 1, pointers, note, &seen, 0, nullptr, nullptr));
  ASSERT_OK(clFinish(queue));
  EXPECT_EQ(seen, memory.get());
}

}  // namespace
}  // namespace trefoil::test
