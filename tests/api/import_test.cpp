// SPIR-V that imports built-in functions by their mangled names.

#include <set>
#include <spirv-tools/libspirv.hpp>
#include <sstream>

#include "programs.h"

namespace trefoil::test {
namespace {

struct Import {
  std::string id;
  std::string name;
  std::vector<std::string> types;  // The result's, then the parameters'.
};

// Kernel "k" has the argument %out and the local variable %shared. %N is the 32-bit constant N.
std::vector<uint32_t> importer(const std::vector<Import>& imports, const std::string& body) {
  std::ostringstream decorations;
  std::ostringstream functions;
  for (const auto& [id, name, types] : imports) {
    decorations << "OpDecorate %" << id << " LinkageAttributes \"" << name << "\" Import\n";
    functions << "%" << id << " = OpFunction %" << types[0] << " None %type";
    for (const std::string& type : types) functions << "_" << type;
    for (size_t index = 1; index < types.size(); ++index) {
      functions << " %" << id << index << " = OpFunctionParameter %" << types[index];
    }
    functions << " OpFunctionEnd\n";
  }
  std::set<std::vector<std::string>> signatures{{"void", "global"}};
  for (const Import& import : imports) signatures.insert(import.types);
  std::ostringstream text;
  text << "OpCapability Addresses OpCapability Kernel OpCapability Linkage OpCapability Int64\n"
       << "OpMemoryModel Physical64 OpenCL OpEntryPoint Kernel %k \"k\"\n"
       << decorations.str() << R"(
    %void = OpTypeVoid
    %int = OpTypeInt 32 0
    %long = OpTypeInt 64 0
    %float = OpTypeFloat 32
    %int2 = OpTypeVector %int 2
    %global = OpTypePointer CrossWorkgroup %int
    %local = OpTypePointer Workgroup %int
    %shared = OpVariable %local Workgroup
    %origin = OpConstant %long 0
    %minus = OpConstant %int 0xffffffff
  )";
  for (const int value : {0, 1, 2, 3, 272})
    text << "%" << value << " = OpConstant %int " << value << "\n";
  for (const auto& types : signatures) {
    text << "%type";
    for (const std::string& type : types) text << "_" << type;
    text << " = OpTypeFunction";
    for (const std::string& type : types) text << " %" << type;
    text << "\n";
  }
  text << functions.str()
       << "%k = OpFunction %void None %type_void_global %out = OpFunctionParameter %global\n"
       << "%entry = OpLabel " << body << " OpReturn OpFunctionEnd";
  std::vector<uint32_t> words;
  EXPECT_TRUE(spvtools::SpirvTools(SPV_ENV_UNIVERSAL_1_0).Assemble(text.str(), &words));
  return words;
}

// Each work-item adds the square root of its squared id to its group's sum, and stores that.
std::vector<uint32_t> group_sums(const std::vector<std::string>& names, const std::string& wait,
                                 const std::string& add) {
  const bool instructions = names[0].find("__spirv_") != std::string::npos;
  using Types = std::vector<std::string>;
  return importer(
      {{"id", names[0], {"long", "int"}},
       {"root", names[1], {"float", "float"}},
       {"wait", names[2], instructions ? Types{"void", "int", "int", "int"} : Types{"void", "int"}},
       {"add", names[3],
        instructions ? Types{"int", "local", "int", "int", "int"} : Types{"int", "local", "int"}}},
      R"(
    %i = OpFunctionCall %long %id %0
    %real = OpConvertUToF %float %i
    %square = OpFMul %float %real %real
    %again = OpFunctionCall %float %root %square
    %one = OpConvertUToF %float %1
    %two = OpConvertUToF %float %2
    %bias = OpFDiv %float %one %two
    %near = OpFAdd %float %again %bias
    %term = OpConvertFToU %int %near
    OpStore %shared %0
    %first = OpFunctionCall %void %wait )" +
          wait + " %old = OpFunctionCall %int %add " + add +
          " %second = OpFunctionCall %void %wait " + wait + R"(
    %sum = OpLoad %int %shared
    %slot = OpPtrAccessChain %global %out %i
    OpStore %slot %sum)");
}

std::vector<uint32_t> opencl_group_sums() {
  return group_sums({"_Z13get_global_idj", "_Z4sqrtf", "_Z7barrierj", "_Z10atomic_addPU3AS3Vii"},
                    "%1", "%shared %term");
}

class Imports : public ProgramTest {
 protected:
  Owned<cl_program> built(const std::vector<uint32_t>& words) const {
    Owned program = from_il(words);
    const cl_int code = build_code(program);
    check(code, build_log(program));
    EXPECT_EQ(build_log(program), "");
    return program;
  }

  Owned<cl_program> object(const std::vector<uint32_t>& words) const {
    Owned program = from_il(words);
    check(compile_code(program));
    return program;
  }

  std::vector<int> run(cl_program program, size_t count) const {
    const Owned kernel = create(clCreateKernel, program, "k");
    const Owned out = upload(std::vector<int>(count));
    set_arguments(kernel, out);
    launch(kernel, {count}, {count / 2});
    return download<int>(out);
  }

  void expect_group_sums(cl_program program) const {
    std::vector<int> sums(32, 496);
    sums.resize(64, 1520);
    EXPECT_EQ(run(program, 64), sums);
  }
};

TEST_F(Imports, AreDefinedByABuild) { expect_group_sums(built(opencl_group_sums())); }

TEST_F(Imports, AreDefinedByTheLinkOfAnExecutable) {
  expect_group_sums(linked({linked({object(opencl_group_sums())}, "-create-library")}));
}

TEST_F(Imports, MayNameInstructions) {
  expect_group_sums(
      built(group_sums({"_Z33__spirv_BuiltInGlobalInvocationIdi", "_Z16__spirv_ocl_sqrtf",
                        "_Z22__spirv_ControlBarrieriii", "_Z18__spirv_AtomicIAddPU3AS3iiii"},
                       "%2 %2 %272", "%shared %2 %0 %term")));
}

TEST_F(Imports, TakeTheirSignsFromTheirNames) {
  const auto words =
      importer({{"signed", "_Z3maxii", {"int", "int", "int"}},
                {"unsigned", "_Z3minDv2_jS_", {"int2", "int2", "int2"}},
                {"store", "_Z7vstore2Dv2_jmPU3AS1j", {"void", "int2", "long", "global"}}},
               R"(
    %larger = OpFunctionCall %int %signed %minus %3
    %left = OpCompositeConstruct %int2 %larger %2
    %right = OpCompositeConstruct %int2 %minus %minus
    %both = OpFunctionCall %int2 %unsigned %left %right
    %done = OpFunctionCall %void %store %both %origin %out)");
  EXPECT_THAT(run(built(words), 2), ElementsAre(3, 2));
}

TEST_F(Imports, YieldToAnotherInputsDefinition) {
  const auto words = importer({{"f", "_Z8popcounti", {"int", "int"}}},
                              "%value = OpFunctionCall %int %f %3 OpStore %out %value");
  EXPECT_EQ(result(built(words)), 2);
  EXPECT_EQ(
      result(linked({object(words),
                     compile("__attribute__((overloadable)) int popcount(int v) { return 50; }")})),
      50);
}

TEST_F(Imports, ThatAreNoBuiltInsStayUndefined) {
  const Owned program = from_il(importer({{"f", "_Z5scalei", {"int", "int"}},
                                          {"g", "_Z3clzi", {"int", "int"}},
                                          {"h", "_Z3clzii", {"int", "int", "int"}},
                                          {"j", "_Z21__spirv_AtomicNothingi", {"int", "int"}}},
                                         R"(
    %a = OpFunctionCall %int %f %3
    %b = OpFunctionCall %int %g %a
    %c = OpFunctionCall %int %h %b %b
    %d = OpFunctionCall %int %j %c)"));
  EXPECT_EQ(build_code(program), CL_BUILD_PROGRAM_FAILURE);
  const std::string log = build_log(program);
  for (const std::string name : {"scale(int)", "clz(int, int)", "__spirv_AtomicNothing(int)"}) {
    EXPECT_THAT(log, HasSubstr("error: undefined symbol '" + name + "', referenced by 'k'"));
  }
  EXPECT_THAT(log, testing::Not(HasSubstr("undefined symbol 'clz(int)'")));
}

}  // namespace
}  // namespace trefoil::test
