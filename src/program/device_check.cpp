#include "program/device_check.h"

#include <algorithm>
#include <array>
#include <bit>
#include <set>

#include "program/compiler.h"
#include "spirv/types.h"

extern "C" {
#include "compiler/spirv/spirv_info.h"
}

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

constexpr auto capability_rules = std::to_array<Rule<SpvCapability>>({
    {SpvCapabilityAddresses},
    {SpvCapabilityFloat16Buffer},
    {SpvCapabilityInt8},
    {SpvCapabilityInt16},
    {SpvCapabilityInt64},
    {SpvCapabilityKernel},
    {SpvCapabilityLinkage},
    {SpvCapabilityVector16},
    {SpvCapabilityFloat16, {"cl_khr_fp16"}},
    {SpvCapabilityFloat64, {"cl_khr_fp64"}},
    {SpvCapabilityInt64Atomics, {"cl_khr_int64_base_atomics", "cl_khr_int64_extended_atomics"}},
    {SpvCapabilityGenericPointer, {"__opencl_c_generic_address_space"}},
    {SpvCapabilityImageBasic, {images}},
    {SpvCapabilityLiteralSampler, {images}},
    {SpvCapabilitySampled1D, {images}},
    {SpvCapabilityImage1D, {images}},
    {SpvCapabilitySampledBuffer, {images}},
    {SpvCapabilityImageBuffer, {images}},
    {SpvCapabilityImageReadWrite, {"__opencl_c_read_write_images"}},
    {SpvCapabilityImageMipmap, {"cl_khr_mipmap_image"}},
    {SpvCapabilityPipes, {"__opencl_c_pipes"}},
    {SpvCapabilityDeviceEnqueue, {"__opencl_c_device_enqueue"}},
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
});

constexpr auto extension_rules = std::to_array<Rule<const char*>>({
    {"SPV_KHR_linkonce_odr"},
    {"SPV_KHR_no_integer_wrap_decoration"},
    {"SPV_KHR_bit_instructions", {"cl_khr_extended_bit_ops"}},
    {"SPV_KHR_expect_assume", {"cl_khr_expect_assume"}},
    {"SPV_KHR_integer_dot_product", {dot_product}},
    {"SPV_KHR_subgroup_rotate", {"cl_khr_subgroup_rotate"}},
});

class FeatureCheck {
 public:
  FeatureCheck(const FeatureSet& features, Position position, Log& log)
      : features_(features), position_(std::move(position)), log_(log) {}

  void check(spirv::Instruction instruction) {
    types_.add(instruction);
    const SpvOp opcode = instruction.opcode();
    if (opcode == SpvOpCapability) {
      check_capability(instruction[1]);
    } else if (opcode == SpvOpVariable && instruction[3] == SpvStorageClassCrossWorkgroup) {
      require("__opencl_c_program_scope_global_variables", "a program-scope variable");
    } else if (opcode == SpvOpTypeImage) {
      const spirv::Type& type = types_[instruction[1]];
      if (instruction[4] == 1) require("cl_khr_depth_images", "a depth image");
      if (instruction[6] != 0) require("cl_khr_gl_msaa_sharing", "a multi-sample image");
      if (type.image_shape == spirv::ImageShape::image3d &&
          type.access != spirv::AccessQualifier::read_only) {
        require("cl_khr_3d_image_writes", "a writable 3D image");
      }
    } else if (opcode >= SpvOpGroupAll && opcode <= SpvOpGroupSMax) {
      if (types_.constant(instruction[3]) == SpvScopeWorkgroup) {
        require(collectives, "a work-group function");
      } else if (!features_.has("__opencl_c_subgroups")) {
        require("cl_khr_subgroups", "a sub-group function");
      }
    }
  }

  void require(std::string_view feature, std::string_view use) {
    if (features_.has(feature) || !reported_.insert(feature).second) return;
    log_.error(position_,
               concat("the device lacks ", feature, ", which the program needs for ", use));
  }

 private:
  void check_capability(uint32_t number) {
    const auto capability = static_cast<SpvCapability>(number & SpvCapabilityMax);
    constexpr std::string_view prefix = "SpvCapability";
    std::string_view name = spirv_capability_to_string(capability);
    if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
    const auto use = concat("the SPIR-V capability ", name);
    const auto* rule = std::ranges::find(capability_rules, capability, &Rule<SpvCapability>::key);
    if (rule == capability_rules.end()) {
      log_.error(position_, concat("the device lacks ", use, " (", number, ")"));
    } else if (!rule->allowed_on(features_)) {
      require(rule->features[0], use);
    }
  }

  const FeatureSet& features_;
  Position position_;
  Log& log_;
  spirv::TypeTable types_;
  std::set<std::string_view> reported_;
};

// Where a kernel and its `local` variables are declared.
struct KernelSource {
  Position position;
  std::vector<Symbol> variables;
};

// The linker keeps, of an executable's symbols, the kernels and the `local` variables they declare.
KernelSource source_of(const Module& module, const KernelInfo& kernel) {
  for (const Unit& unit : decode_units(module.symbol_table)) {
    for (const Symbol& symbol : unit.symbols) {
      if (symbol.kind != SymbolKind::kernel || symbol.name != kernel.name) continue;
      KernelSource source{symbol.position};
      for (const Reference& reference : symbol.references) {
        source.variables.push_back(unit.symbols[reference.symbol]);
      }
      return source;
    }
  }
  return {};
}

// Only a warning, since a library of kernels may have some that are meant for larger devices.
void check_local_memory(const Module& module, const KernelInfo& kernel, uint64_t limit, Log& log) {
  if (kernel.local_memory_size <= limit) return;
  const KernelSource source = source_of(module, kernel);
  log.warning(source.position, concat("kernel '", kernel.name, "' needs ", kernel.local_memory_size,
                                      " bytes of local memory, but the device has ", limit));
  for (const Symbol& variable : source.variables) {
    log.note(variable.position, concat("'", variable.signature, "' is declared here"));
  }
}

void check_arguments(const Module& module, const KernelInfo& kernel, uint64_t limit, Log& log) {
  uint64_t size = 0;
  for (const ArgumentInfo& argument : kernel.arguments)
    size = spirv::size_with(size, argument.size, 1);
  if (size <= limit) return;
  log.error(source_of(module, kernel).position,
            concat("kernel '", kernel.name, "' has ", size,
                   " bytes of arguments, but the device takes at most ", limit));
}

void check_sub_group_size(const Module& module, const KernelInfo& kernel, uint32_t sizes,
                          Log& log) {
  const uint32_t required = kernel.required_sub_group_size;
  if (required == 0 || (std::has_single_bit(required) && (sizes & required) != 0)) return;
  std::string offered;
  for (; sizes != 0; sizes &= sizes - 1) {
    offered += concat(offered.empty() ? "only " : ", ", 1U << std::countr_zero(sizes));
  }
  log.error(source_of(module, kernel).position,
            concat("kernel '", kernel.name, "' requires sub-groups of ", required,
                   " work-items, but the device has ", offered.empty() ? "none" : offered));
}

}  // namespace

void check_features(const Module& module, const FeatureSet& features, Log& log) {
  const Position position{.file = decode_units(module.symbol_table).front().name};
  FeatureCheck check(features, position, log);
  for (const spirv::Instruction instruction : spirv::instructions_of(module.spirv))
    check.check(instruction);
  if (module.options.correctly_rounded_divide_sqrt && !features.correctly_rounded_divide_sqrt) {
    log.error(position,
              "the device lacks CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT, which the program needs for "
              "-cl-fp32-correctly-rounded-divide-sqrt");
  }
}

void check_limits(const Module& module, const FeatureSet& features, Log& log) {
  for (const KernelInfo& kernel : module.kernels) {
    check_local_memory(module, kernel, features.local_memory_size, log);
    check_arguments(module, kernel, features.max_parameter_size, log);
    check_sub_group_size(module, kernel, features.sub_group_sizes, log);
  }
}

SpirvSupport spirv_support(const FeatureSet& features) {
  SpirvSupport support{.instruction_sets = {"OpenCL.std"}};
  for (const auto& rule : extension_rules) {
    if (rule.allowed_on(features)) support.extensions.push_back(rule.key);
  }
  for (const auto& rule : capability_rules) {
    if (rule.allowed_on(features)) support.capabilities.push_back(rule.key);
  }
  return support;
}

}  // namespace trefoil::compiler
