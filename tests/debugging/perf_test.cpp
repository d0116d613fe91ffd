#include "debugging/workbench.h"

namespace trefoil::test {
namespace {

class Perf : public Workbench {};

TEST_F(Perf, NamesTheKernelAndShowsItsLines) {
  const std::string record = "perf record -q -N -e cpu-clock:u -o perf.data ";
  shell("perf --version");
  ASSERT_EQ(status, 0);
  shell(record + "true");
  if (status != 0) GTEST_SKIP() << "the kernel forbids profiling";

  write("k.cl", "kernel void grind" + parameters + R"( {
    uint x = out[get_global_id(0)];
    for (int turn = 0; turn < 1000 * n; ++turn)
      x = x * x + turn; // the hot line
    out[get_global_id(0)] = x;
  })");
  const HostRun run{.kernel = "grind", .global = 8192, .local = 64, .launches = 50};
  shell("export TREFOIL_DEBUG=jit TMPDIR=\"$PWD\"\n" + record +
        "sh -c 'echo $$ >pid; exec \"$@\"' - " + run.command());
  ASSERT_EQ(status, 0);
  EXPECT_THAT(shell("cat /tmp/perf-$(cat pid).map; rm /tmp/perf-$(cat pid).map"),
              HasSubstr(" grind\n"));
  EXPECT_THAT(shell("perf report --stdio --sort symbol"), HasSubstr("[.] grind"));
  EXPECT_THAT(shell("timeout 60 perf annotate --stdio --print-line -s grind"),
              ContainsRegex("[0-9] +program-[0-9a-f]+.cl:4"));
  EXPECT_THAT(shell("perf annotate --stdio -s grind"), HasSubstr("// the hot line"));
}

}  // namespace
}  // namespace trefoil::test
