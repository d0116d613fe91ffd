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

  void map(void* pointer, size_t size, cl_map_flags flags) const {
    check(clEnqueueSVMMap(queue, CL_TRUE, flags, pointer, size, 0, nullptr, nullptr));
  }
  void unmap(void* pointer) const { check(clEnqueueSVMUnmap(queue, pointer, 0, nullptr, nullptr)); }
  Bytes mapped_contents(uint8_t* pointer, size_t size) const {
    map(pointer, size, CL_MAP_READ);
    Bytes bytes(pointer, pointer + size);
    unmap(pointer);
    return bytes;
  }
  void overwrite(uint8_t* pointer, const Bytes& bytes) const {
    map(pointer, bytes.size(), CL_MAP_WRITE_INVALIDATE_REGION);
    std::ranges::copy(bytes, pointer);
    unmap(pointer);
  }
  void increment_at(uint8_t* pointer, size_t size) const {
    const auto kernel = build_kernel("kernel void k(global uchar* p) { p[get_global_id(0)]++; }");
    check(clSetKernelArgSVMPointer(kernel, 0, pointer));
    launch(kernel, {size});
  }
  bool is_fine_grained() const {
    return device_info<cl_device_svm_capabilities>(CL_DEVICE_SVM_CAPABILITIES) &
           CL_DEVICE_SVM_FINE_GRAIN_SYSTEM;
  }
};

class FineSvm : public Svm {
 protected:
  void SetUp() override {
    if (is_fine_grained()) return;
    EXPECT_EQ(allocate(64, CL_MEM_SVM_FINE_GRAIN_BUFFER), nullptr);
    GTEST_SKIP() << "the device has no fine-grained shared virtual memory";
  }
};

TEST_F(Svm, AllocationIsCheckedAndAligned) {
  EXPECT_EQ(allocate(0), nullptr);
  EXPECT_EQ(allocate(64, CL_MEM_SVM_ATOMICS), nullptr);
  EXPECT_EQ(allocate(64, CL_MEM_USE_HOST_PTR), nullptr);
  EXPECT_EQ(allocate(64, 0, 3), nullptr);
  const auto first = allocate(64);
  const auto memory =
      allocate(64, is_fine_grained() ? CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS : 0, 4096);
  ASSERT_NE(memory, nullptr);
  EXPECT_EQ(reinterpret_cast<uintptr_t>(memory.get()) % 4096, 0U);
}

TEST_F(Svm, MapsAndKernelsSeeEachOthersChanges) {
  for (const size_t size : {1000, 1 << 20}) {
    const auto before = allocate(size), memory = allocate(size), after = allocate(size);
    for (uint8_t* pointer : {before.get(), memory.get(), after.get()})
      overwrite(pointer, noise(size));
    increment_at(memory.get() + 7, 500);
    Bytes expected = incremented(noise(size), 7, 507);
    map(memory.get() + 100, 2, CL_MAP_READ | CL_MAP_WRITE);
    memory.get()[100] += 5;
    expected[100] += 5;
    unmap(memory.get() + 100);
    increment_at(memory.get(), 200);
    EXPECT_EQ(mapped_contents(memory.get(), size), incremented(expected, 0, 200));
    EXPECT_EQ(mapped_contents(before.get(), size), noise(size));
    EXPECT_EQ(mapped_contents(after.get(), size), noise(size));
  }
}

TEST_F(Svm, UnmappingWhatIsNotMappedChangesNothing) {
  const auto memory = allocate(256);
  overwrite(memory.get(), noise(256));
  unmap(memory.get());
  map(memory.get() + 100, 1, CL_MAP_READ | CL_MAP_WRITE);
  unmap(memory.get());
  ++memory.get()[100];
  unmap(memory.get() + 100);
  increment_at(memory.get(), 256);
  EXPECT_EQ(mapped_contents(memory.get(), 256), incremented(incremented(noise(256), 100, 101)));
}

TEST_F(Svm, AListHasTheSamePointersOnTheHostAndInKernels) {
  struct Node {
    Node* next;
    Node* previous;
    cl_long value;
  };
  std::vector<decltype(allocate(0))> memory;
  std::vector<Node*> nodes;
  for (int i = 0; i < 20; ++i) {
    // Some are large enough to lie apart from the rest.
    memory.push_back(allocate(i % 8 == 0 ? 1 << 20 : sizeof(Node)));
    Node* node = reinterpret_cast<Node*>(memory.back().get());
    map(node, sizeof(Node), CL_MAP_WRITE);
    *node = {nodes.empty() ? nullptr : nodes.back(), nullptr, i};
    unmap(node);
    nodes.push_back(node);
  }
  const auto kernel = build_kernel(R"(
      typedef struct Node { global struct Node *next, *previous; long value; } Node;
      kernel void k(global Node* node) {
        for (; node->next; node = node->next) {
          node->next->previous = node;
          node->next->value += node->value;
        }
      })",
                                   "-cl-std=CL3.0");
  ASSERT_OK(clSetKernelArgSVMPointer(kernel, 0, nodes.back()));
  ASSERT_OK(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, nodes.size() * sizeof(void*),
                                nodes.data()));
  launch(kernel, {1});
  for (size_t i = 0; i + 1 < nodes.size(); ++i) {
    map(nodes[i], sizeof(Node), CL_MAP_READ);
    EXPECT_EQ(nodes[i]->previous, nodes[i + 1]);
    EXPECT_EQ(nodes[i]->value, 190 - i * (i - 1) / 2);
    unmap(nodes[i]);
  }
}

TEST_F(Svm, KernelsFollowPointersInStructArguments) {
  const auto memory = allocate(64);
  overwrite(memory.get(), noise(64));
  const auto kernel = build_kernel(R"(
      typedef struct { global uchar* bytes; } View;
      kernel void k(View view) { view.bytes[get_global_id(0)]++; })",
                                   "-cl-std=CL3.0");
  set_arguments(kernel, memory.get() + 8);
  launch(kernel, {16});
  EXPECT_EQ(mapped_contents(memory.get(), 64), incremented(noise(64), 8, 24));
}

TEST_F(Svm, AGpuRefusesOtherPointersWithAReason) {
  if (is_fine_grained()) GTEST_SKIP() << "the device reaches all memory";
  uint8_t on_stack = 0;
  EXPECT_ANY_THROW(increment_at(&on_stack, 1));
  EXPECT_THAT(errors(), testing::Contains(testing::HasSubstr("clSVMAlloc")));
}

TEST_F(Svm, ABufferOverItHasTheSameBytes) {
  const auto first = allocate(64), memory = allocate(512);
  overwrite(memory.get(), noise(512));
  increment_at(memory.get(), 512);
  const auto buffer = make_buffer(300, CL_MEM_USE_HOST_PTR, memory.get() + 4);
  increment(buffer);
  increment(sub_buffer(buffer, 128, 8));
  const Bytes expected = incremented(incremented(incremented(noise(512)), 4, 304), 132, 140);
  EXPECT_EQ(contents(buffer), Bytes(&expected[4], &expected[304]));
  EXPECT_EQ(mapped_contents(memory.get(), 512), expected);
}

TEST_F(Svm, MigrationKeepsTheContents) {
  const auto memory = allocate(256);
  overwrite(memory.get(), noise(256));
  const void* pointers[] = {memory.get() + 16};
  for (const cl_mem_migration_flags flags : {CL_MIGRATE_MEM_OBJECT_HOST, 0}) {
    increment_at(memory.get(), 256);
    ASSERT_OK(clEnqueueSVMMigrateMem(queue, 1, pointers, nullptr, flags, 0, nullptr, nullptr));
  }
  EXPECT_EQ(mapped_contents(memory.get(), 256), incremented(incremented(noise(256))));
}

TEST_F(Svm, MigrationDiscardsOnlyTheBytesThatItNames) {
  const auto memory = allocate(256);
  overwrite(memory.get(), noise(256));
  increment_at(memory.get(), 256);
  const void* pointers[] = {memory.get() + 200};
  const size_t sizes[] = {56};
  ASSERT_OK(clEnqueueSVMMigrateMem(
      queue, 1, pointers, sizes,
      CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED, 0, nullptr, nullptr));
  Bytes expected = incremented(noise(256));
  expected.resize(200);
  EXPECT_EQ(mapped_contents(memory.get(), 200), expected);
}

TEST_F(FineSvm, KernelsFollowPointersIntoAnyHostMemory) {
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
TEST_F(FineSvm, ArgumentsIntoOneAllocationMayMeet) {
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
  const auto other = allocate(64);
  ASSERT_OK(copy(other.get(), 64));
  EXPECT_EQ(mapped_contents(other.get(), 64), copied);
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
