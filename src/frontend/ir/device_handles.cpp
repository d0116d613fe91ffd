#include "frontend/ir/device_handles.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

#include "frontend/llvm_version.h"
#include "spirv/blocks.h"

namespace trefoil::compiler {
namespace {

struct Handle {
  const char* name;  // Of the struct that Clang has it point to, where pointers have types.
  const char* disguise;
  SpvOp type;
  SpvCapability capability;
};

constexpr auto handles = std::to_array<Handle>({
    {"opencl.queue_t", "trefoil.queue", SpvOpTypeQueue, SpvCapabilityDeviceEnqueue},
    {"opencl.clk_event_t", "trefoil.event", SpvOpTypeDeviceEvent, SpvCapabilityDeviceEnqueue},
    {"opencl.reserve_id_t", "trefoil.reservation", SpvOpTypeReserveId, SpvCapabilityPipes},
});

// After the result come the global size; that and the local size; or the offset and those two.
void store_range(llvm::CallInst& call, unsigned dimensions) {
  llvm::IRBuilder<> b(&call);
  llvm::Type* type = call.getParamStructRetType(0);
  llvm::Value* range = call.getArgOperand(0);
  b.CreateStore(b.getInt32(dimensions), b.CreateStructGEP(type, range, 0));
  const unsigned first_given = call.arg_size() == 4 ? 1 : 2;
  for (unsigned member = 1; member <= 3; ++member) {
    const unsigned argument = member + 1 - first_given;
    for (unsigned axis = 0; axis < 3; ++axis) {
      llvm::Value* value = b.getInt64(0);
      if (axis < dimensions && argument != 0 && argument < call.arg_size()) {
        value = call.getArgOperand(argument);
      }
      if (value->getType()->isPointerTy()) {
        value = b.CreateLoad(b.getInt64Ty(), b.CreateConstGEP1_64(b.getInt64Ty(), value, axis));
      }
      b.CreateStore(value, b.CreateInBoundsGEP(
                               type, range, {b.getInt32(0), b.getInt32(member), b.getInt32(axis)}));
    }
  }
  call.eraseFromParent();
}

// The translator aborts on a null queue. So it gets an undefined one, and every undefined queue is
// made null afterwards.
void hide_null_queues(llvm::Function& function) {
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    for (llvm::Use& operand : instruction.operands()) {
      const auto* constant = llvm::dyn_cast<llvm::Constant>(operand);
      if (constant && is_queue_type(*constant->getType()) && constant->isNullValue()) {
        operand = llvm::UndefValue::get(constant->getType());
      }
    }
  }
}

void restore_null_queues(spirv::EditableModule& module) {
  std::set<spirv::Id> queues;
  for (spirv::EditableInstruction& global : module.globals) {
    if (global.opcode() == SpvOpTypeQueue) queues.insert(global.result());
    if (global.opcode() == SpvOpUndef && queues.contains(global[1])) {
      global.words[0] = SpvOpConstantNull;
    }
  }
}

}  // namespace

void hide_device_handles(llvm::Module& module) {
  for (llvm::Function& function : module) hide_null_queues(function);
  for (const Handle& handle : handles) {
    llvm::StructType* type = llvm::StructType::getTypeByName(module.getContext(), handle.name);
    if (type) type->setName(handle.disguise);
  }
  for (llvm::Function& function : llvm::make_early_inc_range(module)) {
    llvm::StringRef name = function.getName();
    unsigned dimensions = 0;
    if (!function.isDeclaration() || !function.hasStructRetAttr() ||
        !name.consume_front("_Z10ndrange_") || name.consumeInteger(10, dimensions)) {
      continue;
    }
    for (llvm::User* call : llvm::make_early_inc_range(function.users())) {
      store_range(*llvm::cast<llvm::CallInst>(call), dimensions);
    }
    function.eraseFromParent();
  }
}

void restore_device_handles(spirv::EditableModule& module) {
  std::map<spirv::Id, const Handle*> disguises;
  for (spirv::EditableInstruction& global : module.globals) {
    if (global.opcode() == SpvOpTypeOpaque) {
      const std::string name = global.view().text(2);
      for (const Handle& handle : handles) {
        if (name == handle.disguise) disguises[global[1]] = &handle;
      }
    } else if (global.opcode() == SpvOpTypePointer && global[2] == SpvStorageClassFunction &&
               disguises.contains(global[3])) {
      const Handle& handle = *disguises[global[3]];
      module.require_capability(handle.capability);
      global.words = {handle.type, global[1]};
      global.uses.clear();
    }
  }
  restore_null_queues(module);
  merge_handle_types(module);
}

void merge_handle_types(spirv::EditableModule& module) {
  std::map<SpvOp, spirv::Id> types;
  std::map<spirv::Id, spirv::Id> twins;
  for (const spirv::EditableInstruction& global : module.globals) {
    if (!spirv::is_handle_type(global.opcode()) || global.opcode() == SpvOpTypePipe) continue;
    const auto [first, is_new] = types.emplace(global.opcode(), global[1]);
    if (!is_new) twins[global[1]] = first->second;
  }
  if (twins.empty()) return;
  std::erase_if(module.globals, [&](auto& global) { return twins.contains(global.result()); });
  module.for_each_list([&](spirv::Section& list) {
    for (spirv::EditableInstruction& instruction : list) {
      for (const uint32_t index : instruction.uses) {
        const auto twin = twins.find(instruction[index]);
        if (twin != twins.end()) instruction.words[index] = twin->second;
      }
    }
  });
}

}  // namespace trefoil::compiler
