// Through the public API: logs arrive, and what the compiler rewrites or the linker joins runs
// right.

#include "support.h"
#include "support/fixture.h"

namespace trefoil::test {
namespace {

using testing::HasSubstr;

class Driver : public DeviceTest {
 protected:
  Owned<cl_program> compile(const char* source, const char* options = "") const {
    auto program = make_program(source);
    const cl_int code =
        clCompileProgram(program, 0, nullptr, options, 0, nullptr, nullptr, nullptr, nullptr);
    check(code, build_log(program));
    return program;
  }

  Owned<cl_program> link(const std::vector<cl_program>& inputs) const {
    return Owned(clLinkProgram(context, 0, nullptr, "", inputs.size(), inputs.data(), nullptr,
                               nullptr, nullptr));
  }

  Owned<cl_program> load(const char* sample) const {
    const std::string bytes = compiler::test::contents_of(std::filesystem::path(FIXTURES) / sample);
    const auto* data = reinterpret_cast<const unsigned char*>(bytes.data());
    const size_t size = bytes.size();
    return create(clCreateProgramWithBinary, context, 1, &device, &size, &data, nullptr);
  }

  // What kernel "k" leaves in a buffer that held 5.
  int result(cl_program program) const {
    EXPECT_EQ(build_log(program), "");
    const auto kernel = create(clCreateKernel, program, "k");
    const auto out = upload(std::vector{5});
    set_arguments(kernel, out);
    launch(kernel, {1}, {1});
    return download<int>(out).at(0);
  }
};

TEST_F(Driver, ALinkLogPointsAtLinesOfEachInput) {
  const auto program =
      link({compile("int anwser(void);\nkernel void k(global int* p) { *p = anwser(); }"),
            compile("#line 7 \"answer.cl\"\nint answer(void) { return 42; }")});
  EXPECT_THAT(
      build_log(program),
      HasSubstr(".cl:2:37: error: undefined symbol 'anwser', referenced by 'k' (input 1)\n"));
  EXPECT_THAT(build_log(program),
              HasSubstr("answer.cl:7:5: note: did you mean 'answer'? (input 2)"));
}

TEST_F(Driver, Version1BinariesRun) {
  const auto executable = load("executable-v1.bin");
  ASSERT_OK(clBuildProgram(executable, 0, nullptr, nullptr, nullptr, nullptr));
  EXPECT_EQ(result(executable), 42);
  EXPECT_EQ(result(link({load("object-v1.bin"), load("library-v1.bin")})), 42);
}

TEST_F(Driver, EachUnitKeepsItsOwnInlineAndStaticFunctions) {
  EXPECT_EQ(
      result(link({compile("inline int f(void) { return 1; } static int g(void) { return 20; }"
                           "int other(void) { return f() + g(); }"),
                   compile("inline int f(void) { return 300; } static int g(void) { return 4000; }"
                           "int other(void);"
                           "kernel void k(global int* p) { *p = f() + g() + other(); }")})),
      4321);
}

TEST_F(Driver, OpaqueStructsAndUnsizedArraysLink) {
  EXPECT_EQ(result(link({compile(R"(
    struct Box;
    global struct Box* wrap(global int* p);
    int open(global struct Box* box);
    extern constant int steps[];
    kernel void k(global int* p) { *p = open(wrap(p)) + steps[*p - 3]; })"),
                         compile(R"(
    struct Box { int value; };
    global struct Box* wrap(global int* p) { return (global struct Box*)p; }
    int open(global struct Box* box) { return box->value; }
    constant int steps[] = {10, 20, 30};)")})),
            35);
}

TEST_F(Driver, AStructMayEndInAFlexibleArray) {
  EXPECT_EQ(result(build(R"(
    typedef struct { char first; short rest[]; } List;
    kernel void k(global int* p) {
      global List* list = (global List*)p;
      list->rest[list->first - 5] = sizeof(List);
    })")),
            0x20005);
}

TEST_F(Driver, AnOverloadMayHaveABuiltInsName) {
  EXPECT_EQ(result(build(R"(
    typedef struct { int value; } Number;
    __attribute__((overloadable)) int max(Number a, int b) { return max(a.value, 0) * b; }
    __attribute__((overloadable)) int convert_twice(int a) { return 2 * a; }
    kernel void k(global int* p) { Number n = {*p}; *p = convert_twice(max(n, 3)) + max(1, *p); })")),
            35);
}

TEST_F(Driver, ADimensionPastTheThirdGivesTheSpecifiedValue) {
  EXPECT_EQ(result(build("kernel void k(global int* p) { *p = get_global_id(*p) + get_group_id(9) +"
                         " 10 * get_local_size(*p) + 100 * get_num_groups(3); }")),
            110);
}

TEST_F(Driver, CasesMayShareATargetAndGotoMayLeadBackwards) {
  EXPECT_EQ(result(build(R"(
    kernel void k(global int* p) {
      int v = 1, w;
      goto second;
    first:
      switch (*p) { default: v = 2; case 4: case 5: v += w; }
      *p = v;
      return;
    second:
      w = *p * 2;
      goto first;
    })")),
            11);
}

}  // namespace
}  // namespace trefoil::test
