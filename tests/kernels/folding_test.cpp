// An operation on constants must give what it gives at run time.

#include <string>

#include "kernels/kernel_test.h"

namespace trefoil::test {
namespace {

class Folding : public KernelTest, public testing::WithParamInterface<const char*> {};

TEST_P(Folding, AgreesWithRunningAtTheEndsOfTheRange) {
  const std::vector<std::string> operations{
      "add_sat(x, y)", "sub_sat(x, y)", "mad_sat(x, y, x)", "hadd(x, y)", "rhadd(x, y)",
      "mul_hi(x, y)", "abs_diff(x, y)", "abs(x)", "rotate(x, y)", "clz(x)", "x >> y", "x % y",
      // The least number over minus one has no right answer, but must not end the process.
      "x / y * (V)2"};
  std::string source = "#define T " + std::string(GetParam()) + "\n#define V " + GetParam() + R"(16
      #define TOP ((T)(1UL << (8 * sizeof(T) - 1)))
      #define ENDS (T)1, (T)-1, TOP, (T)~TOP
      #define BOTH(n, operation) { \
          V x = known, y = x.s048c159d26ae37bf; \
          long16 folded = convert_long16(operation); \
          x ^= (V)zero; \
          y ^= (V)zero; \
          out[n] = any(folded != convert_long16(operation)); \
        }
      kernel void k(global int* out, long number) {
        T zero = number;
        V known = (V)(ENDS, ENDS, ENDS, ENDS);
      )";
  for (size_t index = 0; index < operations.size(); ++index) {
    source += "BOTH(" + std::to_string(index) + ", " + operations[index] + ")\n";
  }
  const auto differs = run<int>(build_kernel(source + "}"), {operations.size()}, cl_long{0});
  for (size_t index = 0; index < operations.size(); ++index) {
    EXPECT_FALSE(differs[index]) << operations[index];
  }
}

INSTANTIATE_TEST_SUITE_P(Types, Folding,
                         testing::Values("char", "uchar", "short", "ushort", "int", "uint", "long",
                                         "ulong"));

}  // namespace
}  // namespace trefoil::test
