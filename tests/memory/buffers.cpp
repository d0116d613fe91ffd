#include "memory/memory_test.h"

namespace trefoil::test {
namespace {

using Buffers = MemoryTest;

TEST_F(Buffers, RefuseContradictoryFlags) {
  uint8_t host[16];
  const auto code = [&](cl_mem_flags flags, void* pointer) {
    return creation_code(clCreateBuffer, context, flags, sizeof host, pointer);
  };
  EXPECT_EQ(code(CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, nullptr), CL_INVALID_VALUE);
  EXPECT_EQ(code(CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS, nullptr), CL_INVALID_VALUE);
  EXPECT_EQ(code(CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR, host), CL_INVALID_VALUE);
  EXPECT_EQ(code(CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR, host), CL_INVALID_VALUE);
  EXPECT_EQ(code(cl_mem_flags{1} << 40, nullptr), CL_INVALID_VALUE);
  EXPECT_EQ(code(CL_MEM_COPY_HOST_PTR, nullptr), CL_INVALID_HOST_PTR);
  EXPECT_EQ(code(0, host), CL_INVALID_HOST_PTR);
}

TEST_F(Buffers, RefuseBadSizesAndProperties) {
  const auto most = device_info<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  EXPECT_EQ(creation_code(clCreateBuffer, context, 0, 0, nullptr), CL_INVALID_BUFFER_SIZE);
  EXPECT_EQ(creation_code(clCreateBuffer, context, 0, most + 1, nullptr), CL_INVALID_BUFFER_SIZE);
  const cl_mem_properties unknown[] = {0x1234, 1, 0};
  EXPECT_EQ(creation_code(clCreateBufferWithProperties, context, unknown, 0, 4, nullptr),
            CL_INVALID_PROPERTY);

  const cl_mem_properties none[] = {0};
  const auto buffer = create(clCreateBufferWithProperties, context, none, 0, 4, nullptr);
  EXPECT_THAT(info_list<cl_mem_properties>(clGetMemObjectInfo, buffer, CL_MEM_PROPERTIES),
              testing::ElementsAre(0));
}

TEST_F(Buffers, KeepTheirContentsUnderEveryHostPointerFlag) {
  for (const cl_mem_flags flags :
       {CL_MEM_COPY_HOST_PTR, CL_MEM_USE_HOST_PTR, CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR}) {
    SCOPED_TRACE(flags);
    Bytes host = noise(1000);
    const auto buffer = make_buffer(host.size(), flags, host.data());
    EXPECT_EQ(contents(buffer), noise(1000));
    increment(buffer);
    EXPECT_EQ(contents(buffer), incremented(noise(1000)));
    if (flags & CL_MEM_COPY_HOST_PTR) {
      EXPECT_EQ(host, noise(1000));
    }
  }
}

TEST_F(Buffers, SubBuffersShareTheirParentsBytes) {
  const auto parent = upload(noise(1024));
  const auto child = sub_buffer(parent, 256, 300);
  increment(child);
  const Bytes expected = incremented(noise(1024), 256, 556);
  EXPECT_EQ(contents(parent), expected);
  EXPECT_EQ(contents(child), Bytes(&expected[256], &expected[556]));
}

TEST_F(Buffers, SubBuffersInheritAndDescribeThemselves) {
  Bytes host(1024);
  const cl_mem_flags flags = CL_MEM_READ_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_USE_HOST_PTR;
  const auto parent = make_buffer(host.size(), flags, host.data());
  const auto child = sub_buffer(parent, 128, 64);
  EXPECT_EQ(info<cl_mem_flags>(clGetMemObjectInfo, child, CL_MEM_FLAGS), flags);
  EXPECT_EQ(info<void*>(clGetMemObjectInfo, child, CL_MEM_HOST_PTR), &host[128]);
  EXPECT_EQ(info<size_t>(clGetMemObjectInfo, child, CL_MEM_OFFSET), 128U);
  EXPECT_EQ(info<cl_mem>(clGetMemObjectInfo, child, CL_MEM_ASSOCIATED_MEMOBJECT), parent.get());
}

TEST_F(Buffers, SubBuffersAreChecked) {
  const auto parent = make_buffer(1024, CL_MEM_READ_ONLY | CL_MEM_HOST_WRITE_ONLY);
  const auto code = [&](cl_mem of, cl_mem_flags flags, cl_buffer_region region) {
    return creation_code(clCreateSubBuffer, of, flags, CL_BUFFER_CREATE_TYPE_REGION, &region);
  };
  EXPECT_EQ(code(parent, 0, {0, 0}), CL_INVALID_BUFFER_SIZE);
  EXPECT_EQ(code(parent, 0, {896, 129}), CL_INVALID_VALUE);
  EXPECT_EQ(code(parent, 0, {128, SIZE_MAX}), CL_INVALID_VALUE);
  EXPECT_EQ(code(parent, 0, {4, 4}), CL_MISALIGNED_SUB_BUFFER_OFFSET);
  EXPECT_EQ(code(parent, CL_MEM_READ_WRITE, {0, 4}), CL_INVALID_VALUE);
  EXPECT_EQ(code(parent, CL_MEM_HOST_READ_ONLY, {0, 4}), CL_INVALID_VALUE);
  EXPECT_EQ(code(parent, CL_MEM_ALLOC_HOST_PTR, {0, 4}), CL_INVALID_VALUE);
  EXPECT_OK(code(parent, CL_MEM_HOST_NO_ACCESS, {0, 4}));
  EXPECT_EQ(code(sub_buffer(parent, 0, 512), 0, {0, 4}), CL_INVALID_MEM_OBJECT);
}

TEST_F(Buffers, DestructorCallbacksRunNewestFirstAndChildrenBeforeParents) {
  static std::string order;
  order.clear();
  const auto note = [](cl_mem, void* name) { order += static_cast<const char*>(name); };
  auto parent = make_buffer(256);
  auto child = sub_buffer(parent, 0, 128);
  char names[][2] = {"a", "b", "c"};
  ASSERT_OK(clSetMemObjectDestructorCallback(parent, note, names[0]));
  ASSERT_OK(clSetMemObjectDestructorCallback(parent, note, names[1]));
  ASSERT_OK(clSetMemObjectDestructorCallback(child, note, names[2]));
  EXPECT_EQ(clSetMemObjectDestructorCallback(child, nullptr, nullptr), CL_INVALID_VALUE);
  parent.reset();
  EXPECT_EQ(order, "");
  child.reset();
  EXPECT_EQ(order, "cba");
}

TEST_F(Buffers, OutliveTheirReleaseWhileACommandNeedsThem) {
  auto from = upload(noise(512));
  const auto to = make_buffer(512);
  const auto gate = create(clCreateUserEvent, context);
  ASSERT_OK(clEnqueueCopyBuffer(queue, from, to, 0, 0, 512, 1, gate.address(), nullptr));
  from.reset();
  ASSERT_OK(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_EQ(contents(to), noise(512));
}

TEST_F(Buffers, HostAccessFlagsAreEnforced) {
  const auto hidden = make_buffer(16, CL_MEM_HOST_NO_ACCESS);
  const auto readable = make_buffer(16, CL_MEM_HOST_READ_ONLY);
  Bytes bytes(16);
  EXPECT_EQ(write(readable, 0, bytes), CL_INVALID_OPERATION);
  EXPECT_EQ(clEnqueueReadBuffer(queue, hidden, CL_TRUE, 0, 16, bytes.data(), 0, nullptr, nullptr),
            CL_INVALID_OPERATION);
  cl_int code = 0;
  clEnqueueMapBuffer(queue, readable, CL_TRUE, CL_MAP_WRITE, 0, 16, 0, nullptr, nullptr, &code);
  EXPECT_EQ(code, CL_INVALID_OPERATION);
  EXPECT_OK(clEnqueueCopyBuffer(queue, hidden, readable, 0, 0, 16, 0, nullptr, nullptr));
  EXPECT_OK(clFinish(queue));
}

TEST_F(Buffers, MigrationKeepsTheContents) {
  const auto buffer = upload(noise(4096));
  increment(buffer);
  for (const cl_mem_migration_flags flags : {CL_MIGRATE_MEM_OBJECT_HOST, 0}) {
    ASSERT_OK(clEnqueueMigrateMemObjects(queue, 1, buffer.address(), flags, 0, nullptr, nullptr));
    EXPECT_EQ(contents(buffer), incremented(noise(4096)));
  }
  EXPECT_EQ(clEnqueueMigrateMemObjects(queue, 1, buffer.address(), 4, 0, nullptr, nullptr),
            CL_INVALID_VALUE);
}

}  // namespace
}  // namespace trefoil::test
