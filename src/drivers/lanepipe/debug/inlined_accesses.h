#pragma once

namespace llvm {
class Pass;
}

namespace trefoil::lanepipe {

// Where a range of inlined code begins, gdb shows the caller, as if the call were yet to be made.
// It does so even for a crash. This pass over machine code begins such a range one instruction
// before an access to memory. Where that instruction is an access too, it adds one that does
// nothing.
llvm::Pass* create_inlined_access_pass();

}  // namespace trefoil::lanepipe
