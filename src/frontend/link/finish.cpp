#include "frontend/link/finish.h"

#include <algorithm>
#include <iterator>
#include <unordered_set>
#include <utility>

#include "frontend/link/constant_addresses.h"
#include "spirv/blocks.h"
#include "util/debug_notes.h"

namespace trefoil::compiler {
namespace {

// From this version on, an entry point lists all the variables that it uses.
constexpr uint32_t version_1_4 = 0x10400;

// Which module-level ids each function, variable, constant and type names.
class UseGraph {
 public:
  explicit UseGraph(const spirv::EditableModule& module) {
    for (const spirv::EditableInstruction& global : module.globals) edges_[global.result()];
    for (const spirv::Section& function : module.functions) edges_[function.front().result()];
    for (const spirv::EditableInstruction& global : module.globals) add(global.result(), global);
    for (const spirv::Section& function : module.functions) {
      for (const spirv::EditableInstruction& instruction : function)
        add(function.front().result(), instruction);
    }
    for (const spirv::EditableInstruction& mode : module.execution_modes) add(mode[1], mode);
    for (const spirv::EditableInstruction& decoration : module.decorations) {
      if (decoration.opcode() == SpvOpDecorateId) id_operands_.push_back(decoration[3]);
    }
  }

  std::unordered_set<uint32_t> reachable(std::vector<uint32_t> work) const {
    work.insert(work.end(), id_operands_.begin(), id_operands_.end());
    std::unordered_set<uint32_t> seen;
    while (!work.empty()) {
      const uint32_t id = work.back();
      work.pop_back();
      const auto found = edges_.find(id);
      if (found == edges_.end() || !seen.insert(id).second) continue;
      work.insert(work.end(), found->second.begin(), found->second.end());
    }
    return seen;
  }

 private:
  void add(uint32_t user, const spirv::EditableInstruction& instruction) {
    auto& targets = edges_[user];
    for (const uint32_t index : instruction.uses) {
      // A block has an entry point of its own, and its local variables are not its parent's.
      if (index == spirv::invoke_word(instruction.opcode())) continue;
      if (edges_.contains(instruction[index])) targets.insert(instruction[index]);
    }
  }

  std::unordered_map<uint32_t, std::unordered_set<uint32_t>> edges_;
  std::vector<uint32_t> id_operands_;
};

bool is_line(const spirv::EditableInstruction& instruction) {
  return instruction.opcode() == SpvOpLine || instruction.opcode() == SpvOpNoLine;
}

// Leaves lines only in a block's code, after its phis and variables, where nothing needs to step
// over them.
void tidy_lines(spirv::Section& function) {
  spirv::Section waiting;
  for (spirv::EditableInstruction& instruction : std::exchange(function, {})) {
    switch (instruction.opcode()) {
      case SpvOpLine:
      case SpvOpNoLine: waiting.push_back(std::move(instruction)); continue;
      case SpvOpPhi:
      case SpvOpVariable:
      case SpvOpFunctionParameter: break;
      default: std::ranges::move(waiting, std::back_inserter(function)); [[fallthrough]];
      case SpvOpLabel:
      case SpvOpFunctionEnd: waiting.clear();
    }
    function.push_back(std::move(instruction));
  }
}

void remove_unused_strings(spirv::EditableModule& module) {
  if (module.strings.empty()) return;
  std::unordered_set<uint32_t> files;
  for (const spirv::Section& function : module.functions) {
    for (const spirv::EditableInstruction& line : function) {
      if (line.opcode() == SpvOpLine) files.insert(line[1]);
    }
  }
  std::erase_if(module.strings, [&](const spirv::EditableInstruction& string) {
    return !files.contains(string.result()) &&
           !string.view().text(2).starts_with(ListingNote::prefix);
  });
}

// Local memory has no initial value, but compilers write an undefined one, which Mesa refuses.
void remove_local_initialisers(spirv::EditableModule& module) {
  for (spirv::EditableInstruction& global : module.globals) {
    if (global.opcode() != SpvOpVariable || global[3] != SpvStorageClassWorkgroup) continue;
    global.words.resize(4);
    global.uses.resize(1);
  }
}

void remove_unreachable(spirv::EditableModule& module, const UseGraph& graph) {
  const auto linkages = module.linkages();
  std::vector<uint32_t> roots;
  std::unordered_set<uint32_t> variables;
  for (const spirv::EditableInstruction& entry_point : module.entry_points)
    roots.push_back(entry_point[2]);
  // An unused program-scope variable still counts in the size that the program reports.
  for (const spirv::EditableInstruction& global : module.globals) {
    if (global.opcode() != SpvOpVariable || global[3] != SpvStorageClassCrossWorkgroup) continue;
    const auto linkage = linkages.find(global.result());
    if (linkage == linkages.end() || linkage->second.type != SpvLinkageTypeImport) {
      roots.push_back(global.result());
      variables.insert(global.result());
    }
  }
  const auto used = graph.reachable(std::move(roots));
  std::erase_if(module.functions,
                [&](auto& function) { return !used.contains(function.front().result()); });
  std::erase_if(module.globals, [&](const spirv::EditableInstruction& global) {
    return !used.contains(global.result_index != 0 ? global.result() : global[1]);
  });
  // The host knows a program-scope variable by its exported name.
  std::erase_if(module.decorations, [&](const spirv::EditableInstruction& decoration) {
    return decoration.is_decoration(SpvDecorationLinkageAttributes) &&
           linkages.contains(decoration[1]) && !variables.contains(decoration[1]);
  });
}

void list_interfaces(spirv::EditableModule& module, const UseGraph& graph) {
  std::unordered_set<uint32_t> variables;
  for (const spirv::EditableInstruction& global : module.globals) {
    if (global.opcode() != SpvOpVariable) continue;
    if (module.version >= version_1_4 || global[3] == SpvStorageClassInput) {
      variables.insert(global.result());
    }
  }
  for (spirv::EditableInstruction& entry_point : module.entry_points) {
    entry_point.words.resize(entry_point.view().after_text(3));
    entry_point.uses.resize(1);
    std::vector<uint32_t> interface;
    for (const uint32_t id : graph.reachable({entry_point[2]})) {
      if (variables.contains(id)) interface.push_back(id);
    }
    std::ranges::sort(interface);
    for (const uint32_t id : interface) entry_point.append_id(id);
  }
}

void remove_stray_annotations(spirv::EditableModule& module) {
  std::vector<bool> defined(module.bound);
  module.for_each_list([&](const spirv::Section& list) {
    for (const spirv::EditableInstruction& instruction : list) defined[instruction.result()] = true;
  });
  const auto is_stray = [&](const spirv::EditableInstruction& annotation) {
    return !defined[annotation[1]];
  };
  std::erase_if(module.names, is_stray);
  std::erase_if(module.decorations, is_stray);
}

}  // namespace

void finish(spirv::EditableModule& module, ModuleKind kind) {
  std::erase_if(module.globals, is_line);
  for (spirv::Section& function : module.functions) {
    if (std::ranges::any_of(function, is_line)) tidy_lines(function);
  }
  remove_local_initialisers(module);
  if (kind == ModuleKind::executable) compute_constant_addresses(module);
  const UseGraph graph(module);
  if (kind == ModuleKind::executable) {
    module.version = std::max(module.version, version_1_4);
    remove_unreachable(module, graph);
  }
  // Without it, a module must have an entry point.
  module.require_capability(SpvCapabilityLinkage);
  list_interfaces(module, graph);
  remove_unused_strings(module);
  remove_stray_annotations(module);
}

void list_interfaces(spirv::EditableModule& module) { list_interfaces(module, UseGraph(module)); }

void forbid_contraction(spirv::EditableModule& module) {
  std::erase_if(module.execution_modes, [](const spirv::EditableInstruction& mode) {
    return mode[2] == SpvExecutionModeContractionOff;
  });
  for (const spirv::EditableInstruction& entry_point : module.entry_points) {
    spirv::EditableInstruction& mode =
        module.execution_modes.emplace_back(spirv::EditableInstruction::make(SpvOpExecutionMode));
    mode.append_id(entry_point[2]).words.push_back(SpvExecutionModeContractionOff);
  }
}

}  // namespace trefoil::compiler
