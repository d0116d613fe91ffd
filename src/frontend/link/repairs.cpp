#include "frontend/link/repairs.h"

#include <algorithm>
#include <iterator>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "frontend/ir/device_handles.h"
#include "frontend/link/finish.h"

namespace trefoil::compiler {
namespace {

using spirv::EditableInstruction;
using spirv::Id;

// Each is from its label to the next.
using Blocks = std::vector<spirv::Section>;

std::vector<size_t> successors_of(const spirv::Section& block,
                                  const std::unordered_map<Id, size_t>& numbers) {
  std::vector<size_t> successors;
  for (const EditableInstruction& branch : block) {
    if (branch.opcode() < SpvOpBranch || branch.opcode() > SpvOpSwitch) continue;
    for (const uint32_t index : branch.uses) {
      const auto found = numbers.find(branch[index]);
      if (found != numbers.end()) successors.push_back(found->second);
    }
  }
  return successors;
}

// In reverse postorder each block follows those that dominate it. Those that nothing reaches go
// last.
std::vector<size_t> order_of(const Blocks& blocks) {
  std::unordered_map<Id, size_t> numbers;
  for (size_t number = 0; number < blocks.size(); ++number) numbers[blocks[number][0][1]] = number;
  std::vector<size_t> order;
  std::vector<bool> seen(blocks.size());
  seen[0] = true;
  std::vector<std::pair<size_t, std::vector<size_t>>> path{{0, successors_of(blocks[0], numbers)}};
  while (!path.empty()) {
    auto& [number, left] = path.back();
    if (left.empty()) {
      order.push_back(number);
      path.pop_back();
      continue;
    }
    const size_t next = left.back();
    left.pop_back();
    if (seen[next]) continue;
    seen[next] = true;
    path.emplace_back(next, successors_of(blocks[next], numbers));
  }
  std::ranges::reverse(order);
  for (size_t number = 0; number < blocks.size(); ++number) {
    if (!seen[number]) order.push_back(number);
  }
  return order;
}

// LLVM names a predecessor once for each case of its switch that leads here.
void name_predecessors_once(EditableInstruction& phi) {
  if (phi.words.size() % 2 == 0) return;
  EditableInstruction mended = EditableInstruction::make_value(SpvOpPhi, phi[1], phi[2]);
  std::unordered_set<Id> named;
  for (size_t at = 3; at < phi.words.size(); at += 2) {
    if (named.insert(phi[at + 1]).second) mended.append_id(phi[at]).append_id(phi[at + 1]);
  }
  phi = std::move(mended);
}

void repair(spirv::Section& function) {
  if (function.back().opcode() != SpvOpFunctionEnd) return;
  Blocks blocks;
  spirv::Section variables;
  for (EditableInstruction& instruction : std::exchange(function, {})) {
    const SpvOp opcode = instruction.opcode();
    if (opcode == SpvOpFunctionEnd) continue;
    if (opcode == SpvOpLabel) blocks.emplace_back();
    if (opcode == SpvOpPhi) name_predecessors_once(instruction);
    // One with an initialiser must stay where it is set.
    const bool moves = opcode == SpvOpVariable && instruction.words.size() == 4;
    (blocks.empty() ? function
     : moves        ? variables
                    : blocks.back())
        .push_back(std::move(instruction));
  }
  if (!blocks.empty()) {
    blocks[0].insert(blocks[0].begin() + 1, variables.begin(), variables.end());
    for (const size_t number : order_of(blocks)) {
      std::ranges::move(blocks[number], std::back_inserter(function));
    }
  }
  function.push_back(EditableInstruction::make(SpvOpFunctionEnd));
}

// The translator's stand-in for llvm.umul.with.overflow tests whether a * b / a differs from a, and
// not from b. Drivers that turn it back into the intrinsic never run that.
void correct_overflow_check(spirv::EditableModule& module, spirv::Section& function) {
  const auto find = [&](SpvOp opcode) {
    return std::ranges::find(function, opcode, &EditableInstruction::opcode);
  };
  const auto product = find(SpvOpIMul);
  const auto quotient = find(SpvOpUDiv);
  const auto test = find(SpvOpINotEqual);
  if (product == function.end() || quotient == function.end() || test == function.end()) return;
  const Id first = (*product)[3];
  if ((*test)[3] != first || (*test)[4] != quotient->result()) return;
  std::erase_if(module.decorations, [&](const EditableInstruction& decoration) {
    return decoration.is_decoration(SpvDecorationNoUnsignedWrap) &&
           decoration[1] == product->result();
  });
  const Id truth = (*test)[1];
  const Id zero = module.bound++;
  module.globals.push_back(EditableInstruction::make_value(SpvOpConstantNull, (*product)[1], zero));
  const auto differs = [&](Id one, Id other) {
    return EditableInstruction::make_value(SpvOpINotEqual, truth, module.bound++)
        .append_id(one)
        .append_id(other);
  };
  const spirv::Section parts{differs(first, zero), differs((*product)[4], quotient->result())};
  *test = EditableInstruction::make_value(SpvOpLogicalAnd, truth, test->result())
              .append_id(parts[0].result())
              .append_id(parts[1].result());
  function.insert(test, parts.begin(), parts.end());
}

}  // namespace

void repair(spirv::EditableModule& module) {
  auto linkages = module.linkages();
  for (spirv::Section& function : module.functions) {
    // A line for the next function stays at the end.
    spirv::Section lines;
    while (function.back().opcode() == SpvOpLine || function.back().opcode() == SpvOpNoLine) {
      lines.insert(lines.begin(), function.back());
      function.pop_back();
    }
    repair(function);
    if (linkages[function.front().result()].name.starts_with("spirv.llvm_umul_with_overflow_")) {
      correct_overflow_check(module, function);
    }
    function.insert(function.end(), lines.begin(), lines.end());
  }
  merge_handle_types(module);
  list_interfaces(module);
  module.declare_extensions();
}

}  // namespace trefoil::compiler
