#pragma once

#include <llvm/ADT/StringMap.h>
#include <llvm/IR/IRBuilder.h>

namespace trefoil::compiler::ptx {

// Thrown for what is not known to give the result that NVIDIA's hardware would.
struct Unsupported {};

// The operands and the named registers of one `asm` statement, while its instructions run in order.
// An operand is `$0`, a name, a number, or two of those in braces. Calls throw Unsupported.
class Registers {
 public:
  Registers(llvm::IRBuilder<>& builder, llvm::CallInst& statement);

  // As an integer.
  llvm::Value* read(llvm::StringRef operand, unsigned bits);
  void write(llvm::StringRef operand, llvm::Value* value);
  // The pointer in `[$0]`.
  llvm::Value* pointer(llvm::StringRef operand) const;
  // Puts the outputs in the place of the statement's result.
  void deliver();

 private:
  llvm::Value* read_one(llvm::StringRef operand, unsigned bits);

  llvm::IRBuilder<>& b;
  llvm::CallInst& statement_;
  llvm::StringMap<llvm::Value*> values_;
};

}  // namespace trefoil::compiler::ptx
