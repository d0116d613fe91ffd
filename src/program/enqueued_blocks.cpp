#include "program/enqueued_blocks.h"

#include <cstdlib>
#include <set>

#include "spirv/blocks.h"
#include "spirv/notes.h"
#include "util/bad_input.h"

namespace trefoil::compiler {

void EnqueuedBlocks::add(spirv::Instruction instruction) {
  const SpvOp opcode = instruction.opcode();
  may_enqueue_ |= opcode == SpvOpCapability && (instruction[1] == SpvCapabilityDeviceEnqueue ||
                                                instruction[1] == SpvCapabilitySubgroupDispatch);
  if (!may_enqueue_) return;
  const auto read_number = [&](std::string_view note, Numbers& numbers) {
    const auto text = spirv::read_note(instruction, note);
    if (text) numbers[instruction[1]] = std::strtoul(text->c_str(), nullptr, 10);
  };
  read_number(spirv::invoke_note, invokes_);
  read_number(spirv::block_note, kernels_);
  if (opcode == SpvOpFunction) current_ = &functions_[instruction[2]];
  if (!current_) return;
  if (opcode == SpvOpFunctionCall) current_->callees.push_back(instruction[3]);
  if (const size_t word = spirv::invoke_word(opcode)) current_->blocks.push_back(instruction[word]);
  current_->enqueues |= spirv::needs_enqueue_state(opcode);
}

std::optional<uint32_t> EnqueuedBlocks::find(const Numbers& numbers, spirv::Id function) const {
  const auto found = numbers.find(function);
  if (found == numbers.end()) return std::nullopt;
  if (found->second >= count()) throw BadInput("a block has a number beyond the program's last");
  return found->second;
}

std::optional<uint32_t> EnqueuedBlocks::number_of(spirv::Id function) const {
  return find(kernels_, function);
}

void EnqueuedBlocks::describe(spirv::Id function, KernelInfo& kernel) const {
  std::set<spirv::Id> seen;
  std::set<uint32_t> numbers;
  for (std::vector pending{function}; !pending.empty();) {
    const auto next = functions_.find(pending.back());
    pending.pop_back();
    if (next == functions_.end() || !seen.insert(next->first).second) continue;
    const auto& [callees, blocks, enqueues] = next->second;
    kernel.enqueues |= enqueues;
    pending.insert(pending.end(), callees.begin(), callees.end());
    for (const spirv::Id block : blocks) {
      // One with no number fails only the kernel that is lowered with it.
      if (const auto number = find(invokes_, block)) numbers.insert(*number);
      pending.push_back(block);
    }
  }
  kernel.blocks.assign(numbers.begin(), numbers.end());
}

}  // namespace trefoil::compiler
