// What programs that were written for other drivers have in them.

#include <limits>
#include <numeric>

#include "programs.h"

namespace trefoil::test {
namespace {

using std::to_string;

class Portability : public ProgramTest {
 protected:
  std::string failure(const std::string& source, const char* options = "") const {
    const Owned program = make_program(source);
    EXPECT_EQ(build_code(program, options), CL_BUILD_PROGRAM_FAILURE);
    return build_log(program);
  }

  cl_int launch_code(cl_kernel kernel, size_t items) const {
    return clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &items, &items, 0, nullptr, nullptr);
  }

  bool is(const char* driver) const {
    return device_info<std::string>(CL_DEVICE_NAME).starts_with(driver);
  }

  // Work-item i gives the sum of i + j for j below 100, by way of an array of that many bytes.
  Owned<cl_kernel> with_private_array(size_t bytes) const {
    return build_kernel("#define N " + to_string(bytes / 4) + R"(
      kernel void k(global int* out, int n) {
        int a[N], sum = 0;
        for (int j = 0; j < n; ++j) a[j * (N / 100)] = j + get_global_id(0);
        for (int j = 0; j < n; ++j) sum += a[(n - 1 - j) * (N / 100)];
        out[get_global_id(0)] = sum;
      })");
  }
};

constexpr const char* holds_pointers = R"(
  typedef struct { char tag; global const int* values; } Slice;
  typedef struct { Slice slices[2]; union { int* anywhere; long bits; } sum; } Job;
  kernel void k(Job job, int which) {
    *job.sum.anywhere = job.slices[which].values[job.slices[which].tag] + *job.slices[0].values;
  })";

TEST_F(Portability, AStructArgumentHoldsPointersFromVersion2) {
  EXPECT_THAT(failure("struct S { global int* p; }; kernel void k(struct S s) {}"),
              HasSubstr("may not contain pointers"));
  EXPECT_EQ(build_log(build(holds_pointers, "-cl-std=CL2.0")), "");
  const Owned kernel = build_kernel(holds_pointers, "-cl-std=CL3.0");
  if (!(device_info<cl_bitfield>(CL_DEVICE_SVM_CAPABILITIES) & CL_DEVICE_SVM_FINE_GRAIN_BUFFER))
    return;

  auto* values = static_cast<int*>(
      clSVMAlloc(context, CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER, 8 * sizeof(int), 0));
  std::iota(values, values + 8, 10);
  struct Slice {
    char tag;
    int* values;
  };
  struct Job {
    Slice slices[2];
    int* sum;
  };
  set_arguments(kernel, Job{{{0, values + 1}, {2, values + 4}}, values}, 1);
  ASSERT_OK(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof values, &values));
  launch(kernel, {1});
  ASSERT_OK(clFinish(queue));
  EXPECT_EQ(values[0], 16 + 11);
  clSVMFree(context, values);
}

TEST_F(Portability, AttributesForObjectFilesAndToolsChangeNothing) {
  EXPECT_EQ(result(build(R"(
    #define WITH(...) __attribute__((__VA_ARGS__))
    WITH(used) constant int tag = 1;
    WITH(used, retain) static constant char version[] = "1.0";
    WITH(annotate("table"), section("tables")) constant int steps[] = {10, 20};
    WITH(used, retain, section("text"), visibility("hidden")) static int twice(int v) { return 2 * v; }
    WITH(used) static void never_called(void) {}
    typedef struct { int value WITH(annotate("member")); } Box;
    WITH(used, annotate("kernel")) kernel void k(global Box* out WITH(annotate("argument"))) {
      int index WITH(annotate("variable")) = -out->value;
      out->value = __builtin_annotation(twice(steps[index]), "value") + tag;
    })")),
            41);
}

TEST_F(Portability, AWeakDefinitionYieldsAndAnAliasLinks) {
  const Owned weak =
      compile(std::string("__attribute__((weak)) int answer(void) { return 1; }") + calls_answer);
  EXPECT_EQ(result(linked({weak})), 1);
  EXPECT_EQ(result(linked({weak, compile("int other(void) { return 42; }"
                                         "int answer(void) __attribute__((alias(\"other\")));")})),
            42);
  EXPECT_THAT(failure("__attribute__((constructor)) void f(void) {}"), HasSubstr("constructor"));
}

TEST_F(Portability, ComplexNumbersMultiplyAndDivide) {
  const Owned kernel = build_kernel(R"(
    kernel void k(global _Complex float* p) {
      const _Complex float x = p[2 * get_global_id(0)], y = p[2 * get_global_id(0) + 1];
      p[2 * get_global_id(0)] = x * y;
      p[2 * get_global_id(0) + 1] = x / y;
    })");
  constexpr float infinity = std::numeric_limits<float>::infinity();
  const Owned values =
      upload<float>({6, 8, 1, -1, 0x1p-20, 0, 0, 0x1p100, infinity, infinity, 1, 0});
  set_arguments(kernel, values);
  launch(kernel, {3});
  EXPECT_THAT(download<float>(values), ElementsAre(14, 2, -1, 7, 0, 0x1p80, 0, -0x1p-120, infinity,
                                                   infinity, infinity, infinity));
}

TEST_F(Portability, TooMuchLocalMemoryFailsOnlyThatKernelsLaunch) {
  const auto bytes = device_info<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE) + 4096;
  const Owned program = build(store_seven + ("kernel void large(global int* p) { local int tile[" +
                                             to_string(bytes / 4) + R"(];
    tile[p[0]] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    p[1] = tile[p[2]];
  })"));
  const std::string reason = "kernel 'large' needs " + to_string(bytes) + " bytes of local memory";
  EXPECT_THAT(build_log(program), HasSubstr("warning: " + reason));
  EXPECT_EQ(result(program), 7);

  const Owned large = create(clCreateKernel, program, "large");
  EXPECT_EQ(info<cl_ulong>(clGetKernelWorkGroupInfo, large, device, CL_KERNEL_LOCAL_MEM_SIZE),
            bytes);
  EXPECT_GT(info<size_t>(clGetKernelWorkGroupInfo, large, device, CL_KERNEL_WORK_GROUP_SIZE), 0U);
  const Owned out = upload(std::vector<int>(3));
  set_arguments(large, out);
  EXPECT_EQ(launch_code(large, 1), CL_OUT_OF_RESOURCES);
  EXPECT_THAT(errors().back(), HasSubstr(reason));
}

TEST_F(Portability, APrivateArrayMayBeLargerThanAStack) {
  if (!is("lanepipe") && !is("llvmpipe")) GTEST_SKIP() << "a GPU has less private memory";
  const Owned kernel = with_private_array(16 << 20);
  const Owned out = upload(std::vector<int>(16));
  set_arguments(kernel, out, 100);
  launch(kernel, {16}, {16});
  const std::vector<int> sums = download<int>(out);
  for (int item = 0; item < 16; ++item) EXPECT_EQ(sums[item], 4950 + 100 * item);
}

TEST_F(Portability, APrivateArrayTooLargeForLlvmpipeGivesAnError) {
  if (!is("llvmpipe") && !on_lavapipe()) GTEST_SKIP() << "neither llvmpipe nor lavapipe";
  const Owned out = upload(std::vector<int>(1024));
  const Owned huge = with_private_array(1 << 30);
  set_arguments(huge, out, 100);
  EXPECT_EQ(launch_code(huge, 1), CL_OUT_OF_RESOURCES);
  EXPECT_THAT(errors().back(), HasSubstr("bytes of private memory for each work-item"));

  const Owned large = with_private_array(16 << 20);
  set_arguments(large, out, 100);
  EXPECT_EQ(launch_code(large, 128),
            on_lavapipe() ? CL_OUT_OF_RESOURCES : CL_INVALID_WORK_GROUP_SIZE);
}

TEST_F(Portability, ARequiredSubGroupSizeIsGivenOrFailsTheBuild) {
  if (!supports("cl_khr_subgroups")) GTEST_SKIP() << "the device has no sub-groups";
  const auto source = [](int size) {
    return "#line 7 \"wide.cl\"\n__attribute__((intel_reqd_sub_group_size(" + to_string(size) +
           ")))\nkernel void k(global int* out) { *out = get_max_sub_group_size(); }";
  };
  int given = 0;
  for (const int size : {4, 8, 12, 16, 32, 64, 256}) {
    const Owned program = make_program(source(size));
    if (build_code(program, "-cl-std=CL3.0") != CL_SUCCESS) {
      EXPECT_THAT(build_log(program),
                  testing::StartsWith("wide.cl:8:13: error: kernel 'k' requires sub-groups of " +
                                      to_string(size) + " work-items, but the device has only "));
      continue;
    }
    const Owned kernel = create(clCreateKernel, program, "k");
    const Owned out = upload(std::vector{0});
    set_arguments(kernel, out);
    launch(kernel, {64}, {64});
    EXPECT_THAT(download<int>(out), ElementsAre(size));
    ++given;
  }
  EXPECT_GT(given, 0);
}

TEST_F(Portability, OtherVendorsOptionsAreIgnoredWithAWarning) {
  const Owned program =
      build(store_value, "-cl-nv-maxrregcount 32 -DVALUE=3 -cl-intel-256-GRF-per-thread -Werror");
  EXPECT_EQ(result(program), 3);
  EXPECT_EQ(build_log(program),
            "warning: option '-cl-nv-maxrregcount' is ignored: it is for another vendor's driver\n"
            "warning: option '-cl-intel-256-GRF-per-thread' is ignored: it is for another vendor's "
            "driver\n");
  EXPECT_EQ(build_log(build(store_seven, "-cl-nv-verbose -w")), "");
  EXPECT_EQ(build_code(make_program(store_seven), "-cl-nv-opt-level=3 junk"),
            CL_INVALID_BUILD_OPTIONS);
}

TEST_F(Portability, ALinkIgnoresCompileOptionsWithAWarning) {
  const Owned object = compile(store_value, "-DVALUE=3");
  const Owned program = linked({object}, "-D VALUE=4 -cl-fast-relaxed-math -cl-std=CL3.0");
  EXPECT_EQ(result(program), 3);
  EXPECT_EQ(build_log(program),
            "warning: option '-D' is ignored: it is only for compiling\n"
            "warning: option '-cl-std=CL3.0' is ignored: it is only for compiling\n");
  EXPECT_EQ(link({object}, "-invalid- --link-- options").code, CL_INVALID_LINKER_OPTIONS);
}

}  // namespace
}  // namespace trefoil::test
