#include "drivers/lanepipe/debug/inlined_accesses.h"

#include "drivers/lanepipe/target.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/MC/MCInst.h"

namespace trefoil::lanepipe {
namespace {

// Spills, constants and the launch's arguments cannot.
bool may_fault(const llvm::MachineInstr& instruction) {
  return instruction.mayLoadOrStore() &&
         (instruction.memoperands_empty() ||
          llvm::any_of(instruction.memoperands(), [](const llvm::MachineMemOperand* memory) {
            return !memory->getPseudoValue() && !memory->isInvariant();
          }));
}

const llvm::DILocation* call_of(const llvm::MachineInstr& instruction) {
  return instruction.getDebugLoc() ? instruction.getDebugLoc().getInlinedAt() : nullptr;
}

void begin_earlier(llvm::MachineInstr& access, llvm::MachineInstr& before) {
  if (!may_fault(before) && !before.isCall()) return before.setDebugLoc(access.getDebugLoc());
  // That one needs its own position. Elsewhere, branches might no longer reach their targets.
  if (!host_target().x86) return;
  const llvm::TargetInstrInfo& kinds = *access.getMF()->getSubtarget().getInstrInfo();
  llvm::BuildMI(*access.getParent(), access, access.getDebugLoc(),
                kinds.get(kinds.getNop().getOpcode()));
}

class InlinedAccesses : public llvm::MachineFunctionPass {
 public:
  InlinedAccesses() : MachineFunctionPass(identity) {}

  bool runOnMachineFunction(llvm::MachineFunction& function) override {
    llvm::MachineInstr* before = nullptr;
    for (llvm::MachineBasicBlock& block : function) {
      for (llvm::MachineInstr& instruction : block) {
        if (instruction.isMetaInstruction()) continue;
        if (before && call_of(instruction) && call_of(instruction) != call_of(*before) &&
            may_fault(instruction)) {
          begin_earlier(instruction, *before);
        }
        before = &instruction;
      }
    }
    return true;
  }

 private:
  static inline char identity = 0;
};

}  // namespace

llvm::Pass* create_inlined_access_pass() { return new InlinedAccesses; }

}  // namespace trefoil::lanepipe
