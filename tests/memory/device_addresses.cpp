#include "kernels/kernel_test.h"
#include "trefoil/cl_tokens.h"

namespace trefoil::test {
namespace {

class DeviceAddress : public KernelTest {
 protected:
  Owned<cl_mem> addressed(std::vector<int> values) const {
    const cl_mem_properties properties[]{CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, CL_TRUE, 0};
    return create(clCreateBufferWithProperties, context.get(), &properties[0], CL_MEM_COPY_HOST_PTR,
                  values.size() * sizeof(int), values.data());
  }

  static cl_ulong address_of(cl_mem buffer) {
    return info<cl_ulong>(clGetMemObjectInfo, buffer, CL_MEM_DEVICE_ADDRESS_EXT);
  }

  cl_int set_pointer(cl_kernel kernel, cl_uint index, cl_ulong address) const {
    void* function =
        clGetExtensionFunctionAddressForPlatform(platform, "clSetKernelArgDevicePointerEXT");
    return reinterpret_cast<cl_int (*)(cl_kernel, cl_uint, cl_ulong)>(function)(kernel, index,
                                                                                address);
  }
};

TEST_F(DeviceAddress, AnArgumentPointsIntoTheBuffer) {
  ASSERT_TRUE(supports("cl_ext_buffer_device_address"));
  const auto buffer = addressed({1, 2, 3, 4});
  const auto kernel =
      build_kernel("kernel void k(global int* middle) { middle[1] += middle[-1]; }");
  ASSERT_OK(set_pointer(kernel, 0, address_of(buffer) + 2 * sizeof(int)));
  launch(kernel, {1});
  launch(kernel, {1});
  EXPECT_THAT(download<int>(buffer), ElementsAre(1, 2, 3, 8));
}

TEST_F(DeviceAddress, AKernelFollowsStoredPointers) {
  const auto first = addressed({10}), second = addressed({20});
  const std::vector addresses{address_of(first), address_of(second)};
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out, global ulong* addresses) {
        out[get_global_id(0)] = (*(global int*)addresses[get_global_id(0)])++;
      })");
  ASSERT_OK(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT, 2 * sizeof(cl_ulong),
                                addresses.data()));
  EXPECT_THAT(run<int>(kernel, {2, {2}}, upload(addresses)), ElementsAre(10, 20));
  EXPECT_THAT(download<int>(second), ElementsAre(21));
}

TEST_F(DeviceAddress, ItIsTheOneThatKernelsSeeAndAliasesTheBuffer) {
  const auto buffer = addressed(std::vector<int>(1024));
  const cl_buffer_region region{2048, 16};
  const auto part =
      create(clCreateSubBuffer, buffer.get(), 0, CL_BUFFER_CREATE_TYPE_REGION, &region);
  const auto kernel = build_kernel(R"(
      kernel void k(global ulong* out, global int* part, global int* same) {
        *part = 1;
        *same = 2;
        out[0] = (ulong)part;
        out[1] = *part;
      })");
  ASSERT_OK(set_pointer(kernel, 2, address_of(part)));
  EXPECT_THAT(run<cl_ulong>(kernel, {2}, part), ElementsAre(address_of(buffer) + 2048, 2));
}

TEST_F(DeviceAddress, AnyAddressMayBePassed) {
  const auto kernel =
      build_kernel("kernel void k(global ulong* out, global int* any) { *out = (ulong)any; }");
  const auto kept = addressed({1});
  for (const cl_ulong address : {cl_ulong{0}, ~cl_ulong{0}, address_of(addressed({1}))}) {
    ASSERT_OK(set_pointer(kernel, 1, address));
    EXPECT_THAT(run<cl_ulong>(kernel, {1}), ElementsAre(address));
  }
}

TEST_F(DeviceAddress, MisuseIsAnError) {
  cl_ulong address = 0;
  EXPECT_EQ(clGetMemObjectInfo(make_buffer(4), CL_MEM_DEVICE_ADDRESS_EXT, sizeof address, &address,
                               nullptr),
            CL_INVALID_OPERATION);
  const cl_mem_properties twice[]{CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, CL_TRUE,
                                  CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, CL_TRUE, 0};
  EXPECT_EQ(creation_code(clCreateBufferWithProperties, context.get(), &twice[0], 0, 4, nullptr),
            CL_INVALID_PROPERTY);
  const auto kernel = build_kernel("kernel void k(ulong value) {}");
  EXPECT_EQ(set_pointer(kernel, 0, 0), CL_INVALID_ARG_INDEX);
  EXPECT_EQ(set_pointer(kernel, 1, 0), CL_INVALID_ARG_INDEX);
  EXPECT_EQ(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT, 4, &address),
            CL_INVALID_VALUE);
}

}  // namespace
}  // namespace trefoil::test
