// Options, the forms that sources come in, and what a build says about its kernels.

#include "support.h"

namespace trefoil::compiler::test {
namespace {

using testing::ElementsAre;
using namespace std::string_literals;

std::string option_error(std::string_view text, Step step = Step::build) {
  return refusal([&] { parse_options(text, step); });
}

TEST(Options, AreSplitAsApplicationsQuoteThem) {
  EXPECT_THAT(split_options("  -I \"a b\"\t-I\"c d\"\r\n-I 'e f' -I'g h' -Ii\\ j "),
              ElementsAre("-I", "a b", "-Ic d", "-I", "e f", "-Ig h", "-Ii j"));
  EXPECT_THAT(
      split_options(R"(-DA=\"x\" -DB=',' -DC={1,-2,} -I C:\dir "-DD=\"a b\"" -Iit's)"),
      ElementsAre("-DA=\"x\"", "-DB=','", "-DC={1,-2,}", "-I", "C:\\dir", "-DD=\"a b\"", "-Iit's"));
}

TEST(Options, ABadOneIsNamed) {
  EXPECT_EQ(option_error("-w -cl-fast"), "unknown option '-cl-fast'");
  EXPECT_EQ(option_error("-DX -I"), "option '-I' needs a value");
  EXPECT_EQ(option_error("-I \"a b"), "a quote is not closed in option '\"a b'");
  EXPECT_EQ(option_error("-create-library"), "option '-create-library' is only for linking");
  EXPECT_EQ(option_error("-DX -junk", Step::link), "unknown option '-junk'");
  EXPECT_EQ(option_error("-enable-link-options", Step::link),
            "option '-enable-link-options' needs '-create-library'");
  EXPECT_EQ(option_error("-load plugin.so"), "unknown option '-load'");
}

TEST(Options, FastMathImpliesItsParts) {
  const CodeOptions code = parse_options("-cl-fast-relaxed-math", Step::compile).code;
  EXPECT_TRUE(code.unsafe_math && code.finite_math && code.no_signed_zeros && code.mad_enable);
  EXPECT_FALSE(code.denorms_are_zero);
}

TEST(Options, ThoseMeantForOtherDriversChangeNothing) {
  const std::string source = "kernel void k(global int* p) { *p = 1; }";
  const Result result = build_source(source, "-cl-strict-aliasing -O3 -cl-no-subgroup-ifp");
  EXPECT_EQ(result.log, "");
  EXPECT_EQ(succeeded(result)->digest, succeeded(build_source(source))->digest);
}

TEST(Options, ALinkKeepsOnlyTheFreedomsOfAllInputs) {
  const auto first = object("a.cl", "", "-cl-fast-relaxed-math");
  const auto second = object("b.cl", "", "-cl-mad-enable");
  EXPECT_EQ(succeeded(link_all({first, second}))->options, CodeOptions{.mad_enable = true});
}

TEST(SourceText, BuildsTheSameHoweverItWasSaved) {
  const std::string clean = "#define N 3 // size\nkernel void k(global int* p) {\n  *p = N;\n}\n";
  const auto with_line_ends = [&](const std::string& ending) {
    std::string text;
    for (const char letter : clean) text += letter == '\n' ? ending : std::string(1, letter);
    return text;
  };
  std::string wide = "\xff\xfe";
  for (const char letter : clean) wide += {letter, '\0'};
  const Digest expected = succeeded(build_source(clean))->digest;
  for (const std::string& text :
       {"\xef\xbb\xbf" + clean, "\xef\xbb\xbf// one\n\xef\xbb\xbf" + clean, with_line_ends("\r\n"),
        with_line_ends("\r"), "/* caf\xe9 */ // \xb5s\n" + clean, clean.substr(0, clean.size() - 1),
        "// one\n\0"s + clean + '\0', clean + '\x1a', wide}) {
    const Folder folder;
    folder.write("saved.h", text);
    for (const Result& result :
         {build_source(text), build_source("#include \"saved.h\"", folder.include_option())}) {
      EXPECT_EQ(result.log, "") << text;
      EXPECT_EQ(succeeded(result)->digest, expected) << text;
    }
  }
}

TEST(SourceText, EmbeddedHeadersNestAndAreNamedInLogs) {
  const Source source{
      .text = "#include <lib/outer.h>\n",
      .headers = {{"lib/outer.h", "#include \"inner.h\"\n"}, {"lib/inner.h", "#error stop\n"}}};
  EXPECT_THAT(failure(build_input(source)), HasSubstr("\nlib/inner.h:1:2: error: stop\n"));
}

TEST(Macros, FollowTheDeviceAndTheVersion) {
  const auto defined = [](const std::string& macro, const char* options, const FeatureSet& on) {
    return build_source("#ifndef " + macro + "\n#error\n#endif", options, on).module != nullptr;
  };
  for (const char* version : {"-cl-std=CL1.2", "-cl-std=CL2.0", "-cl-std=CL3.0"}) {
    EXPECT_TRUE(defined("cl_khr_subgroup_shuffle", version, device()));
    EXPECT_FALSE(defined("cl_khr_subgroup_shuffle", version, device({"cl_khr_subgroup_shuffle"})));
    EXPECT_FALSE(defined("cl_ext_float_atomics", version, device()));
  }
  EXPECT_TRUE(defined("__opencl_c_atomic_scope_device", "-cl-std=CL3.0", device()));
  EXPECT_FALSE(defined("__opencl_c_atomic_scope_all_devices", "-cl-std=CL3.0", device()));
  EXPECT_FALSE(defined("__opencl_c_generic_address_space", "", device()));
  EXPECT_TRUE(defined("__IMAGE_SUPPORT__", "", device()));
  EXPECT_TRUE(defined("__FAST_RELAXED_MATH__", "-cl-fast-relaxed-math", device()));
}

TEST(Macros, APragmaMayNameAnyExtensionOfTheDevice) {
  EXPECT_EQ(build_source("#pragma OPENCL EXTENSION cl_khr_subgroup_ballot : enable\n"
                         "#pragma OPENCL EXTENSION cl_khr_subgroups : enable\n")
                .log,
            "");
  EXPECT_THAT(build_source("#pragma OPENCL EXTENSION cl_other_thing : enable\n").log,
              HasSubstr("warning: OpenCL extension 'cl_other_thing'"));
}

TEST(KernelInfo, DescribesEachArgument) {
  const ModulePointer module = succeeded(build_source(R"(
    typedef struct { char tag; float4 value; } Item;
    typedef struct __attribute__((packed)) { char tag; int value; } Packed;
    kernel void k(global const float* restrict in, local volatile ulong2* scratch,
                  constant Item* table, Item item, Packed packed, unsigned char byte, int3 three,
                  write_only image2d_array_t image, sampler_t sampler) {})",
                                                      "-cl-kernel-arg-info"));
  const KernelInfo& kernel = module->kernels.at(0);
  EXPECT_TRUE(kernel.has_argument_info);
  std::vector<std::string> seen;
  for (const ArgumentInfo& argument : kernel.arguments) {
    const ArgumentDeclaration& declared = argument.declaration;
    seen.push_back((testing::Message()
                    << int(argument.kind) << " " << argument.size << "/" << argument.alignment
                    << " " << (declared.is_const ? "const " : "")
                    << (declared.is_volatile ? "volatile " : "") << declared.type_name
                    << (declared.is_restrict ? " restrict " : " ") << declared.name)
                       .GetString());
  }
  EXPECT_THAT(seen, ElementsAre("1 8/4 const float* restrict in", "3 8/16 volatile ulong2* scratch",
                                "2 8/16 const Item* table", "0 32/16 Item item",
                                "0 5/1 Packed packed", "0 1/1 uchar byte", "0 16/16 int3 three",
                                "4 8/8 image2d_array_t image", "5 8/8 sampler_t sampler"));
  EXPECT_EQ(kernel.arguments[7].access, spirv::AccessQualifier::write_only);
  EXPECT_EQ(kernel.arguments[7].image_shape, spirv::ImageShape::image2d_array);
}

TEST(KernelInfo, HasAttributesAndLocalMemory) {
  const ModulePointer module = succeeded(build_source(R"(
    kernel void later(global int* p);
    __attribute__((reqd_work_group_size(2, 3, 4), vec_type_hint(uint4)))
    kernel void z(global int* p) { local char a[3]; local int b[10]; a[*p] = b[*p]; later(p); }
    kernel void later(global int* p) { local long c[2]; c[*p] = 1; }
    kernel void a(void) {})"));
  ASSERT_EQ(module->kernels.size(), 3U);
  const KernelInfo& first = module->kernels[0];
  EXPECT_EQ(first.name, "z");
  EXPECT_EQ(first.attributes, "reqd_work_group_size(2,3,4) vec_type_hint(uint4)");
  EXPECT_THAT(first.required_group_size, ElementsAre(2, 3, 4));
  EXPECT_EQ(first.local_memory_size, 64U);
  EXPECT_FALSE(first.has_argument_info);
  EXPECT_EQ(module->kernels[2].name, "a");
  EXPECT_EQ(module->kernels[2].local_memory_size, 0U);
}

TEST(KernelInfo, GroupsAreUniformBeforeVersion2OrOnRequest) {
  const auto uniform = [](const char* options) {
    return succeeded(build_source("kernel void k(void) {}", options))
        ->kernels[0]
        .uniform_work_groups;
  };
  EXPECT_TRUE(uniform(""));
  EXPECT_FALSE(uniform("-cl-std=CL3.0"));
  EXPECT_TRUE(uniform("-cl-std=CL3.0 -cl-uniform-work-group-size"));
}

TEST(ImplicitInt, IsOnlyAWarning) {
  const std::string source = "kernel void k(global int* p) { const n = 1; *p = n; }";
  EXPECT_EQ(succeeded(build_source(source))->kernels.size(), 1U);
  EXPECT_THAT(failure(build_source(source, "-Werror")), HasSubstr("type specifier missing"));
}

TEST(Contraction, IsForbiddenOnlyByThePragmaEvenAcrossALink) {
  const auto caller = object("a.cl",
                             "float f(float); kernel void k(global float* p) {"
                             " float t = p[0] * p[1]; p[0] = f(t + p[2]); }");
  const std::string body = "float f(float x) { return x * x + 1; }";
  const auto linked_with = [&](const std::string& text) {
    return disassemble(*succeeded(link_all({caller, object("b.cl", text)})));
  };
  EXPECT_THAT(linked_with(body), Not(HasSubstr("ContractionOff")));
  EXPECT_THAT(linked_with("#pragma OPENCL FP_CONTRACT OFF\n" + body), HasSubstr("ContractionOff"));
}

TEST(ShortCircuits, BecomeOneBranchUnlessTheyGuardAnAccess) {
  const auto branches = [](const std::string& condition) {
    const std::string text =
        disassemble(*succeeded(build_source("kernel void k(global int* p, int a, int b) { if (" +
                                            condition + ") p[0] = 1; else p[1] = 2; }")));
    int count = 0;
    for (size_t at = 0; (at = text.find("OpBranchConditional", at)) != text.npos; ++at) ++count;
    return count;
  };
  EXPECT_EQ(branches("a < 0 || (b > 0 && a + b < 9) || a == b"), 1);
  EXPECT_EQ(branches("a < b && p[a] > 0"), 2);
  EXPECT_EQ(branches("a != 0 && b / a > 1"), 2);
}

}  // namespace
}  // namespace trefoil::compiler::test
