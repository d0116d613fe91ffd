#include "drivers/lanepipe/stack_probes.h"

#include "drivers/lanepipe/target.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "util/concat.h"

namespace trefoil::lanepipe {
namespace {

// LLVM has none for Arm before version 18.
class ArmStackProbes : public llvm::MachineFunctionPass {
 public:
  ArmStackProbes() : MachineFunctionPass(identity) {}

  bool runOnMachineFunction(llvm::MachineFunction& function) override {
    constexpr uint64_t smallest_page = 4096;
    // Two frames below this size, a caller's and a callee's, are together less than a page.
    const uint64_t frame = function.getFrameInfo().getStackSize();
    if (frame < smallest_page / 2) return false;
    const uint64_t pages = llvm::divideCeil(frame, smallest_page);
    // x16 and x17 hold nothing on entry. No branch crosses this place, and 32 bytes leave the rest
    // aligned as it was, so all branches stay within reach.
    const std::string loop = concat("movz x17, ", pages & 0xffff, "\n\tmovk x17, ", pages >> 16,
                                    ", lsl 16\n\tmov x16, sp\n1:\tsub x16, x16, ", smallest_page,
                                    "\n\tldr xzr, [x16]\n\tsub x17, x17, 1\n\tcbnz x17, 1b\n\tnop");
    const llvm::TargetInstrInfo& kinds = *function.getSubtarget().getInstrInfo();
    llvm::BuildMI(function.front(), function.front().begin(), llvm::DebugLoc(),
                  kinds.get(llvm::TargetOpcode::INLINEASM))
        .addExternalSymbol(function.createExternalSymbolName(loop))
        .addImm(0);
    return true;
  }

 private:
  static inline char identity = 0;
};

}  // namespace

void probe_stacks(llvm::Module& module, llvm::legacy::PassManager& generator) {
  if (host_target().arm) generator.add(new ArmStackProbes);
  if (!host_target().x86) return;
  for (llvm::Function& function : module) {
    if (!function.isDeclaration()) function.addFnAttr("probe-stack", "inline-asm");
  }
}

}  // namespace trefoil::lanepipe
