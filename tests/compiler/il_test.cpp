// SPIR-V from other compilers.

#include <algorithm>
#include <random>

#include "support.h"

namespace trefoil::compiler::test {
namespace {

const std::string model = "OpMemoryModel Physical64 OpenCL\n";

// A kernel with a `local` array of twice constant 7 elements, that calls an import.
const std::string caller = model + R"(
OpEntryPoint Kernel %k "k"
%file = OpString "other.rs"
OpName %out "out"
OpDecorate %count SpecId 7
OpDecorate %flag SpecId 9
OpDecorate %f LinkageAttributes "_Z5scalei" Import
OpDecorate %group Alignment 16
%group = OpDecorationGroup
OpGroupDecorate %group %out
%void = OpTypeVoid
%int = OpTypeInt 32 0
%bool = OpTypeBool
%two = OpConstant %int 2
%count = OpSpecConstant %int 5
%flag = OpSpecConstantTrue %bool
%length = OpSpecConstantOp %int IMul %count %two
%array = OpTypeArray %int %length
%local_array = OpTypePointer Workgroup %array
%local_int = OpTypePointer Workgroup %int
%global_int = OpTypePointer CrossWorkgroup %int
%tile = OpVariable %local_array Workgroup
%kernel_type = OpTypeFunction %void %global_int
%f_type = OpTypeFunction %int %int
%f = OpFunction %int None %f_type
%x = OpFunctionParameter %int
OpFunctionEnd
%k = OpFunction %void None %kernel_type
%out = OpFunctionParameter %global_int
%start = OpLabel
%slot = OpAccessChain %local_int %tile %two
OpLine %file 12 5
%value = OpFunctionCall %int %f %count
OpStore %slot %value
OpStore %out %value
OpReturn
OpFunctionEnd
)";

ModulePointer scale() {
  return object("scale.cl", "__attribute__((overloadable)) int scale(int v) { return 3 * v; }");
}

TEST(Il, EachVersionAndByteOrderLinksWithSource) {
  for (unsigned minor = 0; minor <= 3; ++minor) {
    std::string bytes = assemble(caller, minor);
    for (auto word = bytes.begin(); minor % 2 == 1 && word != bytes.end(); word += 4) {
      std::reverse(word, word + 4);
    }
    const Result result = link_all({object(read_il(bytes)), scale()});
    EXPECT_EQ(result.log, "");
    const ArgumentInfo argument = succeeded(result)->kernels.at(0).arguments.at(0);
    EXPECT_EQ(argument.declaration.name, "out");
    EXPECT_EQ(argument.declaration.type_name, "int*");
    EXPECT_EQ(argument.alignment, 16U);
  }
}

TEST(Il, OurOwnOutputIsValidInput) {
  const Il il = read_il(
      bytes_of(succeeded(build_source("kernel void k(global int* p) { p[get_global_id(0)] += 1; }"))
                   ->spirv));
  EXPECT_EQ(succeeded(build_input(il))->kernels.at(0).name, "k");
}

TEST(Il, SpecializationDecidesSizesAtBuildTime) {
  Il il = read_il(assemble(caller));
  EXPECT_EQ(il.constant_sizes, (std::map<uint32_t, uint32_t>{{7, 4}, {9, 1}}));
  EXPECT_EQ(succeeded(link_all({object(il), scale()}))->kernels.at(0).local_memory_size, 40U);
  il.constant_values[7] = 5000;
  EXPECT_THAT(link_all({object(il), scale()}).log, HasSubstr("needs 40000 bytes of local"));
}

TEST(Il, ALinkErrorGivesWhatTheModuleHas) {
  Il il = read_il(assemble(caller));
  il.name = "in.spv";
  EXPECT_EQ(failure(build_input(il)),
            "other.rs:12:5: error: undefined symbol 'scale(int)', referenced by 'k'\n"
            "in.spv: note: declared here as 'int scale(int)'\n");
}

TEST(Il, LinkOnceDefinitionsAreNoDuplicates) {
  const auto once = object(read_il(assemble("OpExtension \"SPV_KHR_linkonce_odr\"\n" + model + R"(
    OpDecorate %f LinkageAttributes "_Z5scalei" LinkOnceODR
    %int = OpTypeInt 32 0
    %type = OpTypeFunction %int %int
    %f = OpFunction %int None %type
    %x = OpFunctionParameter %int
    %start = OpLabel
    OpReturnValue %x
    OpFunctionEnd)")));
  const auto user = object(read_il(assemble(caller)));
  EXPECT_THAT(disassemble(*succeeded(link_all({once, user, once}))), Not(HasSubstr("OpIMul")));
  // An ordinary definition wins.
  EXPECT_THAT(disassemble(*succeeded(link_all({once, user, scale()}))), HasSubstr("OpIMul"));
}

TEST(Il, ARefusalSaysWhy) {
  const auto reason = [](const std::string& bytes) { return refusal([&] { read_il(bytes); }); };
  const std::string good = assemble(caller);
  EXPECT_EQ(reason("kernel void k() {}"), "this is not a SPIR-V module");
  EXPECT_EQ(reason(good.substr(0, good.size() - 1)), "the SPIR-V module ends inside a word");
  EXPECT_THAT(reason(good.substr(0, good.size() - 4)), HasSubstr("Missing OpFunctionEnd"));
  EXPECT_THAT(reason(assemble(model, 7)), HasSubstr("SPIR-V 1.7, but the newest version"));
  EXPECT_THAT(reason(assemble("OpMemoryModel Physical32 OpenCL")), HasSubstr("Physical64"));
  EXPECT_THAT(reason(assemble("%s = OpExtInstImport \"GLSL.std.450\"\n" + model)),
              HasSubstr("no instruction set 'GLSL.std.450'"));
}

TEST(Il, APointerIsNoIndex) {
  std::string text = caller;
  text.insert(text.find("OpLine"), "%wild = OpPtrAccessChain %global_int %out %slot\n");
  EXPECT_THAT(refusal([&] { read_il(assemble(text)); }), HasSubstr("is no integer"));
}

TEST(Il, ACapabilityThatNothingUsesDoesNoHarm) {
  const auto user = object(read_il(assemble("OpCapability Shader\nOpCapability !7777\n" + caller)));
  EXPECT_EQ(link_all({user, scale()}).log, "");
}

TEST(Il, AnUnknownInstructionNeedsAnUnknownCapability) {
  std::string text = caller;
  text.insert(text.find("OpLine"), "OpNop\n!0x00017777\n");
  EXPECT_THAT(refusal([&] { read_il(assemble(text)); }), HasSubstr("opcode 30583"));
  const auto user = object(read_il(assemble("OpCapability !7777\n" + text)));
  EXPECT_THAT(failure(link_all({user, scale()})),
              HasSubstr("error: kernel 'k' needs the SPIR-V capability 7777, which the device"));
}

TEST(Il, AVariableHasItsNamesForTheHost) {
  const auto program = succeeded(build_input(read_il(assemble("OpCapability !6146\n" + model + R"(
    OpDecorate %a LinkageAttributes "exported" Export
    OpDecorate %a Constant !0x00050047 %a !6147 !0 "old"
    OpDecorate %b Constant !0x00050047 %b !6188 !2 "new"
    %long = OpTypeInt 64 0
    %pointer = OpTypePointer CrossWorkgroup %long
    %a = OpVariable %pointer CrossWorkgroup
    %b = OpVariable %pointer CrossWorkgroup)"))));
  EXPECT_THAT(disassemble(*program),
              testing::AllOf(HasSubstr("\"trefoil.host:1old\""), HasSubstr("\"trefoil.host:2new\""),
                             HasSubstr("\"exported\" Export")));
}

TEST(Il, DamagedModulesAreRefusedOrBuilt) {
  const std::string good = assemble(caller);
  const ModulePointer definition = scale();
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 300; ++round) {
    std::string bytes = good;
    bytes[random() % (bytes.size() / 2) * 2] = static_cast<char>(random() % 40);
    try {
      Result result = compile(read_il(bytes), {}, device());
      if (result.module) result = link(std::vector{result.module, definition}, {}, device());
      EXPECT_THAT(result.log, Not(HasSubstr("the compiler"))) << "round " << round;
    } catch (const BadInput& error) {
      EXPECT_THAT(error.what(), Not(HasSubstr("the compiler"))) << "round " << round;
      ++refused;
    }
  }
  EXPECT_GT(refused, 100);
}

}  // namespace
}  // namespace trefoil::compiler::test
