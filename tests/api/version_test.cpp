// OpenCL 3.1, and what says which device this is.

#include <fstream>

#include "programs.h"
#include "support/extension.h"
#include "trefoil/cl_tokens.h"

namespace trefoil::test {
namespace {

using testing::StartsWith;

class Version : public ProgramTest {};

TEST_F(Version, ThePlatformIsTheNewest) {
  EXPECT_THAT(info<std::string>(clGetPlatformInfo, platform, CL_PLATFORM_VERSION),
              StartsWith("OpenCL 3.1 "));
  EXPECT_EQ(info<cl_version>(clGetPlatformInfo, platform, CL_PLATFORM_NUMERIC_VERSION),
            CL_MAKE_VERSION(3, 1, 0));
}

TEST_F(Version, ADeviceIsTheNewestIfItHasAllThatThatRequires) {
  bool has_all = device_info<cl_uint>(CL_DEVICE_MAX_NUM_SUB_GROUPS) != 0 &&
                 device_info<std::string>(CL_DEVICE_IL_VERSION).find("_1.4") != std::string::npos;
  for (const std::string name :
       {"device_uuid", "extended_bit_ops", "integer_dot_product", "spirv_queries",
        "subgroup_extended_types", "subgroup_rotate", "subgroup_shuffle",
        "subgroup_shuffle_relative", "suggested_local_work_size"}) {
    has_all &= supports("cl_khr_" + name);
  }
  const cl_version version = CL_MAKE_VERSION(3, has_all, 0);
  EXPECT_EQ(device_info<cl_version>(CL_DEVICE_NUMERIC_VERSION), version);
  EXPECT_THAT(device_info<std::string>(CL_DEVICE_VERSION),
              StartsWith(has_all ? "OpenCL 3.1 " : "OpenCL 3.0 "));
  const auto languages =
      info_list<cl_name_version>(clGetDeviceInfo, device, CL_DEVICE_OPENCL_C_ALL_VERSIONS);
  EXPECT_EQ(languages.back().version, version);
  EXPECT_EQ(languages.size(), 4U + has_all + supports("__opencl_c_device_enqueue"));
  const char* newest = has_all ? "-cl-std=CL3.1" : "-cl-std=CL3.0";
  for (const std::string macro : {"__OPENCL_VERSION__", "__OPENCL_C_VERSION__"}) {
    EXPECT_EQ(result(build("#define VALUE " + macro + "\n" + store_value, newest)),
              has_all ? 310 : 300);
  }
}

TEST_F(Version, TheNewCallHasItsSlot) {
  using Suggest = decltype(clGetKernelSuggestedLocalWorkSizeKHR);
  constexpr size_t slot = 149;
  Suggest* suggest = (*reinterpret_cast<Suggest***>(platform))[slot];
  EXPECT_EQ(suggest, extension_function<Suggest>(platform, "clGetKernelSuggestedLocalWorkSize"));
  const Owned kernel =
      build_kernel("kernel __attribute__((reqd_work_group_size(6, 1, 1))) void k(void) {}");
  const size_t global = 60;
  size_t local = 0;
  ASSERT_OK(suggest(queue, kernel, 1, nullptr, &global, &local));
  EXPECT_EQ(local, 6U);
}

TEST_F(Version, ALocalArgumentMayHaveNoSize) {
  const Owned kernel = build_kernel(R"(
      kernel void k(global int* out, local int* spare, local int* used, int has_spare) {
        const int i = get_local_id(0);
        used[i] = i;
        if (has_spare) spare[i] = 10;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = used[1 - i] + (has_spare ? spare[1 - i] : 0);
      })");
  const Owned out = make_buffer(8);
  for (const int has_spare : {0, 1, 0}) {
    set_arguments(kernel, out, LocalBytes{has_spare ? 8U : 0U}, LocalBytes{8}, has_spare);
    EXPECT_EQ(info<cl_ulong>(clGetKernelWorkGroupInfo, kernel, device, CL_KERNEL_LOCAL_MEM_SIZE),
              has_spare ? 16U : 8U);
    launch(kernel, {2}, {2});
    EXPECT_THAT(download<int>(out), ElementsAre(1 + 10 * has_spare, 10 * has_spare));
  }
}

TEST_F(Version, ACpuHasItsMakersIdButNotItsName) {
  if (device_info<cl_device_type>(CL_DEVICE_TYPE) != CL_DEVICE_TYPE_CPU) GTEST_SKIP();
  std::string text;
  std::getline(std::ifstream("/proc/cpuinfo"), text, '\0');
  const bool intel = text.find("GenuineIntel") != std::string::npos;
  if (!intel && text.find("AuthenticAMD") == std::string::npos) GTEST_SKIP();
  EXPECT_EQ(device_info<cl_uint>(CL_DEVICE_VENDOR_ID), intel ? 0x8086U : 0x1022U);
  EXPECT_THAT(device_info<std::string>(CL_DEVICE_VENDOR),
              testing::Not(testing::ContainsRegex("Intel|AMD|Advanced")));
}

// Applications divide by it.
TEST_F(Version, ACpuHasTheCacheLineOfItsProcessor) {
  if (device_info<cl_device_type>(CL_DEVICE_TYPE) != CL_DEVICE_TYPE_CPU) GTEST_SKIP();
  EXPECT_EQ(device_info<cl_uint>(CL_DEVICE_GLOBAL_MEM_CACHE_TYPE), cl_uint{CL_READ_WRITE_CACHE});
  EXPECT_THAT(device_info<cl_uint>(CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE),
              testing::AnyOf(32U, 64U, 128U, 256U));
}

TEST_F(Version, QueriesOfExtensionsAgreeWithTheLanguage) {
  for (const auto& [type, name] : {std::pair{"fp16", CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT},
                                   {"fp32", CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT},
                                   {"fp64", CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT}}) {
    const bool adds = supports(std::string("__opencl_c_ext_") + type + "_global_atomic_add");
    EXPECT_EQ(device_info<cl_bitfield>(name), adds ? 0x70007U : 0U) << type;
  }
  cl_bitfield scopes = 0;
  const bool has_clock = supports("cl_khr_kernel_clock");
  EXPECT_EQ(clGetDeviceInfo(device, CL_DEVICE_KERNEL_CLOCK_CAPABILITIES_KHR, 8, &scopes, nullptr),
            has_clock ? CL_SUCCESS : CL_INVALID_VALUE);
  EXPECT_EQ(scopes, has_clock ? 7U : 0U);
  const auto version = device_info<cl_version>(CL_DEVICE_CXX_FOR_OPENCL_NUMERIC_VERSION_EXT);
  EXPECT_EQ(result(build(std::string("#define VALUE __OPENCL_CPP_VERSION__\n") + store_value,
                         "-cl-std=CLC++")),
            100 * CL_VERSION_MAJOR(version));
}

TEST_F(Version, EachListedSubGroupSizeCanBeRequired) {
  if (!supports("cl_intel_required_subgroup_size")) GTEST_SKIP();
  const auto sizes = info_list<size_t>(clGetDeviceInfo, device, CL_DEVICE_SUB_GROUP_SIZES_INTEL);
  ASSERT_FALSE(sizes.empty());
  const auto required = [&](cl_kernel kernel) {
    return info<size_t>(clGetKernelSubGroupInfo, kernel, device,
                        CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL, size_t{0}, nullptr);
  };
  EXPECT_EQ(required(build_kernel(store_seven)), 0U);
  const size_t group = 128;
  const Owned out = make_buffer(4);
  for (const size_t size : sizes) {
    const Owned kernel =
        build_kernel("kernel __attribute__((intel_reqd_sub_group_size(" + std::to_string(size) +
                         "))) void k(global int* out) { *out = get_max_sub_group_size(); }",
                     "-cl-std=CL3.0");
    EXPECT_EQ(required(kernel), size);
    const auto for_group = [&](cl_kernel_sub_group_info name) {
      return info<size_t>(clGetKernelSubGroupInfo, kernel, device, name, sizeof group, &group);
    };
    EXPECT_EQ(for_group(CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE), size);
    EXPECT_EQ(for_group(CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE), group / size);
    EXPECT_EQ(
        info<cl_ulong>(clGetKernelWorkGroupInfo, kernel, device, CL_KERNEL_SPILL_MEM_SIZE_INTEL),
        0U);
    set_arguments(kernel, out);
    launch(kernel, {group}, {group});
    EXPECT_THAT(download<int>(out), ElementsAre(size));
  }
}

}  // namespace
}  // namespace trefoil::test
