#include "debugging/workbench.h"

namespace trefoil::test {
namespace {

const std::string stepping = "-g -cl-opt-disable";

// The crash is on line 2, which line 6 calls.
const std::string crashing = R"(void put(global int* p, long at) {
  p[at] = 1;
}
kernel void k)" + parameters +
                             R"( {
  out[get_global_id(0)] = n;
  put(out, (long)n << 44);
})";

const std::string summing = R"(int twice(int v) {
  int result = v * 2;
  return result;
}
kernel void k)" + parameters +
                            R"( {
  int i = get_global_id(0);
  int sum = 0;
  for (int j = 0; j < 2; ++j)
    sum += twice(i + j);
  if (i & 1)
    sum = -sum;
  else
    sum += n;
  out[i] = sum;
})";

class Gdb : public Workbench {
 protected:
  void SetUp() override {
    const std::string output = shell("gdb -nx -batch -ex run true");
    if (output.find("ptrace") != output.npos) GTEST_SKIP() << "the kernel forbids debugging";
    ASSERT_THAT(output, HasSubstr("exited normally"));
  }

  // The commands are one to a line, or parted by semicolons.
  std::string debug(const HostRun& run, std::string commands, const std::string& settings = "") {
    std::ranges::replace(commands, ';', '\n');
    write("script", "set breakpoint pending on\nset width 0\n" + commands + "\n");
    return shell(settings + " gdb -nx -batch -iex 'set debuginfod enabled off' -x script --args " +
                 run.command());
  }

  static std::vector<std::string> lines(const std::string& output) {
    // A line of a file that is missing is a warning to gdb 16.
    return matches(output, "(?:warning: )?([0-9]+)\t");
  }
  static std::vector<std::string> values(const std::string& output) {
    return matches(output, R"(\$[0-9]+ = (.*))");
  }
};

TEST_F(Gdb, AKernelHasItsNameAndUnwindsWithNoOption) {
  write("k.cl", crashing);
  // The second time, the code is from the disk cache.
  for (int time = 0; time < 2; ++time) {
    const std::string output = debug({}, "run; backtrace");
    EXPECT_THAT(output, ContainsRegex("#0 +0x[0-9a-f]+ in k \\(\\)"));
    // The C library may have no symbols.
    EXPECT_THAT(output, ContainsRegex(" in (main |start_thread |std::thread::_State_impl)"));
  }
}

TEST_F(Gdb, KernelsWithTheSameCodeKeepTheirNames) {
  const std::string body = parameters + "{ out[(long)n << 44] = 1; }";
  write("k.cl", "kernel void first" + body + "kernel void second" + body);
  EXPECT_THAT(debug({.kernel = "first"}, "run"), HasSubstr(" in first ()"));
  EXPECT_THAT(debug({.kernel = "second"}, "run"), HasSubstr(" in second ()"));
}

TEST_F(Gdb, AKernelMayHaveTheNameOfAFunctionThatItsCodeCalls) {
  write("k.cl", "kernel void floorf" + parameters +
                    "{ out[get_global_id(0)] = floor(out[get_global_id(0)] * 1.5f); }");
  EXPECT_EQ(shell("TREFOIL_CPU=sse2 " + HostRun{.kernel = "floorf"}.command()),
            "results: 0 1 3 4\n");
}

TEST_F(Gdb, ACrashHasItsLineAndItsCallers) {
  write("k.cl", crashing);
  for (const std::string& options : {std::string("-g"), stepping, std::string("-g")}) {
    const std::string output = debug({options}, "run; backtrace 2");
    EXPECT_THAT(output, ContainsRegex("#0 [^\n]*put \\([^\n]*\\) at program-[0-9a-f]+.cl:2\n"));
    EXPECT_THAT(output, ContainsRegex("#1 [^\n]*k \\([^\n]*\\) at program-[0-9a-f]+.cl:6\n"));
    EXPECT_THAT(output, HasSubstr("2\t  p[at] = 1;"));
  }
}

TEST_F(Gdb, AFunctionThatStaysACallHasAFrame) {
  std::string source = "__attribute__((noinline)) void big(global int* p, long at) {\n";
  for (int line = 0; line < 60; ++line)
    source += "p[at * " + std::to_string(line + 2) + "] *= p[1];";
  write("k.cl",
        source + "\n}\nkernel void k" + parameters + "{ big(out, n);\nbig(out, 1L << 44); }");
  for (const std::string& options : {std::string("-g"), stepping}) {
    EXPECT_THAT(matches(debug({options}, "run; backtrace 2"), "#. .*cl:([0-9]+)"),
                ElementsAre("2", "5"));
  }
}

TEST_F(Gdb, BreakpointsBindInOptimisedCode) {
  write("k.cl", "#line 1 \"sums.cl\"\n" + summing);
  EXPECT_THAT(debug({"-g"}, "break k; run"),
              ContainsRegex("Breakpoint 1[^\n]* k [^\n]*at sums.cl:"));
  EXPECT_THAT(debug({"-g"}, "break sums.cl:14; run"), HasSubstr("14\t  out[i] = sum;"));
}

TEST_F(Gdb, PositionsSurviveLinksLibrariesAndBinaries) {
  write("put.h", "void put(global int* p, long at);");
  write("put.cl", crashing.substr(0, crashing.find("kernel")));
  write("main.cl", "#include \"put.h\"\n" + crashing.substr(crashing.find("kernel")));
  EXPECT_THAT(matches(debug({"-g", "main.cl put.cl"}, "run; backtrace 2"), "#. .*cl:([0-9]+)"),
              ElementsAre("2", "4"));

  ASSERT_EQ(shell("trefoil-cc -g -create-library put.cl -o libput.a &&"
                  "trefoil-cc -g main.cl -L . -l put -o k.bin && rm -r *.cl cache"),
            "");
  const std::string output = debug({.files = "k.bin"}, "run; backtrace 2", "TREFOIL_COMPILER=off");
  EXPECT_THAT(matches(output, "#. .*[ /](.*cl:.)"), ElementsAre("put.cl:2", "main.cl:4"));
  EXPECT_THAT(output, HasSubstr("2\t  p[at] = 1;"));
}

TEST_F(Gdb, SpirvWithLinesNeedsNoOption) {
  write("k.spvasm", R"(OpCapability Addresses
    OpCapability Kernel
    OpCapability Int64
    OpMemoryModel Physical64 OpenCL
    OpEntryPoint Kernel %k "k"
    %file = OpString "other.rs"
    %void = OpTypeVoid
    %int = OpTypeInt 32 0
    %long = OpTypeInt 64 0
    %far = OpConstant %long 0x100000000000
    %global = OpTypePointer CrossWorkgroup %int
    %local = OpTypePointer Workgroup %int
    %type = OpTypeFunction %void %global %local %int
    OpLine %file 10 1
    %k = OpFunction %void None %type
    %out = OpFunctionParameter %global
    %shared = OpFunctionParameter %local
    %n = OpFunctionParameter %int
    %start = OpLabel
    OpLine %file 11 5
    OpStore %out %n
    %place = OpPtrAccessChain %global %out %far
    OpLine %file 12 5
    OpStore %place %n
    OpReturn
    OpFunctionEnd)");
  ASSERT_EQ(shell("spirv-as --target-env spv1.0 k.spvasm -o k.spv"), "");
  EXPECT_THAT(debug({.files = "k.spv"}, "run"), HasSubstr("k () at other.rs:12"));
  EXPECT_THAT(lines(debug({stepping, "k.spv"}, "break k; run; next")), ElementsAre("11", "12"));
}

TEST_F(Gdb, SourceThatCameAsAStringIsListed) {
  write("k.cl", "\xef\xbb\xbf// first\r\n" + summing + "\r\n");
  EXPECT_THAT(debug({"-g"}, "break k; run; list 1,2"), HasSubstr("1\t// first\n2\tint twice"));
  // The code is still in the cache.
  shell("rm -r cache/sources");
  EXPECT_THAT(debug({"-g"}, "break k; run; list 1,2"), HasSubstr("1\t// first\n"));
  EXPECT_THAT(debug({"-g"}, "break k; run; list 1,2", "TREFOIL_CACHE=off TMPDIR=\"$PWD\""),
              HasSubstr("1\t// first\n"));
}

TEST_F(Gdb, NextFollowsOneWorkItemAfterTheOther) {
  write("k.cl", summing);
  std::string commands = "tbreak k; run";
  for (int step = 0; step < 22; ++step) commands += "; next";
  EXPECT_THAT(lines(debug({stepping}, commands, "TREFOIL_THREADS=4")),
              ElementsAre("6", "7", "8", "9", "8", "9", "8", "10", "13", "14", "15",  //
                          "6", "7", "8", "9", "8", "9", "8", "10", "11", "14", "15", "6"));
}

TEST_F(Gdb, StepEntersAFunctionAndFinishLeavesIt) {
  write("k.cl", "#line 1 \"sums.cl\"\n" + summing);
  const std::string output =
      debug({stepping},
            "tbreak sums.cl:9 if i == 3 && j == 1; run; step; next; print result;"
            "print get_global_id; up; print sum; down; finish; next; print sum");
  EXPECT_THAT(output, HasSubstr("twice (v=4) at sums.cl:2"));
  EXPECT_THAT(values(output), ElementsAre("8", "{3, 0, 0}", "6", "14"));
}

TEST_F(Gdb, ABreakpointInALoopIsHitOnEachTurn) {
  write("k.cl", "#line 1 \"sums.cl\"\n" + summing);
  const std::string output = debug(
      {stepping}, "break sums.cl:9; ignore 1 99; break twice; ignore 2 99; run; info breakpoints");
  EXPECT_THAT(matches(output, ".*already hit ([0-9]+)"), ElementsAre("16", "16"));
}

TEST_F(Gdb, PrintShowsEveryKindOfVariable) {
  write("k.cl", R"(#line 1 "kinds.cl"
    typedef struct Node { char tag; float3 at; struct Node* next; union { int i; float f; } u; } Node;
    enum Mode { off, on = 5 };
    constant short table[2][2] = {{1, 2}, {3, 4}};
    global int counter = 11;
    kernel void k)" +
                    parameters + R"( {
      local float tile[4];
      int i = get_global_id(0), row[3] = {i, i + 1, table[1][n & 1]};
      bool odd = i & 1; ulong big = 1UL << 40; uchar2 pair = (uchar2)(1, 2); enum Mode mode = on;
      Node first = {'a', (float3)(1, 2, 3), (global Node*)(out + 100), {7}};
      int *to_private = row + 1, *to_local = shared + 1, *to_global = out + 9, *none = 0;
      tile[get_local_id(0)] = i + counter; shared[get_local_id(0)] = -i;
      barrier(CLK_LOCAL_MEM_FENCE);
      { float i = 0.5f;
        out[0] = i; }
      out[1] = i;
    })");
  const std::string output = debug({stepping + " -cl-std=CL2.0"}, R"(
    break kinds.cl:14 if get_global_id[0] == 5; run
    print i; next; print i; print n; print out[20]; print *shared@4; print tile; print row
    print odd; print big; print/d pair; print mode; print table; print counter
    print first.at.z; print first.u.i; print first.next->tag; print sizeof(first)
    print *to_private; print *to_local; print *to_global; print none
    print get_local_id; print get_group_id)");
  EXPECT_THAT(
      values(output),
      ElementsAre("0.5", "5", "7", "20", "{-4, -5, -6, -7}", "{15, 16, 17, 18}", "{5, 6, 4}",
                  "true", "1099511627776", "{1, 2}", "on", "{{1, 2}, {3, 4}}", "11", "3", "7",
                  "100 'd'", "48", "6", "-5", "9", "(int *) 0x0", "{1, 0, 0}", "{1, 0, 0}"))
      << output;
}

TEST_F(Gdb, TwoCallsInOneMacroHaveTheirOwnVariables) {
  write("k.cl", R"(int twice(int v) { return 2 * v; }
    #define BOTH twice(n) + twice(n + 1)
    kernel void k)" +
                    parameters + "{ *out = BOTH; }");
  EXPECT_THAT(matches(debug({stepping}, "break twice; run; continue"), ".*twice \\((.*)\\) at"),
              ElementsAre("v=7", "v=8"));
}

TEST_F(Gdb, SubGroupsStillStepAndCompute) {
  write("k.cl", "kernel void k" + parameters + R"( {
    int sum = sub_group_reduce_add((int)get_global_id(0));
    out[get_global_id(0)] = sum;
  })");
  const std::string output = debug({stepping + " -cl-std=CL3.0"}, "tbreak k; run; next; continue");
  EXPECT_THAT(lines(output), ElementsAre("2", "3"));
  EXPECT_THAT(output, HasSubstr("results: 6 6 6 6"));
}

TEST_F(Gdb, MalformedNotesInSpirvCostOnlyTheVariable) {
  write("k.cl", summing);
  ASSERT_EQ(shell("trefoil-cc " + stepping + " --emit=spirv k.cl -o k.spv"), "");
  const std::string expected = shell(HostRun{}.command());
  for (const char* change :
       {"s/base/void/", "s/base/struct/", "s/ 32 5 / 99999999999 7000 /",
        "s/base/vector 4000000000 &/", "s/pointer/named &/", "s/\" [1-9] 0/\" 1 0/"}) {
    shell("spirv-dis k.spv | sed '/trefoil.variable/" + std::string(change) +
          "' | spirv-as --target-env spv1.4 - -o bad.spv");
    EXPECT_EQ(shell(HostRun{stepping, "bad.spv"}.command()), expected) << change;
  }
}

}  // namespace
}  // namespace trefoil::test
