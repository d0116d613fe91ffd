// Each allocation of a call fails in turn. The driver gets its operator new from this program.

#include <cstdlib>
#include <new>

#include "programs.h"

namespace {

// How many of this thread's allocations succeed before one fails. Negative for all of them.
thread_local long allocations_left = -1;

}  // namespace

void* operator new(size_t size) {
  void* memory = allocations_left-- == 0 ? nullptr : std::malloc(size);
  if (!memory) throw std::bad_alloc();
  return memory;
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t /*size*/) noexcept { std::free(memory); }

namespace trefoil::test {
namespace {

class Allocation : public ProgramTest {
 protected:
  // Repeats `call` until it has run with no failed allocation. After each run that gave an error,
  // which must be one of `codes`, `afterwards` checks the state that it left.
  static void starve(const std::function<cl_int()>& call, const std::function<void()>& afterwards,
                     const std::vector<cl_int>& codes = {CL_OUT_OF_HOST_MEMORY}) {
    int errors = 0;
    for (long allowed = 0;; ++allowed) {
      allocations_left = allowed;
      const cl_int code = call();
      const bool starved = std::exchange(allocations_left, -1) < 0;
      if (code != CL_SUCCESS) {
        ASSERT_TRUE(starved) << "code " << code;
        ASSERT_THAT(codes, Contains(code)) << "allocation " << allowed;
        ++errors;
        afterwards();
      }
      if (!starved) break;
    }
    EXPECT_GT(errors, 0);
  }

  template <typename Function, typename... Arguments>
  void starve_creation(Function function, const Arguments&... arguments) const {
    starve([&] { return creation_code(function, arguments...); }, [] {});
  }

  // The context's error callback allocates, and an application's callback must not throw.
  Allocation() {
    context = another_context();
    queue = make_queue();
  }
};

TEST_F(Allocation, AFailedCreationGivesNoObjectAndLeaksNoReference) {
  bool destroyed = false;
  check(clSetContextDestructorCallback(
      context, [](cl_context, void* flag) { *static_cast<bool*>(flag) = true; }, &destroyed));
  {
    const char* source = store_seven;
    const Owned program = build(source);
    const Owned kernel = create(clCreateKernel, program, "k");
    const Owned buffer = make_buffer(4096);
    const cl_buffer_region region{0, 64};
    starve_creation(clCreateContext, nullptr, 1U, &device, nullptr, nullptr);
    starve_creation(clCreateCommandQueueWithProperties, context, device, nullptr);
    starve_creation(clCreateUserEvent, context);
    starve_creation(clCreateBuffer, context, 0U, 64U, nullptr);
    starve_creation(clCreateSubBuffer, buffer, 0U, CL_BUFFER_CREATE_TYPE_REGION, &region);
    starve_creation(clCreateProgramWithSource, context, 1U, &source, nullptr);
    starve_creation(clCreateKernel, program, "k");
    starve_creation(clCloneKernel, kernel);
  }
  queue.reset();
  context.reset();
  EXPECT_TRUE(destroyed);
}

TEST_F(Allocation, AFailedEnqueueRunsNothingAndLeavesTheQueueUsable) {
  const Owned kernel = build_kernel("kernel void k(global int* count) { ++*count; }");
  const Owned count = upload(std::vector{0});
  set_arguments(kernel, count);
  // LLVM cannot be unwound, so the code is made beforehand.
  ASSERT_OK(clEnqueueTask(queue, kernel, 0, nullptr, nullptr));
  ASSERT_OK(clFinish(queue));
  const Owned gate = create(clCreateUserEvent, context);
  int launches = 1;
  starve(
      [&] {
        const cl_int code = clEnqueueTask(queue, kernel, 1, gate.address(), nullptr);
        launches += code == CL_SUCCESS;
        return code;
      },
      [] {});
  ASSERT_OK(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_THAT(download<int>(count), ElementsAre(launches));
}

TEST_F(Allocation, AFailedUnmapLeavesTheMapping) {
  const Owned buffer = make_buffer(64);
  const auto map = [&] {
    return clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE, 0, 64, 0, nullptr, nullptr,
                              nullptr);
  };
  void* mapped = map();
  const auto maps = [&] { return info<cl_uint>(clGetMemObjectInfo, buffer, CL_MEM_MAP_COUNT); };
  const auto unmap = [&] {
    const cl_int code = clEnqueueUnmapMemObject(queue, buffer, mapped, 0, nullptr, nullptr);
    // It may do without an allocation, and is then called again.
    if (code == CL_SUCCESS && allocations_left < 0) mapped = map();
    return code;
  };
  starve(unmap, [&] { EXPECT_EQ(maps(), 1U); });
  EXPECT_EQ(maps(), 0U);
}

TEST_F(Allocation, AFailedBuildCanBeRepeated) {
  const Owned program = build(store_seven);
  starve([&] { return build_code(program); },
         [&] { EXPECT_NE(status(program), CL_BUILD_IN_PROGRESS); },
         {CL_OUT_OF_HOST_MEMORY, CL_BUILD_PROGRAM_FAILURE});
  EXPECT_EQ(result(program), 7);
}

TEST_F(Allocation, ALinkGivesNoProgramOrOneWithALog) {
  const Owned object = compile(store_seven);
  linked({object});
  Owned<cl_program> program;
  cl_int code = CL_SUCCESS;
  starve(
      [&] {
        *program.out() =
            clLinkProgram(context, 0, nullptr, "", 1, object.address(), nullptr, nullptr, &code);
        return code;
      },
      [&] {
        ASSERT_EQ(program.get() != nullptr, code == CL_LINK_PROGRAM_FAILURE);
        if (program) {
          EXPECT_THAT(build_log(program), HasSubstr("out of memory"));
        }
      },
      {CL_OUT_OF_HOST_MEMORY, CL_LINK_PROGRAM_FAILURE});
  EXPECT_EQ(result(program), 7);
}

}  // namespace
}  // namespace trefoil::test
