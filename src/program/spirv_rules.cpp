#include "program/spirv_rules.h"

#include <algorithm>
#include <array>
#include <utility>

#include "program/compiler.h"
#include "spirv/grammar.h"
#include "util/concat.h"

namespace trefoil::compiler {
namespace {

// A SPIR-V capability or extension is allowed by any one of `features`, or always if there is none.
template <typename Key>
struct Rule {
  Key key;
  std::array<std::string_view, 3> features{};

  bool allowed_on(const FeatureSet& device) const {
    return features[0].empty() ||
           std::ranges::any_of(features, [&](auto feature) { return device.has(feature); });
  }
};

constexpr std::string_view images = "__opencl_c_images";
constexpr std::string_view collectives = "__opencl_c_work_group_collective_functions";
constexpr std::string_view dot_product = "cl_khr_integer_dot_product";
constexpr std::string_view uniform_arithmetic = "cl_khr_work_group_uniform_arithmetic";

constexpr auto capability_rules = std::to_array<Rule<uint32_t>>({
    {SpvCapabilityAddresses},
    {SpvCapabilityFloat16Buffer},
    {SpvCapabilityInt8},
    {SpvCapabilityInt16},
    {SpvCapabilityInt64},
    {SpvCapabilityKernel},
    {SpvCapabilityLinkage},
    {SpvCapabilityVector16},
    {SpvCapabilityUniformDecoration},
    {SpvCapabilityFPFastMathModeINTEL},
    {SpvCapabilityLongCompositesINTEL},
    {SpvCapabilityGlobalVariableHostAccessINTEL},
    {SpvCapabilityFloat16, {"cl_khr_fp16"}},
    {SpvCapabilityFloat64, {"cl_khr_fp64"}},
    {SpvCapabilityInt64Atomics, {"cl_khr_int64_base_atomics", "cl_khr_int64_extended_atomics"}},
    {SpvCapabilityGenericPointer, {"__opencl_c_generic_address_space"}},
    {SpvCapabilityPipes, {"__opencl_c_pipes"}},
    {SpvCapabilityDeviceEnqueue, {"__opencl_c_device_enqueue"}},
    {SpvCapabilityImageBasic, {images}},
    {SpvCapabilityLiteralSampler, {images}},
    {SpvCapabilitySampled1D, {images}},
    {SpvCapabilityImage1D, {images}},
    {SpvCapabilitySampledBuffer, {images}},
    {SpvCapabilityImageBuffer, {images}},
    {SpvCapabilityImageReadWrite, {"__opencl_c_read_write_images"}},
    {SpvCapabilityGroups, {"cl_khr_subgroups", "__opencl_c_subgroups", collectives}},
    {SpvCapabilitySubgroupDispatch, {"cl_khr_subgroups"}},
    {SpvCapabilityGroupNonUniform,
     {"cl_khr_subgroup_non_uniform_vote", "cl_khr_subgroup_ballot", "cl_khr_subgroup_shuffle"}},
    {SpvCapabilityGroupNonUniformVote, {"cl_khr_subgroup_non_uniform_vote"}},
    {SpvCapabilityGroupNonUniformBallot, {"cl_khr_subgroup_ballot"}},
    {SpvCapabilityGroupNonUniformArithmetic, {"cl_khr_subgroup_non_uniform_arithmetic"}},
    {SpvCapabilityGroupNonUniformShuffle, {"cl_khr_subgroup_shuffle"}},
    {SpvCapabilityGroupNonUniformShuffleRelative, {"cl_khr_subgroup_shuffle_relative"}},
    {SpvCapabilityGroupNonUniformClustered, {"cl_khr_subgroup_clustered_reduce"}},
    {SpvCapabilityGroupNonUniformRotateKHR, {"cl_khr_subgroup_rotate"}},
    {SpvCapabilityBitInstructions, {"cl_khr_extended_bit_ops"}},
    {SpvCapabilityDotProduct, {dot_product}},
    {SpvCapabilityDotProductInput4x8BitPacked, {dot_product}},
    {SpvCapabilityDotProductInput4x8Bit, {"__opencl_c_integer_dot_product_input_4x8bit"}},
    {SpvCapabilityExpectAssumeKHR, {"cl_khr_expect_assume"}},
    {SpvCapabilityGroupUniformArithmeticKHR, {uniform_arithmetic}},
    {SpvCapabilityShaderClockKHR, {"cl_khr_kernel_clock"}},
    {SpvCapabilityAtomicFloat16AddEXT, {"__opencl_c_ext_fp16_global_atomic_add"}},
    {SpvCapabilityAtomicFloat32AddEXT, {"__opencl_c_ext_fp32_global_atomic_add"}},
    {SpvCapabilityAtomicFloat64AddEXT, {"__opencl_c_ext_fp64_global_atomic_add"}},
    {SpvCapabilityAtomicFloat16MinMaxEXT, {"__opencl_c_ext_fp16_global_atomic_min_max"}},
    {SpvCapabilityAtomicFloat32MinMaxEXT, {"__opencl_c_ext_fp32_global_atomic_min_max"}},
    {SpvCapabilityAtomicFloat64MinMaxEXT, {"__opencl_c_ext_fp64_global_atomic_min_max"}},
    {SpvCapabilityBFloat16ConversionINTEL, {"cl_intel_bfloat16_conversions"}},
    // SYCL's shuffles and block loads are these two, whatever the device reports.
    {SpvCapabilitySubgroupShuffleINTEL, {"cl_khr_subgroup_shuffle"}},
    {SpvCapabilitySubgroupBufferBlockIOINTEL, {"cl_khr_subgroups"}},
    {SpvCapabilitySubgroupImageBlockIOINTEL, {"cl_intel_subgroups"}},
});

// No device has these, and the log says what they belong to.
constexpr auto absent_capabilities = std::to_array<Rule<uint32_t>>({
    {SpvCapabilityImageMipmap, {"cl_khr_mipmap_image"}},
});

// Each with its extension.
constexpr auto hints = std::to_array<std::pair<uint32_t, const char*>>({
    {SpvCapabilityCacheControlsINTEL, "SPV_INTEL_cache_controls"},
    {SpvCapabilityDebugInfoModuleINTEL, "SPV_INTEL_debug_module"},
    {SpvCapabilityFPGAArgumentInterfacesINTEL, "SPV_INTEL_fpga_argument_interfaces"},
    {SpvCapabilityFPGABufferLocationINTEL, "SPV_INTEL_fpga_buffer_location"},
    {SpvCapabilityFPGAInvocationPipeliningAttributesINTEL,
     "SPV_INTEL_fpga_invocation_pipelining_attributes"},
    {SpvCapabilityFPGAKernelAttributesINTEL, "SPV_INTEL_kernel_attributes"},
    {SpvCapabilityFPGALatencyControlINTEL, "SPV_INTEL_fpga_latency_control"},
    {SpvCapabilityFPGALoopControlsINTEL, "SPV_INTEL_fpga_loop_controls"},
    {SpvCapabilityFPGAMemoryAccessesINTEL, "SPV_INTEL_fpga_memory_accesses"},
    {SpvCapabilityFPGAMemoryAttributesINTEL, "SPV_INTEL_fpga_memory_attributes"},
    {SpvCapabilityKernelAttributesINTEL, "SPV_INTEL_kernel_attributes"},
    {SpvCapabilityLoopFuseINTEL, "SPV_INTEL_loop_fuse"},
    {SpvCapabilityMemoryAccessAliasingINTEL, "SPV_INTEL_memory_access_aliasing"},
    {SpvCapabilityOptNoneEXT, "SPV_INTEL_optnone"},
    {SpvCapabilityRegisterLimitsINTEL, "SPV_INTEL_maximum_registers"},
    {SpvCapabilityRuntimeAlignedAttributeINTEL, "SPV_INTEL_runtime_aligned"},
    {SpvCapabilityUnstructuredLoopControlsINTEL, "SPV_INTEL_unstructured_loop_controls"},
});

constexpr auto extension_rules = std::to_array<Rule<const char*>>({
    {"SPV_KHR_linkonce_odr"},
    {"SPV_KHR_no_integer_wrap_decoration"},
    {"SPV_KHR_non_semantic_info"},
    {"SPV_EXT_optnone"},
    {"SPV_INTEL_fp_fast_math_mode"},
    {"SPV_INTEL_global_variable_decorations"},
    {"SPV_INTEL_global_variable_host_access"},
    {"SPV_INTEL_long_composites"},
    {"SPV_KHR_bit_instructions", {"cl_khr_extended_bit_ops"}},
    {"SPV_KHR_expect_assume", {"cl_khr_expect_assume"}},
    {"SPV_KHR_integer_dot_product", {dot_product}},
    {"SPV_KHR_subgroup_rotate", {"cl_khr_subgroup_rotate"}},
    {"SPV_KHR_shader_clock", {"cl_khr_kernel_clock"}},
    {"SPV_KHR_uniform_group_instructions", {uniform_arithmetic}},
    {"SPV_EXT_shader_atomic_float_add", {"cl_ext_float_atomics"}},
    {"SPV_EXT_shader_atomic_float_min_max", {"cl_ext_float_atomics"}},
    {"SPV_EXT_shader_atomic_float16_add", {"__opencl_c_ext_fp16_global_atomic_add"}},
    {"SPV_INTEL_bfloat16_conversion", {"cl_intel_bfloat16_conversions"}},
    {"SPV_INTEL_subgroups", {"cl_khr_subgroups"}},
});

const Rule<uint32_t>* find_rule(std::span<const Rule<uint32_t>> rules, uint32_t capability) {
  const auto found = std::ranges::find(rules, capability, &Rule<uint32_t>::key);
  return found == rules.end() ? nullptr : &*found;
}

}  // namespace

bool is_implemented(uint32_t capability) { return find_rule(capability_rules, capability); }

bool is_hint(uint32_t capability) {
  return std::ranges::any_of(hints, [&](const auto& hint) { return hint.first == capability; });
}

std::optional<std::string> unmet_capability(uint32_t capability, const FeatureSet& features) {
  const auto* rule = find_rule(capability_rules, capability);
  if (rule && rule->allowed_on(features)) return std::nullopt;
  if (!rule) rule = find_rule(absent_capabilities, capability);
  const std::string name = spirv::capability_name(capability);
  return rule ? concat(rule->features[0], " (for ", name, ")") : name;
}

SpirvSupport spirv_support(const FeatureSet& features) {
  SpirvSupport support{.instruction_sets = {"OpenCL.std"}};
  for (const auto& rule : extension_rules) {
    if (rule.allowed_on(features)) support.extensions.push_back(rule.key);
  }
  for (const auto& rule : capability_rules) {
    if (rule.allowed_on(features)) support.capabilities.push_back(rule.key);
  }
  for (const auto& [capability, extension] : hints) {
    support.capabilities.push_back(capability);
    if (std::ranges::count(support.extensions, std::string_view(extension)) == 0) {
      support.extensions.push_back(extension);
    }
  }
  return support;
}

}  // namespace trefoil::compiler
