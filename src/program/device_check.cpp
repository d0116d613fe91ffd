#include "program/device_check.h"

#include <algorithm>
#include <bit>
#include <map>

#include "program/reflect.h"
#include "program/spirv_rules.h"
#include "spirv/needs.h"
#include "spirv/notes.h"
#include "spirv/types.h"

namespace trefoil::compiler {
namespace {

// Says what each instruction needs that the device lacks. It takes them in the module's order.
class FeatureCheck {
 public:
  explicit FeatureCheck(const FeatureSet& features) : features_(features) {}

  // Whether the instruction may be, or declare, such a need.
  bool raises_doubt(spirv::Instruction instruction) {
    if (instruction.opcode() != SpvOpCapability) return !need_of_form(instruction).empty();
    const auto unmet = unmet_capability(instruction[1], features_);
    if (unmet) unmet_[instruction[1]] = *unmet;
    return unmet.has_value();
  }

  // For a second round.
  std::string need_of(spirv::Instruction instruction, const spirv::Anatomy& anatomy) {
    for (const spirv::Requirement& requirement : anatomy.requirements) {
      if (std::string need = need_of(requirement.capabilities); !need.empty()) return need;
    }
    if (!anatomy.is_known && !unmet_.empty()) return unmet_.begin()->second;
    if (anatomy.result == 2) types_of_[instruction[2]] = instruction[1];
    if (const auto capability = capability_for_type(instruction)) {
      if (std::string need = need_of({&*capability, 1}); !need.empty()) return need;
    }
    return need_of_form(instruction);
  }

 private:
  // Any one of them will do.
  std::string need_of(spirv::Words capabilities) const {
    std::string need;
    for (const uint32_t capability : capabilities) {
      if (!unmet_capability(capability, features_)) return {};
      if (const auto found = unmet_.find(capability); found != unmet_.end()) need = found->second;
    }
    return need;
  }

  std::optional<uint32_t> capability_for_type(spirv::Instruction instruction) {
    const SpvOp opcode = instruction.opcode();
    const spirv::Type& type =
        types_[opcode == SpvOpAtomicStore ? types_of_[instruction[4]] : instruction.result_type()];
    if (opcode == SpvOpAtomicFAddEXT) {
      return type.size == 2   ? SpvCapabilityAtomicFloat16AddEXT
             : type.size == 4 ? SpvCapabilityAtomicFloat32AddEXT
                              : SpvCapabilityAtomicFloat64AddEXT;
    }
    if (opcode == SpvOpAtomicFMinEXT || opcode == SpvOpAtomicFMaxEXT) {
      return type.size == 2   ? SpvCapabilityAtomicFloat16MinMaxEXT
             : type.size == 4 ? SpvCapabilityAtomicFloat32MinMaxEXT
                              : SpvCapabilityAtomicFloat64MinMaxEXT;
    }
    if (opcode >= SpvOpAtomicLoad && opcode <= SpvOpAtomicXor && type.size == 8) {
      return SpvCapabilityInt64Atomics;
    }
    const spirv::Type& scalar = type.opcode == SpvOpTypeVector ? types_[type.element] : type;
    if (scalar.opcode == SpvOpTypeFloat && scalar.size == 2) return SpvCapabilityFloat16;
    return std::nullopt;
  }

  // What no capability stands for.
  std::string need_of_form(spirv::Instruction instruction) {
    types_.add(instruction);
    const SpvOp opcode = instruction.opcode();
    if (opcode == SpvOpVariable && instruction[3] == SpvStorageClassCrossWorkgroup) {
      return require("__opencl_c_program_scope_global_variables", "a program-scope variable");
    }
    if (opcode == SpvOpGetKernelLocalSizeForSubgroupCount ||
        opcode == SpvOpGetKernelMaxNumSubgroups) {
      return require("__opencl_c_device_enqueue", "a query about a block");
    }
    if (opcode == SpvOpTypeImage) {
      const spirv::Type& type = types_[instruction[1]];
      if (instruction[6] != 0) return require("cl_khr_gl_msaa_sharing", "a multi-sample image");
      if (instruction[4] == 1) return require("cl_khr_depth_images", "a depth image");
      if (type.image_shape == spirv::ImageShape::image3d &&
          type.access != spirv::AccessQualifier::read_only) {
        return require("cl_khr_3d_image_writes", "a writable 3D image");
      }
    } else if (opcode >= SpvOpGroupAll && opcode <= SpvOpGroupSMax) {
      if (types_.constant(instruction[3]) == SpvScopeWorkgroup) {
        return require("__opencl_c_work_group_collective_functions", "a work-group function");
      }
      if (!features_.has("__opencl_c_subgroups")) {
        return require("cl_khr_subgroups", "a sub-group function");
      }
    }
    return spirv::read_note(instruction, spirv::needs_note).value_or("");
  }

  std::string require(std::string_view feature, std::string_view use) const {
    return features_.has(feature) ? "" : concat(feature, " (for ", use, ")");
  }

  const FeatureSet& features_;
  std::map<uint32_t, std::string> unmet_;  // Of the capabilities that the module declares.
  spirv::TypeTable types_;
  std::unordered_map<spirv::Id, spirv::Id> types_of_;
};

// Why each kernel cannot run, in words that follow its name.
using Refusals = std::map<std::string, std::string>;

Refusals refusals_for_features(const Module& module, const FeatureSet& features) {
  const std::vector<spirv::Instruction> instructions = spirv::instructions_of(module.spirv);
  FeatureCheck check(features);
  bool doubt = false;
  for (const spirv::Instruction instruction : instructions)
    doubt |= check.raises_doubt(instruction);
  if (!doubt) return {};

  const auto needs =
      spirv::unmet_needs(module.spirv, [&](spirv::Instruction instruction, const auto& anatomy) {
        return check.need_of(instruction, anatomy);
      });
  Refusals refusals;
  for (const spirv::Instruction instruction : instructions) {
    if (instruction.opcode() != SpvOpEntryPoint || !needs.contains(instruction[2])) continue;
    refusals[instruction.text(3)] =
        concat("needs ", needs.at(instruction[2]).what, ", which the device lacks");
  }
  return refusals;
}

// Where a kernel and its `local` variables are declared.
struct KernelSource {
  Position position;
  std::vector<Symbol> variables;
};

// The linker keeps, of an executable's symbols, the kernels and the `local` variables they declare.
KernelSource source_of(const Module& module, std::string_view kernel) {
  for (const Unit& unit : decode_units(module.symbol_table)) {
    for (const Symbol& symbol : unit.symbols) {
      if (symbol.kind != SymbolKind::kernel || symbol.name != kernel) continue;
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
  const KernelSource source = source_of(module, kernel.name);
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
  log.error(source_of(module, kernel.name).position,
            concat("kernel '", kernel.name, "' has ", size,
                   " bytes of arguments, but the device takes at most ", limit));
}

void check_sub_group_size(const KernelInfo& kernel, uint32_t sizes, Refusals& refusals) {
  const uint32_t required = kernel.required_sub_group_size;
  if (required == 0 || (std::has_single_bit(required) && (sizes & required) != 0)) return;
  std::string offered;
  for (; sizes != 0; sizes &= sizes - 1) {
    offered += concat(offered.empty() ? "only " : ", ", 1U << std::countr_zero(sizes));
  }
  refusals.emplace(kernel.name,
                   concat("requires sub-groups of ", required, " work-items, but the device has ",
                          offered.empty() ? "none" : offered));
}

void report(const Module& module, const Refusals& refusals, bool as_errors, Log& log) {
  for (const auto& [name, reason] : refusals) {
    (log.*(as_errors ? &Log::error : &Log::warning))(source_of(module, name).position,
                                                     concat("kernel '", name, "' ", reason));
  }
}

}  // namespace

ModulePointer for_device(Module module, const FeatureSet& features, Log& log) {
  if (module.options.correctly_rounded_divide_sqrt && !features.correctly_rounded_divide_sqrt) {
    log.error({.file = decode_units(module.symbol_table).front().name},
              "the device lacks CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT, which the program needs for "
              "-cl-fp32-correctly-rounded-divide-sqrt");
  }
  Refusals refusals;
  if (module.kind == ModuleKind::executable) refusals = refusals_for_features(module, features);
  try {
    reflect(module);
  } catch (const BadInput&) {
    // The lack of a feature explains a kernel argument that cannot be described.
    report(module, refusals, true, log);
    throw;
  }
  for (KernelInfo& kernel : module.kernels) {
    check_local_memory(module, kernel, features.local_memory_size, log);
    check_arguments(module, kernel, features.max_parameter_size, log);
    check_sub_group_size(kernel, features.sub_group_sizes, refusals);
    if (refusals.contains(kernel.name)) kernel.refusal = "it " + refusals[kernel.name];
  }
  // What a block needs, so does each kernel that enqueues it.
  for (const KernelInfo& block : module.blocks) refusals.erase(block.name);
  const auto is_refused = [&](const KernelInfo& kernel) { return refusals.contains(kernel.name); };
  report(module, refusals,
         std::ranges::all_of(module.kernels, is_refused) ||
             std::ranges::any_of(module.initialisers, is_refused),
         log);
  return std::make_shared<const Module>(std::move(module));
}

}  // namespace trefoil::compiler
