#include "frontend/link/linker.h"

#include <algorithm>
#include <iterator>
#include <unordered_set>
#include <utility>

#include "spirv/types.h"
#include "util/digest.h"

namespace trefoil::compiler {
namespace {

// Appends modules with their ids renumbered, and with equal types and constants made one.
class Merge {
 public:
  void add(spirv::EditableModule& input) {
    ids_.assign(input.bound, 0);
    merged_away_.clear();
    decorations_.clear();
    for (const spirv::EditableInstruction& decoration : input.decorations) {
      if (!decoration.is_decoration(SpvDecorationLinkageAttributes)) {
        decorations_[decoration[1]] += bytes_of(decoration.view().from(2));
      }
    }
    output_.version = std::max(output_.version, input.version);
    for (const auto section :
         {&spirv::EditableModule::capabilities, &spirv::EditableModule::extensions,
          &spirv::EditableModule::instruction_sets, &spirv::EditableModule::memory_model,
          &spirv::EditableModule::strings, &spirv::EditableModule::globals}) {
      for (spirv::EditableInstruction& instruction : input.*section)
        add_once(instruction, output_.*section);
    }
    for (const auto section :
         {&spirv::EditableModule::entry_points, &spirv::EditableModule::execution_modes,
          &spirv::EditableModule::names, &spirv::EditableModule::decorations}) {
      for (spirv::EditableInstruction& instruction : input.*section) {
        if (instruction.opcode() != SpvOpEntryPoint && merged_away_.contains(instruction[1]))
          continue;
        renumber(instruction);
        (output_.*section).push_back(std::move(instruction));
      }
    }
    for (spirv::Section& function : input.functions) {
      for (spirv::EditableInstruction& instruction : function) renumber(instruction);
      output_.functions.push_back(std::move(function));
    }
  }

  spirv::EditableModule take() { return std::move(output_); }

 private:
  void renumber(uint32_t& id) {
    if (ids_[id] == 0) ids_[id] = output_.bound++;
    id = ids_[id];
  }

  void renumber(spirv::EditableInstruction& instruction) {
    for (const uint32_t index : instruction.uses) renumber(instruction.words[index]);
    if (instruction.result_index != 0) renumber(instruction.words[instruction.result_index]);
  }

  void add_once(spirv::EditableInstruction& instruction, spirv::Section& section) {
    const uint32_t result = instruction.result();
    // A pointer that was declared forward already has its new id.
    const bool is_distinct = ids_[result] != 0 || (instruction.opcode() == SpvOpVariable &&
                                                   instruction[3] != SpvStorageClassInput);
    for (const uint32_t index : instruction.uses) renumber(instruction.words[index]);
    if (result != 0) instruction.words[instruction.result_index] = 0;
    const std::string key = std::string(bytes_of(instruction.words)) + decorations_[result];
    if (const auto twin = known_.find(key); !is_distinct && twin != known_.end()) {
      ids_[result] = twin->second;
      merged_away_.insert(result);
      return;
    }
    if (result != 0) renumber(instruction.words[instruction.result_index] = result);
    known_.emplace(key, instruction.result());
    section.push_back(std::move(instruction));
  }

  spirv::EditableModule output_;
  std::unordered_map<std::string, uint32_t> known_;
  // These are by the ids of the current input.
  std::vector<uint32_t> ids_;
  std::unordered_set<uint32_t> merged_away_;
  std::unordered_map<uint32_t, std::string> decorations_;
};

// Points the uses of declarations at their definitions. Where the two differ in a pointer's type, a
// cast is put between them.
class Binding {
 public:
  explicit Binding(spirv::EditableModule& module) : module_(module) {
    for (const spirv::EditableInstruction& global : module.globals) {
      types_.add(global.view());
      if (global.opcode() == SpvOpVariable) type_of_[global.result()] = global[1];
    }
    for (const spirv::Section& function : module.functions) {
      type_of_[function.front().result()] = function.front()[4];
    }
    const auto linkages = module.linkages();
    // Ids grow with the inputs, so of several link-once definitions the first is kept.
    std::unordered_map<std::string_view, std::pair<uint32_t, uint32_t>> definitions;
    for (const auto& [id, linkage] : linkages) {
      if (linkage.type == SpvLinkageTypeImport) continue;
      const std::pair rank(linkage.type, id);
      auto& best = definitions.try_emplace(linkage.name, rank).first->second;
      best = std::min(best, rank);
    }
    for (const auto& [id, linkage] : linkages) {
      const auto found = definitions.find(linkage.name);
      if (found != definitions.end() && found->second.second != id) {
        definition_of_[id] = found->second.second;
      }
    }
  }

  void apply() {
    const auto is_replaced = [&](const spirv::EditableInstruction& instruction) {
      return definition_of_.contains(instruction.result());
    };
    std::erase_if(module_.functions, [&](auto& function) { return is_replaced(function.front()); });
    std::erase_if(module_.globals, is_replaced);
    spirv::Section casts;
    for (spirv::EditableInstruction& global : module_.globals) bind_variables(global, casts, true);
    std::ranges::move(casts, std::back_inserter(module_.globals));
    for (spirv::Section& function : module_.functions) bind(function);
  }

 private:
  static spirv::EditableInstruction cast(uint32_t type, uint32_t result, uint32_t value) {
    return spirv::EditableInstruction::make_value(SpvOpBitcast, type, result).append_id(value);
  }

  void bind_variables(spirv::EditableInstruction& instruction, spirv::Section& casts,
                      bool as_constant) {
    for (const uint32_t index : instruction.uses) {
      uint32_t& id = instruction.words[index];
      const auto found = definition_of_.find(id);
      if (found == definition_of_.end()) continue;
      const uint32_t type = type_of_[id];
      id = found->second;
      if (type == type_of_[id]) continue;
      spirv::EditableInstruction& cast = casts.emplace_back(spirv::EditableInstruction::make_value(
          as_constant ? SpvOpSpecConstantOp : SpvOpBitcast, type, module_.bound++));
      if (as_constant) cast.words.push_back(SpvOpBitcast);
      id = cast.append_id(id).result();
    }
  }

  void bind_call(spirv::EditableInstruction call, spirv::Section& body) {
    const std::vector<uint32_t>& declared = types_[type_of_[call[3]]].signature;
    call.words[3] = definition_of_[call[3]];
    const std::vector<uint32_t>& defined = types_[type_of_[call[3]]].signature;
    for (size_t index = 1; index < declared.size(); ++index) {
      if (declared[index] == defined.at(index)) continue;
      body.push_back(cast(defined[index], module_.bound++, call[3 + index]));
      call.words[3 + index] = body.back().result();
    }
    body.push_back(std::move(call));
    if (declared.at(0) == defined.at(0)) return;
    const uint32_t result = std::exchange(body.back().words[2], module_.bound);
    body.back().words[1] = defined[0];
    body.push_back(cast(declared[0], result, module_.bound++));
  }

  void bind(spirv::Section& function) {
    spirv::Section body;
    spirv::Section casts;
    for (spirv::EditableInstruction& instruction : function) {
      if (instruction.opcode() == SpvOpFunctionCall && definition_of_.contains(instruction[3])) {
        bind_call(std::move(instruction), body);
      } else {
        body.push_back(std::move(instruction));
      }
    }
    for (spirv::EditableInstruction& instruction : body) bind_variables(instruction, casts, false);
    body.insert(spirv::start_of_code(body), casts.begin(), casts.end());
    function = std::move(body);
  }

  spirv::EditableModule& module_;
  spirv::TypeTable types_;
  std::unordered_map<uint32_t, uint32_t> type_of_;
  std::unordered_map<uint32_t, uint32_t> definition_of_;
};

// An initialiser may now name a variable of a later input, which must come before it.
class GlobalOrder {
 public:
  explicit GlobalOrder(spirv::Section& globals) : unsorted_(std::move(globals)), sorted_(globals) {
    sorted_.clear();
    for (spirv::EditableInstruction& global : unsorted_) pending_[global.result()] = &global;
    pending_.erase(0);
  }

  void sort() {
    // Types keep their order, which forward pointers depend on.
    for (spirv::EditableInstruction& global : unsorted_) {
      if (global.result_index == 2 && has_pending_operand(global)) continue;
      pending_.erase(global.result());
      sorted_.push_back(global);
    }
    for (const spirv::EditableInstruction& global : unsorted_) place(global.result());
  }

 private:
  bool has_pending_operand(const spirv::EditableInstruction& global) const {
    return std::ranges::any_of(global.uses,
                               [&](uint32_t index) { return pending_.contains(global[index]); });
  }

  void place(uint32_t id) {
    const auto entry = pending_.extract(id);
    if (!entry) return;
    const spirv::EditableInstruction& global = *entry.mapped();
    for (const uint32_t index : global.uses) place(global[index]);
    sorted_.push_back(global);
  }

  spirv::Section unsorted_;
  spirv::Section& sorted_;
  std::unordered_map<uint32_t, const spirv::EditableInstruction*> pending_;
};

bool is_declaration(const spirv::Section& function) {
  return std::ranges::find(function, SpvOpLabel, &spirv::EditableInstruction::opcode) ==
         function.end();
}

}  // namespace

void order_globals(spirv::EditableModule& module) { GlobalOrder(module.globals).sort(); }

spirv::EditableModule link_modules(std::vector<spirv::EditableModule> inputs) {
  Merge merge;
  for (spirv::EditableModule& input : inputs) merge.add(input);
  spirv::EditableModule module = merge.take();
  Binding(module).apply();
  order_globals(module);
  std::stable_partition(module.functions.begin(), module.functions.end(), is_declaration);
  return module;
}

}  // namespace trefoil::compiler
