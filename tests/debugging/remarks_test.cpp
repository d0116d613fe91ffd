#include "debugging/workbench.h"

namespace trefoil::test {
namespace {

class Remarks : public Workbench {
 protected:
  // The statements begin on line 3.
  void write_kernel(const std::string& statements, const std::string& functions = "") {
    write("k.cl", "#line 1 \"k.cl\"\n" + functions + "kernel void k" + parameters +
                      " {\nint i = get_global_id(0);\n" + statements + "\n}");
  }
  std::string remarks_on(const std::string& statements, const std::string& functions = "") {
    write_kernel(statements, functions);
    return shell("trefoil-cc -Rpass=trefoil k.cl");
  }
};

TEST_F(Remarks, TheLogTheSettingAndTheOfflineCompilerAgree) {
  const std::string expected =
      "k.cl:4:10: remark: 'out' is read one work-item at a time, because its index comes from "
      "memory\nk.cl:3:10: note: 'out' is read here\nk.cl:4:10: note: ";
  const std::string offline = remarks_on("int at = out[i + 9000];\nout[i] = out[at];");
  EXPECT_THAT(offline, testing::StartsWith("k.cl:1: remark: kernel 'k' runs "));
  EXPECT_THAT(offline, HasSubstr(expected));
  EXPECT_THAT(shell("trefoil-cc -c -Rpass=trefoil k.cl"), HasSubstr(expected));
  // The second time, the build is from the disk cache.
  for (int time = 0; time < 2; ++time) {
    EXPECT_THAT(shell(HostRun{"-Rpass=trefoil"}.command()), HasSubstr(expected));
    EXPECT_THAT(shell("TREFOIL_DEBUG=perf " + HostRun{.global = 4096, .local = 64}.command()),
                HasSubstr(expected));
  }
  EXPECT_THAT(shell(HostRun{"-g"}.command()), testing::StartsWith("results: "));
}

TEST_F(Remarks, AGoodKernelHasOneLine) {
  EXPECT_THAT(matches(remarks_on("out[i] = sin((float)out[i + n]) * 9;"), "(.*)"),
              ElementsAre(HasSubstr("vectors of")));
}

TEST_F(Remarks, TheTypicalLaunchHasTheKernelsDimensions) {
  EXPECT_THAT(remarks_on("for (int j = 0; j < n; ++j) out[i] += out[j + 9000];"),
              HasSubstr("runs 1 x "));
}

TEST_F(Remarks, EachCauseIsNamed) {
  EXPECT_THAT(remarks_on("out[i * n] = 1;"),
              HasSubstr("k.cl:3:12: remark: 'out' is written one work-item at a time, because its "
                        "index is multiplied by a value that is not constant\n"
                        "k.cl:3:7: note: the product is here\n"));
  EXPECT_THAT(remarks_on("out[i * 16] = 1;"), HasSubstr("work-items are 64 bytes apart"));
  EXPECT_THAT(remarks_on("out[(int)(i * 0.7f)] = 1;"), HasSubstr("in floating point"));
  EXPECT_THAT(remarks_on("\nwhile (atomic_or(out, 0));"),
              HasSubstr("k.cl:4:8: remark: this loop may wait"));
}

TEST_F(Remarks, ArraysHaveTheirNames) {
  EXPECT_THAT(remarks_on("int counts[99]; for (int j = 0; j < n; ++j) counts[out[i + j]]++;"
                         "out[i] = counts[n];"),
              HasSubstr("'counts' is written"));
  EXPECT_THAT(remarks_on("local int tile[4096]; tile[out[i]] = 1; shared[out[i]] = 2;"
                         "barrier(CLK_LOCAL_MEM_FENCE); out[i] = tile[n] + shared[n];"),
              AllOf(HasSubstr("'tile' is written"), HasSubstr("'shared' is written")));
}

TEST_F(Remarks, AnUnrolledAccessInAFunctionIsNamedOnceWithItsCall) {
  const std::string remarks = remarks_on("for (int j = 0; j < 4; ++j) put(out, i * n + 9 * j);",
                                         "void put(global int* p, int at) { p[at] = 1; }\n");
  EXPECT_THAT(matches(remarks, "(k.cl:[0-9]+):[0-9]+: (remark|note: called)"),
              ElementsAre("k.cl:1", "k.cl:4"));
}

}  // namespace
}  // namespace trefoil::test
