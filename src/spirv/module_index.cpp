#include "spirv/module_index.h"

#include <algorithm>

namespace trefoil::spirv {
namespace {

std::optional<Id> find(const std::map<std::string, Id, std::less<>>& ids, std::string_view name) {
  const auto found = ids.find(name);
  return found == ids.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace

Words parts_of(Instruction global) {
  switch (global.opcode()) {
    case SpvOpConstantComposite:
    case SpvOpSpecConstantComposite: return global.from(3);
    case SpvOpVariable: return global.from(4);
    case SpvOpSpecConstantOp:
      // These end in literals.
      if (global[3] == SpvOpCompositeExtract) return global.from(4).first(1);
      if (global[3] == SpvOpCompositeInsert || global[3] == SpvOpVectorShuffle) {
        return global.from(4).first(2);
      }
      return global.from(4);
    default: return {};
  }
}

uint32_t storage_class_of(Instruction global_variable) {
  if (global_variable[3] == SpvStorageClassFunction) return SpvStorageClassUniformConstant;
  return global_variable[3];
}

ModuleIndex::ModuleIndex(Words words)
    : words_(words), positions_(words[3]), first_function_(words.size()) {
  for (const Instruction instruction : instructions_of(words)) {
    const size_t position = instruction.from(0).data() - words.data();
    if (const Id id = instruction.result()) positions_[id] = position;
    if (position < first_function_) {
      if (instruction.opcode() == SpvOpFunction) {
        first_function_ = position;
      } else {
        index_declaration(instruction);
      }
    }
  }
}

void ModuleIndex::index_declaration(Instruction instruction) {
  switch (instruction.opcode()) {
    case SpvOpExtInstImport:
      if (instruction.text(2) != "OpenCL.std") break;
      opencl_set_ = instruction[1];
      [[fallthrough]];
    case SpvOpExtension:
    case SpvOpMemoryModel: preamble_.push_back(instruction); break;
    case SpvOpEntryPoint: entry_points_.emplace(instruction.text(3), instruction[2]); break;
    case SpvOpExecutionMode: execution_modes_.push_back(instruction); break;
    case SpvOpDecorate:
      decorations_[instruction[1]].push_back(instruction);
      if (instruction[2] == SpvDecorationLinkageAttributes &&
          instruction.from(0).back() == SpvLinkageTypeExport) {
        exports_.emplace(instruction.text(3), instruction[1]);
      }
      break;
    case SpvOpGroupDecorate: {
      const std::vector<Instruction> group = decorations_[instruction[1]];
      for (const Id target : instruction.from(2)) {
        decorations_[target].insert(decorations_[target].end(), group.begin(), group.end());
      }
      break;
    }
    case SpvOpName: names_.push_back(instruction); break;
    case SpvOpString: strings_.push_back(instruction); break;
    case SpvOpDecorationGroup:
    case SpvOpExtInst: break;
    case SpvOpTypeForwardPointer: globals_.push_back(instruction); break;
    case SpvOpConstantCompositeContinuedINTEL:
    case SpvOpSpecConstantCompositeContinuedINTEL:
      if (globals_.empty()) break;
      continuations_[globals_.back().result()].push_back(instruction);
      continued_.insert(globals_.back().result());
      break;
    default:
      if (instruction.result() != 0) index_global(instruction);
  }
}

void ModuleIndex::index_global(Instruction global) {
  globals_.push_back(global);
  if (global.opcode() == SpvOpVariable ||
      std::ranges::any_of(parts_of(global), [this](Id part) { return holds_address(part); })) {
    addresses_.insert(global.result());
  }
  if (std::ranges::any_of(parts_of(global), [this](Id part) { return is_continued(part); })) {
    continued_.insert(global.result());
  }
}

std::span<const Instruction> ModuleIndex::continuations(Id id) const {
  const auto found = continuations_.find(id);
  if (found == continuations_.end()) return {};
  return found->second;
}

std::optional<Id> ModuleIndex::entry_point(std::string_view name) const {
  return find(entry_points_, name);
}

std::optional<Id> ModuleIndex::exported(std::string_view name) const {
  return find(exports_, name);
}

bool ModuleIndex::is_global(Id id) const {
  return id < bound() && positions_[id] != 0 && positions_[id] < first_function_;
}

std::optional<uint64_t> ModuleIndex::integer_constant(Id id) const {
  const Instruction constant = definition(id);
  switch (constant.opcode()) {
    case SpvOpConstant:
    case SpvOpSpecConstant:
      return constant[3] | (constant.size() > 4 ? uint64_t{constant[4]} << 32 : 0);
    case SpvOpConstantNull: return 0;
    default: return std::nullopt;
  }
}

std::optional<uint32_t> ModuleIndex::opencl_instruction(Instruction instruction) const {
  if (instruction.opcode() != SpvOpExtInst || instruction[3] != opencl_set_) return std::nullopt;
  return instruction[4];
}

std::span<const Instruction> ModuleIndex::decorations(Id id) const {
  const auto found = decorations_.find(id);
  if (found == decorations_.end()) return {};
  return found->second;
}

std::optional<Instruction> ModuleIndex::decoration(Id id, SpvDecoration kind) const {
  for (const Instruction candidate : decorations(id)) {
    if (candidate[2] == kind) return candidate;
  }
  return std::nullopt;
}

}  // namespace trefoil::spirv
