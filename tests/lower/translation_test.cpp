// Lowering from SPIR-V, for what a kernel's results cannot show.

#include <gmock/gmock.h>

#include <cstring>
#include <spirv-tools/libspirv.hpp>

#include "lower/arguments.h"
#include "lower/lower.h"
#include "lower/serialise.h"

namespace trefoil::lower {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

struct Parts {
  std::string capabilities;
  std::string decorations;
  std::string globals;
  std::string body;  // Of `k(global float* out)`.
  std::string functions;
};

compiler::ModulePointer assemble(const Parts& parts, const compiler::CodeOptions& options = {}) {
  auto module = std::make_shared<compiler::Module>();
  const std::string text = parts.capabilities + R"(
      OpCapability Addresses OpCapability Kernel OpCapability Int64
      %std = OpExtInstImport "OpenCL.std"
      OpMemoryModel Physical64 OpenCL
      OpEntryPoint Kernel %k "k"
      )" + parts.decorations +
                           R"(
      %void = OpTypeVoid %int = OpTypeInt 32 0 %float = OpTypeFloat 32
      %zero = OpConstant %int 0 %one = OpConstant %int 1 %two = OpConstant %int 2
      %floats = OpTypePointer CrossWorkgroup %float
      %kernel = OpTypeFunction %void %floats
      )" + parts.globals + R"(
      %k = OpFunction %void None %kernel %out = OpFunctionParameter %floats %start = OpLabel
      )" + parts.body + " OpReturn OpFunctionEnd " +
                           parts.functions;
  EXPECT_TRUE(spvtools::SpirvTools(SPV_ENV_UNIVERSAL_1_2).Assemble(text, &module->spirv));
  module->options = options;
  module->kernels = {{"k", {{compiler::ArgumentKind::global_pointer, 8}}}};
  std::memcpy(module->digest.data(), &options, sizeof options);
  const size_t hash = std::hash<std::string>()(text);
  std::memcpy(&module->digest[sizeof options], &hash, sizeof hash);
  return module;
}

TEST(Translation, WhatMesaRefusesIsAFailureWithItsReason) {
  const auto module = assemble({.body = "%refused = OpNamedBarrierInitialize %int %out"});
  EXPECT_THAT([&] { print_nir(module); },
              testing::ThrowsMessage<CodeFailure>(HasSubstr("NamedBarrierInitialize")));
}

TEST(Translation, AKernelNeverSeesFunctionsThatItDoesNotCall) {
  const auto module = assemble({.body = "%x = OpLoad %float %out OpStore %out %x", .functions = R"(
      %other = OpFunction %void None %kernel %p = OpFunctionParameter %floats %l = OpLabel
      %refused = OpNamedBarrierInitialize %int %out OpReturn OpFunctionEnd)"});
  EXPECT_THAT(print_nir(module), HasSubstr("name: k"));
}

TEST(Translation, OnlyRelaxedMathUsesTheQuickForms) {
  const Parts parts{
      .body = "%x = OpLoad %float %out %y = OpExtInst %float %std exp2 %x OpStore %out %y"};
  EXPECT_THAT(print_nir(assemble(parts)), Not(HasSubstr("fexp2")));
  EXPECT_THAT(print_nir(assemble(parts, {.finite_math = true, .unsafe_math = true})),
              HasSubstr("fexp2"));
}

TEST(Translation, ARareSquareRootStaysBehindABranch) {
  const auto module = assemble(
      {.body = "%x = OpLoad %float %out %y = OpExtInst %float %std hypot %x %x OpStore %out %y"});
  EXPECT_THAT(print_nir(module), testing::ContainsRegex("fsqrt.* if .*fsqrt"));
}

TEST(Translation, AKernelComesBackFromItsCachedForm) {
  const auto module = assemble({.globals = R"(
      %pair = OpTypeArray %int %two %values = OpConstantComposite %pair %one %two
      %pair_pointer = OpTypePointer UniformConstant %pair
      %int_pointer = OpTypePointer UniformConstant %int
      %table = OpVariable %pair_pointer UniformConstant %values)",
                                .body = R"(
      %x = OpLoad %float %out %i = OpBitcast %int %x %p = OpAccessChain %int_pointer %table %i
      %v = OpLoad %int %p %y = OpBitcast %float %v OpStore %out %y)"});
  const Target target = Target::generic();
  const std::string bytes = serialise(ParsedExecutable(module).lower(module->kernels[0], target));
  const LoweredKernel kernel = deserialise(bytes, target);
  ASSERT_EQ(kernel.constant_data.size(), 8U);
  EXPECT_EQ(kernel.constant_data[4], std::byte{2});
  EXPECT_EQ(serialise(kernel), bytes);
}

TEST(ProgramStorage, PointersFollowTheMemoryWhereverItIs) {
  const ParsedExecutable program(
      assemble({.decorations = "OpDecorate %array Alignment 16", .globals = R"(
      %ints = OpTypePointer CrossWorkgroup %int
      %first = OpVariable %ints CrossWorkgroup %two
      %pair = OpTypeArray %int %two %pair_pointer = OpTypePointer CrossWorkgroup %pair
      %array = OpVariable %pair_pointer CrossWorkgroup
      %second = OpSpecConstantOp %ints InBoundsPtrAccessChain %array %zero %one
      %holder_pointer = OpTypePointer CrossWorkgroup %ints
      %holder = OpVariable %holder_pointer CrossWorkgroup %second)"}));
  // Variables lie in the order of their ids, and the decoration gave the array the lowest.
  ASSERT_EQ(program.storage().size, 24U);
  std::array<uint64_t, 3> contents{};
  std::memcpy(contents.data(), program.storage().contents_at(1000).data(), sizeof contents);
  EXPECT_THAT(contents, ElementsAre(0, 2, 1004));
}

TEST(ArgumentLayout, AlignsValuesAndCountsSlots) {
  using compiler::ArgumentKind;
  using spirv::AccessQualifier;
  const ArgumentLayout layout({"k",
                               {{ArgumentKind::value, 1},
                                {ArgumentKind::value, 12},
                                {ArgumentKind::image, 8, 1, AccessQualifier::read_only},
                                {ArgumentKind::value, 64},
                                {ArgumentKind::image, 8, 1, AccessQualifier::read_write},
                                {ArgumentKind::image, 8, 1, AccessQualifier::read_only}}});
  std::vector<size_t> offsets;
  for (const size_t offset : layout.offsets) offsets.push_back(offset - sizeof(HiddenArguments));
  EXPECT_THAT(offsets, ElementsAre(0, 4, 16, 32, 96, 104));
  EXPECT_EQ(layout.images, 1U);
  EXPECT_EQ(layout.textures, 2U);
}

}  // namespace
}  // namespace trefoil::lower
