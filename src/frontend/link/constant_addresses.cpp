#include "frontend/link/constant_addresses.h"

#include <algorithm>
#include <unordered_map>

namespace trefoil::compiler {
namespace {

using spirv::EditableInstruction;
using spirv::Id;

// The global variables, and the constants that are made from them.
using Addresses = std::unordered_map<Id, const EditableInstruction*>;

class Prologue {
 public:
  Prologue(const Addresses& addresses, uint32_t& bound) : addresses_(addresses), bound_(bound) {}

  void replace_uses(EditableInstruction& user) {
    for (const uint32_t index : user.uses) user.words[index] = computed(user[index]);
    if (user.opcode() != SpvOpVariable || user.words.size() < 5 || !is_address(user[4])) return;
    code.push_back(EditableInstruction::make(SpvOpStore).append_id(user[2]).append_id(user[4]));
    user.words.pop_back();
    user.uses.pop_back();
  }

  spirv::Section code;

 private:
  // What has been computed has the newest ids.
  bool is_address(Id id) const { return addresses_.contains(id) || id >= first_new_; }

  Id computed(Id id) {
    const auto found = addresses_.find(id);
    if (found == addresses_.end() || found->second->opcode() == SpvOpVariable) return id;
    if (const auto known = values_.find(id); known != values_.end()) return known->second;
    EditableInstruction value = *found->second;
    replace_uses(value);
    if (value.opcode() == SpvOpSpecConstantOp) {
      value.words[0] = value[3];
      value.words.erase(value.words.begin() + 3);
      for (uint32_t& index : value.uses) index -= index > 3 ? 1 : 0;
    } else {
      value.words[0] = SpvOpCompositeConstruct;
    }
    values_[id] = value.words[2] = bound_++;
    return code.emplace_back(std::move(value)).result();
  }

  const Addresses& addresses_;
  uint32_t& bound_;
  const Id first_new_ = bound_;
  std::unordered_map<Id, Id> values_;
};

}  // namespace

void compute_constant_addresses(spirv::EditableModule& module) {
  Addresses addresses;
  for (const EditableInstruction& global : module.globals) {
    const auto is_address = [&](uint32_t index) { return addresses.contains(global[index]); };
    if (global.opcode() == SpvOpVariable ||
        (global.result_index == 2 && std::ranges::any_of(global.uses, is_address))) {
      addresses[global.result()] = &global;
    }
  }
  for (spirv::Section& function : module.functions) {
    Prologue prologue(addresses, module.bound);
    for (EditableInstruction& instruction : function) prologue.replace_uses(instruction);
    function.insert(spirv::start_of_code(function), prologue.code.begin(), prologue.code.end());
  }
}

}  // namespace trefoil::compiler
