// What trefoil-cc writes for people and for build tools.

#include "debugging/workbench.h"

namespace trefoil::test {
namespace {

class OfflineTools : public Workbench {
 protected:
  OfflineTools() {
    write("in c/factor$#.h", "#define FACTOR 3\n");
    write("scale.h", "#include <factor$#.h>\nint scale(int x) {\n  return x * x * FACTOR;\n}\n");
    write("k.cl", "#include \"scale.h\"\nkernel void k" + parameters +
                      " {\n  out[get_global_id(0)] = scale(out[get_global_id(0)]) + ADDED;\n}\n");
  }

  const std::string compiler = "trefoil-cc -I 'in c' -DADDED=1 ";
};

TEST_F(OfflineTools, WhatIsPreprocessedBuildsAlone) {
  const std::string text = shell(compiler + "-E k.cl");
  EXPECT_THAT(text, HasSubstr("return x * x * 3;"));
  EXPECT_THAT(text, Not(HasSubstr("typedef")));
  write("whole.cl", text);
  EXPECT_EQ(shell(HostRun{"-Werror", "whole.cl"}.command()), "results: 1 4 13 28\n");
  EXPECT_EQ(shell(compiler + "-c -E - -o k.i <k.cl"), "");
  EXPECT_THAT(file("k.i"), HasSubstr("# 1 \"<stdin>\""));
}

TEST_F(OfflineTools, PreprocessingReportsOnlyItsOwnErrors) {
  write("words.cl", "this is __OPENCL_C_VERSION__ no program");
  EXPECT_THAT(shell("trefoil-cc -E words.cl"), HasSubstr("this is 120 no program"));
  EXPECT_THAT(shell("trefoil-cc -E k.cl -o k.i"), HasSubstr("scale.h:1:10: fatal error"));
  EXPECT_EQ(status, 1);
  EXPECT_FALSE(exists(folder / "k.i"));
}

TEST_F(OfflineTools, AssemblyHasTheLinesOfTheSource) {
  ASSERT_EQ(shell(compiler + "-S k.cl"), "");
  const std::string assembly = file("k.s");
  EXPECT_THAT(assembly, HasSubstr("\nk:"));
  EXPECT_THAT(assembly, ContainsRegex("scale.h:3: return x \\* x \\* FACTOR;\n\t[a-z]"));
  EXPECT_THAT(assembly, HasSubstr("k.cl:3: out[get_global_id(0)] ="));
  EXPECT_THAT(assembly, Not(HasSubstr(".debug_")));
  EXPECT_EQ(shell(compiler + "--emit=asm k.cl"), assembly);
  EXPECT_THAT(shell(compiler + "k.cl && trefoil-cc --emit=asm a.out"), HasSubstr("\nk:"));
}

TEST_F(OfflineTools, ALinkErrorIsTheSameWithDebugInformation) {
  write("k.cl", "int f(int);\nkernel void k(global int* p) {\n  int x = f(1);\n  *p = f(x);\n}");
  const std::string log = shell("trefoil-cc k.cl");
  EXPECT_THAT(log, HasSubstr("k.cl:4:8: note: also referenced"));
  EXPECT_EQ(shell("trefoil-cc -g k.cl"), log);
  EXPECT_EQ(shell("trefoil-cc -g -cl-opt-disable k.cl"), log);
}

TEST_F(OfflineTools, MakeAndNinjaFollowHeaders) {
  write("Makefile", "k.o: k.cl\n\t" + compiler + "-c -MD -MP k.cl\n-include k.d\n");
  write("build.ninja", "rule cl\n  command = " + compiler +
                           "-MD -MF $out.deps $in -o $out\n"
                           "  depfile = $out.deps\n  deps = gcc\nbuild k.bin: cl k.cl\n");
  for (const std::string tool : {"make", "ninja -v"}) {
    EXPECT_THAT(shell(tool), HasSubstr("trefoil-cc"));
    EXPECT_EQ(status, 0);
    EXPECT_THAT(shell(tool), Not(HasSubstr("trefoil-cc")));
    EXPECT_THAT(shell("sleep 0.1; touch in*/*.h; " + tool), HasSubstr("trefoil-cc"));
  }
  write("scale.h", "int scale(int x) { return x; }");
  shell("rm in*/*.h; make");
  EXPECT_EQ(status, 0);
  EXPECT_EQ(file("k.d"), "k.o: \\\n  k.cl \\\n  scale.h\n\nscale.h:\n");
}

TEST_F(OfflineTools, MistakesAreNamedAndCostNoFile) {
  const std::string source = file("k.cl");
  EXPECT_THAT(shell(compiler + "-MF k.d k.cl"), HasSubstr("need -MD"));
  EXPECT_THAT(shell(compiler + "-MD -MF k.cl k.cl"), HasSubstr("would overwrite the input"));
  EXPECT_THAT(shell(compiler + "-MD -MF scale.h k.cl"), HasSubstr("would overwrite the header"));
  EXPECT_THAT(shell(compiler + "-MD k.cl -o k.d"), HasSubstr("would both be written"));
  EXPECT_THAT(shell(compiler + "-MD -MF no/k.d k.cl"), HasSubstr("cannot write 'no/k.d'"));
  EXPECT_THAT(shell(compiler + "-S -c k.cl"), HasSubstr("needs an executable"));
  EXPECT_FALSE(exists(folder / "a.out"));
  EXPECT_EQ(file("k.cl"), source);
}

}  // namespace
}  // namespace trefoil::test
