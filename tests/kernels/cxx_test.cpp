// C++ for OpenCL.

#include "kernels/kernel_test.h"

namespace trefoil::test {
namespace {

class Cxx : public KernelTest, public testing::WithParamInterface<const char*> {
 protected:
  std::string options() const { return std::string("-cl-std=") + GetParam(); }
  std::vector<int> results_of(std::string_view source, size_t count) const {
    return run<int>(build_kernel(source, options().c_str()), {count});
  }
};

TEST_P(Cxx, TemplatesLambdasAndReferences) {
  EXPECT_THAT(results_of(R"(
      namespace maths {
        template <typename T, int N> struct Sum {
          T parts[N];
          T& operator[](int i) { return parts[i]; }
          template <typename F> T fold(F f) const { T all{}; for (T part : parts) all = f(all, part); return all; }
        };
        constexpr int factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }
      }
      template <typename... T> int count(T... x) { return (x + ...); }
      kernel void k(global int* out) {
        maths::Sum<float, 3> sum{{1, 2, 3}};
        sum[get_global_id(0)] = 5;
        int calls = 0;
        out[0] = sum.fold([&](float a, float b) { ++calls; return fmax(a, 0.f) + b; });
        constexpr int six = maths::factorial(3);
        auto [x, y, z] = sum.parts;
        out[1] = count(calls, six, int(z));
        out[2] = __OPENCL_CPP_VERSION__;
      })",
                         3),
              ElementsAre(10, 12, GetParam() == std::string("CLC++") ? 100 : 202100));
}

TEST_P(Cxx, ConstructorsDestructorsAndBaseClasses) {
  EXPECT_THAT(results_of(R"(
      struct Base { int value; Base(int v) : value(v) {} };
      struct Other { int twice = 2; };
      struct Guard : Other, Base {
        global int* place;
        Guard(global int* p, int v) : Base(v), place(p) { *place = 1; }
        ~Guard() { *place += value * twice; }
      };
      kernel void k(global int* out) {
        { Guard guard(out, 20); Base* base = &guard; base->value++; out[1] = *out; }
        Guard several[2] = {{out + 2, 1}, {out + 3, 2}};
      })",
                         4),
              ElementsAre(43, 1, 3, 5));
}

TEST_P(Cxx, OwnOverloadsStandBesideTheBuiltInOnes) {
  EXPECT_THAT(results_of(R"(
      struct Pair { int a, b; };
      int max(Pair p) { return max(p.a, p.b); }
      template <typename T> T min(T a, T b, T c) { return min(min(a, b), c); }
      kernel void k(global int* out) { out[0] = max(Pair{3, 8}); out[1] = min(4, 2, 9); })",
                         2),
              ElementsAre(8, 2));
}

TEST_P(Cxx, ProgramScopeObjectsAreConstructedBeforeTheFirstKernel) {
  const auto program = build(R"(
      struct Squares {
        int values[40];
        Squares(int first) { for (int i = 0; i < 40; ++i) values[i] = first + i * i; }
        ~Squares() { values[0] = 0; }
      };
      Squares squares(5);
      int last = squares.values[39] + popcount(squares.values[0]) - 2;
      kernel void k(global int* out) { out[0] = squares.values[3]++; out[1] = last; })",
                             options().c_str());
  EXPECT_EQ(info<std::string>(clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES), "k");
  const auto kernel = create(clCreateKernel, program, "k");
  EXPECT_THAT(run<int>(kernel, {2}), ElementsAre(14, 1526));
  EXPECT_THAT(run<int>(kernel, {2}), ElementsAre(15, 1526));
}

TEST_P(Cxx, UnitsShareInlineFunctionsAndTemplates) {
  const std::string shared =
      "template <typename T> struct Counter { static T next() { static T n = 0; return ++n; } };\n";
  const auto one =
      make_program(shared + "int first = Counter<int>::next(); int other() { return first; }");
  const auto two = make_program(shared + R"(int other();
      int second = Counter<int>::next();
      kernel void k(global int* out) { out[0] = other(); out[1] = second; })");
  const std::vector<cl_program> objects{one, two};
  for (cl_program object : objects) {
    ASSERT_OK(clCompileProgram(object, 0, nullptr, options().c_str(), 0, nullptr, nullptr, nullptr,
                               nullptr));
  }
  const auto linked =
      create(clLinkProgram, context, 0U, nullptr, "", 2U, objects.data(), nullptr, nullptr);
  EXPECT_THAT(run<int>(create(clCreateKernel, linked, "k"), {2}), ElementsAre(1, 2));
}

INSTANTIATE_TEST_SUITE_P(Version, Cxx, testing::Values("CLC++", "CLC++2021"),
                         [](const auto& each) { return each.index == 0 ? "1" : "2021"; });

}  // namespace
}  // namespace trefoil::test
