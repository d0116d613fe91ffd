// Corners of the specification that neither piglit nor the CTS reaches.

#include <CL/cl_ext.h>

#include <spirv-tools/libspirv.hpp>

#include "programs.h"

namespace trefoil::test {
namespace {

class Specification : public ProgramTest {
 protected:
  bool has_svm() const {
    return device_info<cl_device_svm_capabilities>(CL_DEVICE_SVM_CAPABILITIES) != 0;
  }
};

TEST_F(Specification, NoSizeAndNoValueIsANullBuffer) {
  const Owned kernel =
      build_kernel("kernel void k(global int* out, global int* in, long n) { *out = in ? 1 : 2; }");
  const Owned out = make_buffer(4);
  set_arguments(kernel, out, out, cl_long{0});
  ASSERT_OK(clSetKernelArg(kernel, 1, 0, nullptr));
  EXPECT_EQ(clSetKernelArg(kernel, 1, 0, out.address()), CL_INVALID_ARG_SIZE);
  EXPECT_EQ(clSetKernelArg(kernel, 2, 0, nullptr), CL_INVALID_ARG_SIZE);
  launch(kernel, {1});
  EXPECT_THAT(download<int>(out), ElementsAre(2));
}

TEST_F(Specification, ADepthArgumentTakesNoColourImage) {
  if (!supports("cl_khr_depth_images")) GTEST_SKIP();
  const Owned kernel = build_kernel("kernel void k(image2d_depth_t image) {}", "-cl-std=CL3.0");
  const auto code_with = [&](cl_channel_order order) {
    const cl_image_format format{order, CL_FLOAT};
    const Owned image =
        create(clCreateImage2D, context, CL_MEM_READ_ONLY, &format, 4, 4, 0, nullptr);
    return clSetKernelArg(kernel, 0, sizeof(cl_mem), image.address());
  };
  EXPECT_EQ(code_with(CL_R), CL_INVALID_MEM_OBJECT);
  EXPECT_OK(code_with(CL_DEPTH));
}

TEST_F(Specification, ABufferIsNotCopiedFromBeyondAnSvmAllocation) {
  if (!has_svm()) GTEST_SKIP();
  void* shared = clSVMAlloc(context, 0, 64, 0);
  EXPECT_EQ(creation_code(clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, 65, shared),
            CL_INVALID_BUFFER_SIZE);
  EXPECT_OK(creation_code(clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, 64, shared));
  clSVMFree(context, shared);
}

TEST_F(Specification, TheChosenGroupHasTheRequiredSubGroups) {
  if (!supports("cl_khr_subgroups")) GTEST_SKIP();
  std::vector<uint32_t> words;
  ASSERT_TRUE(spvtools::SpirvTools(SPV_ENV_UNIVERSAL_1_1)
                  .Assemble(R"(
      OpCapability Addresses
      OpCapability Kernel
      OpCapability SubgroupDispatch
      OpMemoryModel Physical64 OpenCL
      OpEntryPoint Kernel %k "k"
      OpExecutionMode %k SubgroupsPerWorkgroup 3
      %void = OpTypeVoid
      %type = OpTypeFunction %void
      %k = OpFunction %void None %type
      %entry = OpLabel
      OpReturn
      OpFunctionEnd)",
                            &words));
  const Owned program = from_il(words);
  ASSERT_OK(build_code(program));
  const Owned kernel = create(clCreateKernel, program, "k");
  for (const std::vector<size_t>& global : {std::vector<size_t>{3 << 10}, {4, 3 << 10}}) {
    EXPECT_NO_THROW(launch(kernel, global));
  }
  EXPECT_OK(clFinish(queue));
}

TEST_F(Specification, NativeVectorsOfACpuFillARegister) {
  if (device_info<cl_device_type>(CL_DEVICE_TYPE) != CL_DEVICE_TYPE_CPU) GTEST_SKIP();
  const auto floats = device_info<cl_uint>(CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT);
  EXPECT_THAT(floats, testing::AnyOf(4, 8, 16));
  EXPECT_EQ(device_info<cl_uint>(CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG), floats / 2);
  EXPECT_EQ(device_info<cl_uint>(CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR), 16U);
}

TEST_F(Specification, TheUuidOfACpuNamesNoVersion) {
  const auto uuid = info_list<char>(clGetDeviceInfo, device, CL_DEVICE_UUID_KHR);
  if (device_info<cl_device_type>(CL_DEVICE_TYPE) != CL_DEVICE_TYPE_CPU) GTEST_SKIP();
  EXPECT_THAT(std::string(uuid.begin(), uuid.end()), testing::Not(HasSubstr("mesa")));
}

}  // namespace
}  // namespace trefoil::test
