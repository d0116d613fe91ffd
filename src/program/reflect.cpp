#include "program/reflect.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "program/archive.h"
#include "program/binary_fields.h"
#include "program/enqueued_blocks.h"
#include "program/symbols.h"
#include "spirv/types.h"
#include "util/concat.h"

namespace trefoil::compiler {
namespace {

class Reflection {
 public:
  explicit Reflection(const std::vector<spirv::Instruction>& instructions) {
    for (const spirv::Instruction instruction : instructions) add(instruction);
  }

  std::vector<KernelInfo> blocks() {
    std::vector<KernelInfo> blocks(enqueued_.count());
    for (const spirv::Instruction entry_point : entry_points_) {
      if (const auto number = enqueued_.number_of(entry_point[2]))
        blocks[*number] = kernel(entry_point);
    }
    return blocks;
  }

  std::vector<KernelInfo> kernels() {
    std::vector<KernelInfo> kernels;
    kernels.reserve(entry_points_.size());
    for (const spirv::Instruction entry_point : entry_points_) {
      if (!enqueued_.number_of(entry_point[2])) kernels.push_back(kernel(entry_point));
    }
    return kernels;
  }

  bool is_initialiser(const KernelInfo& kernel) const {
    return initialisers_.contains(kernel.name);
  }
  uint64_t global_variable_size() const { return global_variable_size_; }

 private:
  void add(spirv::Instruction instruction) {
    types_.add(instruction);
    enqueued_.add(instruction);
    switch (instruction.opcode()) {
      case SpvOpEntryPoint: entry_points_.push_back(instruction); break;
      case SpvOpExecutionMode:
      case SpvOpExecutionModeId: modes_[instruction[1]].push_back(instruction); break;
      case SpvOpDecorate:
        if (instruction[2] == SpvDecorationAlignment) alignments_[instruction[1]] = instruction[3];
        if (instruction[2] == SpvDecorationBuiltIn) built_ins_.insert(instruction[1]);
        break;
      case SpvOpVariable: add_variable(instruction[2], types_[instruction[1]]); break;
      case SpvOpFunction: function_ = instruction[2]; break;
      case SpvOpFunctionParameter: parameters_[function_].push_back(instruction); break;
      default: break;
    }
  }

  void add_variable(uint32_t id, const spirv::Type& pointer) {
    const spirv::Type& type = types_[pointer.element];
    if (pointer.storage == SpvStorageClassWorkgroup) {
      local_variables_[id] = pointer.element;
    } else if (pointer.storage == SpvStorageClassCrossWorkgroup && !built_ins_.contains(id)) {
      global_variable_size_ =
          spirv::size_with(global_variable_size_, type.size, alignment(id, type));
    }
  }

  uint64_t alignment(uint32_t id, const spirv::Type& type) {
    return std::max<uint64_t>(alignments_[id], type.alignment);
  }

  KernelInfo kernel(spirv::Instruction entry_point) {
    KernelInfo kernel{.name = entry_point.text(3)};
    for (const spirv::Instruction parameter : parameters_[entry_point[2]]) {
      kernel.arguments.push_back(argument(kernel, parameter[2], types_[parameter[1]]));
    }
    for (const spirv::Instruction mode : modes_[entry_point[2]]) apply_mode(kernel, mode);
    enqueued_.describe(entry_point[2], kernel);
    if (kernel.enqueues && is_initialiser(kernel)) {
      throw BadInput("the constructor of a program-scope variable cannot enqueue");
    }
    // The linker lists in the interface every variable that the kernel can reach.
    for (const uint32_t id : entry_point.from(entry_point.after_text(3))) {
      const auto found = local_variables_.find(id);
      if (found == local_variables_.end()) continue;
      const spirv::Type& type = types_[found->second];
      kernel.local_memory_size =
          spirv::size_with(kernel.local_memory_size, type.size, alignment(id, type));
    }
    return kernel;
  }

  ArgumentInfo argument(const KernelInfo& kernel, uint32_t id, const spirv::Type& type) {
    ArgumentInfo argument{.size = type.size, .alignment = type.alignment};
    switch (type.opcode) {
      case SpvOpTypeInt:
      case SpvOpTypeFloat:
      case SpvOpTypeVector:
      case SpvOpTypeStruct: return argument;
      case SpvOpTypeSampler: argument.kind = ArgumentKind::sampler; return argument;
      case SpvOpTypeQueue: argument.kind = ArgumentKind::queue; return argument;
      case SpvOpTypePipe:
        argument.kind = ArgumentKind::pipe;
        argument.access = type.access;
        return argument;
      case SpvOpTypeImage:
        argument.kind = ArgumentKind::image;
        argument.access = type.access;
        argument.image_shape = type.image_shape;
        argument.is_depth_image = type.is_depth_image;
        return argument;
      case SpvOpTypePointer:
        argument.alignment = alignment(id, types_[type.element]);
        switch (type.storage) {
          case SpvStorageClassFunction: argument.size = types_[type.element].size; return argument;
          case SpvStorageClassCrossWorkgroup:
            argument.kind = ArgumentKind::global_pointer;
            return argument;
          case SpvStorageClassUniformConstant:
            argument.kind = ArgumentKind::constant_pointer;
            return argument;
          case SpvStorageClassWorkgroup:
            argument.kind = ArgumentKind::local_pointer;
            return argument;
          default: break;
        }
        break;
      default: break;
    }
    throw BadInput(concat("kernel '", kernel.name, "' cannot take argument ",
                          kernel.arguments.size(), " of type '", type.spelling, "'"));
  }

  void apply_mode(KernelInfo& kernel, spirv::Instruction mode) {
    const auto operand = [&](size_t index) -> uint64_t {
      if (mode.opcode() == SpvOpExecutionMode) return mode[3 + index];
      return types_.constant(mode[3 + index]).value_or(0);
    };
    switch (mode[2]) {
      case SpvExecutionModeLocalSize:
      case SpvExecutionModeLocalSizeId:
        kernel.required_group_size = {operand(0), operand(1), operand(2)};
        break;
      case SpvExecutionModeInitializer:
        if (kernel.arguments.empty()) initialisers_.insert(kernel.name);
        break;
      case SpvExecutionModeSubgroupSize: kernel.required_sub_group_size = operand(0); break;
      case SpvExecutionModeSubgroupsPerWorkgroup:
      case SpvExecutionModeSubgroupsPerWorkgroupId:
        kernel.required_sub_group_count = operand(0);
        break;
      default: break;
    }
  }

  spirv::TypeTable types_;
  EnqueuedBlocks enqueued_;
  std::vector<spirv::Instruction> entry_points_;
  std::unordered_map<uint32_t, std::vector<spirv::Instruction>> modes_;       // By function.
  std::unordered_map<uint32_t, std::vector<spirv::Instruction>> parameters_;  // By function.
  std::unordered_map<uint32_t, uint32_t> alignments_;
  std::unordered_map<uint32_t, uint32_t> local_variables_;  // The type of each.
  std::unordered_set<std::string> initialisers_;
  std::unordered_set<uint32_t> built_ins_;
  uint64_t global_variable_size_ = 0;
  uint32_t function_ = 0;
};

// Adds what SPIR-V does not keep.
void add_declarations(std::vector<KernelInfo>& kernels, const std::vector<Unit>& units) {
  std::unordered_map<std::string_view, KernelInfo*> by_name;
  for (KernelInfo& kernel : kernels) by_name[kernel.name] = &kernel;
  for (const Unit& unit : units) {
    for (const Symbol& symbol : unit.symbols) {
      if (symbol.kind != SymbolKind::kernel) continue;
      KernelInfo* kernel = by_name[symbol.name];
      if (!kernel || kernel->arguments.size() != symbol.arguments.size()) {
        throw BadInput(concat("the symbol table and the SPIR-V disagree on '", symbol.name, "'"));
      }
      kernel->attributes = symbol.attributes;
      kernel->has_argument_info = unit.has_argument_info;
      kernel->uniform_work_groups = unit.uniform_work_groups;
      for (size_t index = 0; index < symbol.arguments.size(); ++index) {
        kernel->arguments[index].declaration = symbol.arguments[index];
      }
    }
  }
}

}  // namespace

void reflect(Module& module) {
  if (module.kind < ModuleKind::object || module.kind > ModuleKind::executable) {
    throw BadInput("the program binary is of an unknown kind");
  }
  const auto instructions = spirv::instructions_of(module.spirv);
  const auto units = decode_units(module.symbol_table);
  if (module.kind == ModuleKind::executable) {
    Reflection reflection(instructions);
    std::vector<KernelInfo> kernels = reflection.kernels();
    add_declarations(kernels, units);
    module.kernels.clear();
    module.initialisers.clear();
    for (KernelInfo& kernel : kernels) {
      (reflection.is_initialiser(kernel) ? module.initialisers : module.kernels)
          .push_back(std::move(kernel));
    }
    module.blocks = reflection.blocks();
    const bool uniform = std::ranges::all_of(module.kernels, &KernelInfo::uniform_work_groups);
    for (KernelInfo& block : module.blocks) block.uniform_work_groups = uniform;
    module.global_variable_size = reflection.global_variable_size();
    module.digest = digest_of({bytes_of(module.spirv), encode(module.options)});
  }
}

}  // namespace trefoil::compiler
