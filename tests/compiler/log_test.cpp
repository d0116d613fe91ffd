#include "support.h"

namespace trefoil::compiler::test {
namespace {

const char* const calls_scale = R"(float scale_vaule(float x);
extern constant int table[];
float helper(float x) { return scale_vaule(x); }
kernel void k(global float* p) {
  p[0] = scale_vaule(p[1]) + table[2];
  p[1] = scale_vaule(helper(p[2]));
}
)";

TEST(LinkLog, NamesEveryUndefinedSymbolWithEachReference) {
  const auto other = object("scale.cl", "\nfloat scale_value(float x) { return 2 * x; }");
  EXPECT_EQ(failure(link_all({object("main.cl", calls_scale), other})),
            R"(main.cl:3:32: error: undefined symbol 'scale_vaule', referenced by 'helper' (input 1)
main.cl:5:10: note: also referenced by 'k' (input 1)
main.cl:6:10: note: also referenced by 'k' (input 1)
main.cl:1:7: note: declared here as 'float scale_vaule(float)' (input 1)
scale.cl:2:7: note: did you mean 'scale_value'? (input 2)
main.cl:5:30: error: undefined symbol 'table', referenced by 'k' (input 1)
main.cl:2:21: note: declared here as 'constant int table[]' (input 1)
)");
}

TEST(LinkLog, PositionsSurviveLibrariesAndBinaries) {
  const auto reloaded = [](const ModulePointer& module) {
    return load_binary(save_binary(*module));
  };
  const auto inner =
      succeeded(link_all({reloaded(object("main.cl", calls_scale))}, "-create-library"));
  const auto outer = succeeded(link_all({object("a.cl", ""), reloaded(inner)}, "-create-library"));
  EXPECT_THAT(failure(link_all({object("b.cl", ""), reloaded(outer)})),
              HasSubstr("main.cl:5:30: error: undefined symbol 'table', referenced by 'k' "
                        "(input 2, a library)\n"));
}

TEST(LinkLog, UnnamedSourcesGetDifferentNames) {
  const std::string log = failure(
      link_all({object("", "int f(void) { return 1; }"), object("", "int f(void) { return 2; }")}));
  EXPECT_THAT(log, testing::MatchesRegex("program-[0-9a-f]{6}.cl:1:5: error: .*\n"
                                         "program-[0-9a-f]{6}.cl:1:5: note: .*\n"));
  EXPECT_NE(log.substr(0, 14), log.substr(log.find('\n') + 1, 14));
}

TEST(LinkLog, ExplainsADefinitionThatIsStatic) {
  EXPECT_THAT(
      failure(link_all(
          {object("a.cl", "int f(void); kernel void k(global int* p) { *p = f(); }"),
           object("b.cl", "static int f(void) { return 1; } int g(void) { return f(); }")})),
      HasSubstr("b.cl:1:12: note: 'f' is defined here, but it is static or inline (input 2)"));
}

TEST(LinkLog, OverloadsAreDemangled) {
  EXPECT_EQ(failure(build_source(R"(__attribute__((overloadable)) int twice(global uint4* v);
__attribute__((overloadable)) int twice(int v) { return 2 * v; }
kernel void k(global uint4* p) { p->x = twice(p); })")),
            R"(main.cl:3:41: error: undefined symbol 'twice(global uint4 *)', referenced by 'k'
main.cl:1:35: note: declared here as 'int twice(global uint4 *)'
main.cl:2:35: note: did you mean 'int twice(int)'?
)");
}

TEST(LinkLog, ADuplicateGivesBothPlaces) {
  const std::string text = "constant int limit = 1;\nkernel void k(void) {}";
  EXPECT_EQ(
      failure(link_all({object("a.cl", text), object("b.cl", "\n" + text)}, "-create-library")),
      R"(b.cl:2:14: error: duplicate symbol 'limit' (input 2)
a.cl:1:14: note: previous definition is here (input 1)
b.cl:3:13: error: duplicate symbol 'k' (input 2)
a.cl:2:13: note: previous definition is here (input 1)
)");
}

Result link_against(const std::string& declaration, const std::string& use,
                    const std::string& definition) {
  return link_all({object("a.cl", declaration + "\nkernel void k(global int* p) { " + use + "; }"),
                   object("b.cl", definition)});
}

TEST(LinkLog, AMismatchGivesBothSignaturesAndPlaces) {
  EXPECT_EQ(
      failure(link_against("int f(global int* p, int n);", "f(p, 1)",
                           "float f(global const int* p, size_t n) { return n; }")),
      R"(a.cl:1:5: error: declaration 'int f(global int *, int)' does not match the definition (input 1)
b.cl:1:7: note: defined here as 'float f(const global int *, size_t)' (input 2)
)");
  EXPECT_THAT(failure(link_against("extern constant int n;", "*p = n", "constant float n = 1;")),
              HasSubstr("defined here as 'constant float n'"));
  EXPECT_THAT(failure(link_against("int n(void);", "*p = n()", "constant int n = 1;")),
              HasSubstr("error: declaration 'int n()' does not match"));
}

TEST(LinkLog, AMismatchBehindATypedefIsSpelledOut) {
  EXPECT_THAT(failure(link_against("typedef struct { int a; } S; void f(S s);", "S s = {1}; f(s)",
                                   "typedef struct { int a, b; } S; void f(S s) {}")),
              HasSubstr("the declaration has 'private struct {int}*' where the definition has "
                        "'private struct {int, int}*'"));
}

TEST(LinkLog, AMismatchInSignAloneIsAWarning) {
  const Result result = link_against("int f(int);", "*p = f(1)", "int f(uint v) { return v; }");
  EXPECT_NE(result.module, nullptr);
  EXPECT_THAT(result.log, HasSubstr("a.cl:1:5: warning: declaration 'int f(int)' does not match"));
}

TEST(LinkLog, WhatCAllowsIsNoMismatch) {
  EXPECT_EQ(link_against("struct S; int f(global struct S*); extern constant int t[];",
                         "*p = f((global struct S*)p) + t[1]",
                         "struct S { global struct S* next; int v; }; constant int t[] = {1, 2};"
                         "int f(global const struct S* s) { return s->next->v; }")
                .log,
            "");
}

TEST(LinkLog, RecursionNamesItsCycleAcrossInputs) {
  EXPECT_EQ(failure(link_against("int odd(int); int even(int n) { return n ? odd(n - 1) : 1; }",
                                 "*p = even(*p)",
                                 "int even(int); int odd(int n) { return n ? even(n - 1) : 0; }")),
            R"(a.cl:1:19: error: OpenCL does not allow recursion: even -> odd -> even (input 1)
a.cl:1:44: note: 'even' calls 'odd' here (input 1)
b.cl:1:44: note: 'odd' calls 'even' here (input 2)
)");
  EXPECT_THAT(failure(build_source("kernel void k(global int* p) { if (*p) k(p + 1); }")),
              HasSubstr("recursion: k -> k\n"));
}

TEST(LinkLog, CodeThatIsNeverEmittedNeedsNoDefinition) {
  EXPECT_EQ(build_source("int f(void); inline int unused(void) { return f(); }"
                         "kernel void k(global int* p) { if (0) f(); *p = sizeof(f()); }")
                .log,
            "");
}

TEST(BuildLog, TooMuchLocalMemoryGivesBothNumbersAndTheVariables) {
  EXPECT_EQ(
      build_source(R"(kernel void k(global int* p) {
  local float tile[100][100];
  p[0] = tile[p[1]][p[2]];
})")
          .log,
      R"(main.cl:1:13: warning: kernel 'k' needs 40000 bytes of local memory, but the device has 32768
main.cl:2:15: note: 'local float tile[100][100]' is declared here
)");
}

TEST(BuildLog, TooManyBytesOfArgumentsGivesBothNumbers) {
  EXPECT_THAT(
      failure(build_source("struct S { int v[300]; }; kernel void k(struct S s) {}")),
      HasSubstr("kernel 'k' has 1200 bytes of arguments, but the device takes at most 1024"));
}

TEST(BuildLog, AMissingFeatureIsNamed) {
  const auto log = [](const std::string& text, const std::vector<std::string>& without) {
    return failure(build_source(text, "-cl-std=CL3.0", device(without)));
  };
  EXPECT_THAT(log("double d(void);", {"cl_khr_fp64", "__opencl_c_fp64"}), HasSubstr("cl_khr_fp64"));
  EXPECT_THAT(log("void f(void) { half h = 1; }", {"cl_khr_fp16"}), HasSubstr("needs cl_khr_fp16"));
  EXPECT_THAT(
      log("int f(void) { return sub_group_shuffle(1, 0); }", {"cl_khr_subgroup_shuffle"}),
      HasSubstr("main.cl:1:22: note: this needs cl_khr_subgroup_shuffle, which the device"));
  EXPECT_THAT(log("global int n;", {"__opencl_c_program_scope_global_variables"}),
              HasSubstr("needs __opencl_c_program_scope_global_variables"));
  EXPECT_THAT(log("void f(generic int* p);", {"__opencl_c_generic_address_space"}),
              HasSubstr("needs __opencl_c_generic_address_space"));
  EXPECT_THAT(
      failure(build_source("kernel void k(read_only pipe int p) { int v; read_pipe(p, &v); }",
                           "-cl-std=CL2.0")),
      HasSubstr("kernel 'k' needs __opencl_c_pipes"));
  EXPECT_THAT(failure(build_source("int f(void) { return work_group_reduce_add(1); }")),
              HasSubstr("note: this needs -cl-std=CL2.0 or -cl-std=CL3.0"));
}

TEST(BuildLog, ABinaryNamesWhatAnotherDeviceLacks) {
  const auto module = succeeded(build_source("kernel void k(global double* p) { *p += 1; }"));
  EXPECT_EQ(adopt(module, device()).log, "");
  EXPECT_EQ(
      failure(adopt(module, device({"cl_khr_fp64"}))),
      "main.cl:1:13: error: kernel 'k' needs cl_khr_fp64 (for the SPIR-V capability Float64), "
      "which the device lacks\n");
}

TEST(BuildLog, WhatTheDeviceLacksFailsOnlyTheKernelsThatReachIt) {
  const auto module = succeeded(build_source(
      "float third(float x) { return x / 3.0; }\n"
      "kernel void wide(global float* p) { *p = third(*p); }\n"
      "kernel void plain(global float* p) { *p += 1; }\n"
      "kernel void counts(global long* p) { atom_inc(p); }\n"
      "kernel void paints(write_only image3d_t i) { write_imagef(i, (int4)0, (float4)0); }"));
  const Result result =
      adopt(module, device({"cl_khr_fp64", "cl_khr_int64_base_atomics",
                            "cl_khr_int64_extended_atomics", "cl_khr_3d_image_writes"}));
  EXPECT_THAT(result.log, HasSubstr("main.cl:2:13: warning: kernel 'wide' needs cl_khr_fp64"));
  std::map<std::string, std::string> refusals;
  for (const KernelInfo& kernel : succeeded(result)->kernels)
    refusals[kernel.name] = kernel.refusal;
  EXPECT_THAT(refusals["wide"], HasSubstr("Float64"));
  EXPECT_THAT(refusals["counts"], HasSubstr("Int64Atomics"));
  EXPECT_THAT(refusals["paints"], HasSubstr("a writable 3D image"));
  EXPECT_EQ(refusals["plain"], "");
}

TEST(BuildLog, ErrorsKeepClangsLineAndCaret) {
  EXPECT_EQ(failure(build_source("kernel void k(global int* p) {\n  *p = nothing;\n}")),
            "main.cl:2:8: error: use of undeclared identifier 'nothing'\n"
            "  *p = nothing;\n"
            "       ^\n");
}

TEST(BuildLog, WarningsAreKeptSilencedOrFatalAsAsked) {
  const std::string text = "#warning careful\nkernel void k(void) {}";
  // The second comes from the cache.
  for (const Result& result : {build_source(text), build_source(text)}) {
    EXPECT_NE(result.module, nullptr);
    EXPECT_THAT(result.log, HasSubstr("main.cl:1:2: warning: careful"));
  }
  EXPECT_EQ(build_source(text, "-w").log, "");
  EXPECT_THAT(failure(build_source(text, "-Werror")), HasSubstr("main.cl:1:2: error: careful"));
}

TEST(BuildLog, AnUnsupportedVersionIsNamed) {
  EXPECT_THAT(failure(build_source("", "-cl-std=CL9.9")), HasSubstr("not support -cl-std=CL9.9"));
}

}  // namespace
}  // namespace trefoil::compiler::test
