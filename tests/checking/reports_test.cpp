#include "check_test.h"

namespace trefoil::test {
namespace {

using Reports = CheckTest;

// It has one fault for each check.
const char* const faulty = R"(
kernel void k(global int* a, global int* b) {
  int unwritten, i = get_global_id(0);
  a[i + 1] = 1;
  b[0] = i;
  if (i == 0) a[0] = unwritten;
  if (i < 3) barrier(CLK_LOCAL_MEM_FENCE);
})";

TEST_F(Reports, EachPlaceComesOnceOnStandardErrorAndToTheCallback) {
  const Owned kernel = kernel_of(faulty);
  const Owned a = ints(64);
  const Owned b = ints(1);
  set_arguments(kernel, a, b);
  testing::internal::CaptureStderr();
  for (int turn = 0; turn < 3; ++turn) launch(kernel, {64}, {64});
  const std::vector<std::string> told = reports();
  const std::string printed = testing::internal::GetCapturedStderr();
  EXPECT_THAT(told,
              ElementsAre(At(3, "write"), At(4, "race"), At(5, "'unwritten'"), At(6, "barrier")));
  std::string lines;
  for (const std::string& report : told) lines += report + "\n";
  EXPECT_EQ(printed, lines);
}

TEST_F(Reports, CountsEachTimeAndNamesTheFirstWorkItemByItsGlobalId) {
  EXPECT_THAT(run(R"(
kernel void k(global int* a) {
  if (get_global_id(2) == 31 && get_global_id(1) > 20)
    for (int turn = 0; turn < 3; ++turn) a[turn + 1] = 0;
})",
                  {{100, 5, 2}, {8, 2, 1}, {10, 20, 30}}, ints(1)),
              ElementsAre(At(3, "(kernel 'k', work-item 10,21,31) [1200 times]")));
}

TEST_F(Reports, AnyOptionsWillDo) {
  for (const char* options :
       {"-g", "-cl-opt-disable", "-g -cl-opt-disable", "-cl-fast-relaxed-math"}) {
    const Owned kernel = kernel_of(faulty, options);
    const Owned a = ints(64);
    const Owned b = ints(1);
    set_arguments(kernel, a, b);
    launch(kernel, {64}, {64});
    EXPECT_THAT(reports(), testing::SizeIs(4)) << options;
  }
}

// Each runs in a process of its own, with the disk cache that the others have filled.
class OneCheck : public CheckTest {
 public:
  static void expect(const char* checks, const std::string& text) {
    setenv("TREFOIL_CHECK", checks, 1);
    OneCheck test;
    const auto found =
        test.run(faulty, {{64}, {64}}, test.ints(text.empty() ? 65 : 64), test.ints(1));
    const bool is_right =
        text.empty() ? found.empty() : found.size() == 1 && found[0].find(text) != text.npos;
    std::_Exit(is_right ? 0 : 1);
  }

  static void write_to_read_only_buffer(const char* checks) {
    setenv("TREFOIL_CHECK", checks, 1);
    OneCheck test;
    const Owned buffer = test.make_buffer(4, CL_MEM_READ_ONLY);
    const auto found = test.run("kernel void k(global int* a) { *a = 7; }", {{1}}, buffer);
    std::_Exit(found.empty() ? test.download<int>(buffer)[0] : 1);
  }

 private:
  void TestBody() override {}
};

TEST(ChecksDeathTest, OnlyThoseThatAreNamedReport) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(OneCheck::expect("bounds", "which has 256"), testing::ExitedWithCode(0), "error");
  EXPECT_EXIT(OneCheck::expect("races", "data race"), testing::ExitedWithCode(0), "error");
  EXPECT_EXIT(OneCheck::expect("uninitialised", "'unwritten'"), testing::ExitedWithCode(0),
              "error");
  EXPECT_EXIT(OneCheck::expect("bonds,barriers", "barrier"), testing::ExitedWithCode(0),
              "TREFOIL_CHECK has no check 'bonds'");
  EXPECT_EXIT(OneCheck::expect("", ""), testing::ExitedWithCode(0), "");
}

TEST(ChecksDeathTest, OnlyBoundsStopsAWriteToAReadOnlyBuffer) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(OneCheck::write_to_read_only_buffer("races"), testing::ExitedWithCode(7), "");
}

}  // namespace
}  // namespace trefoil::test
