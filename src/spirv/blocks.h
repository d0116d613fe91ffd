#pragma once

// The instructions and types of pipes and of device-side enqueue.

#include <string_view>

#include "spirv/instruction.h"

namespace trefoil::spirv {

// Notes, as in notes.h, which a block's number follows. The first is of the function that
// instructions name as the block's code, and the second of the entry point that calls it.
inline constexpr std::string_view invoke_note = "trefoil.invoke:";
inline constexpr std::string_view block_note = "trefoil.block:";

// Their values are 64-bit numbers to a kernel.
inline bool is_handle_type(SpvOp opcode) {
  return opcode == SpvOpTypePipe || opcode == SpvOpTypeReserveId || opcode == SpvOpTypeQueue ||
         opcode == SpvOpTypeDeviceEvent;
}

inline bool converts_pointer(SpvOp opcode) {
  return opcode == SpvOpConvertPtrToU || opcode == SpvOpConvertUToPtr ||
         opcode == SpvOpPtrCastToGeneric || opcode == SpvOpGenericCastToPtr ||
         opcode == SpvOpBitcast;
}

// The word that names a block's code, which its captures, their size and their alignment follow.
// Zero if there is none.
inline size_t invoke_word(SpvOp opcode) {
  switch (opcode) {
    case SpvOpEnqueueKernel: return 9;
    case SpvOpGetKernelNDrangeSubGroupCount:
    case SpvOpGetKernelNDrangeMaxSubGroupSize:
    case SpvOpGetKernelLocalSizeForSubgroupCount: return 4;
    case SpvOpGetKernelWorkGroupSize:
    case SpvOpGetKernelPreferredWorkGroupSizeMultiple:
    case SpvOpGetKernelMaxNumSubgroups: return 3;
    default: return 0;
  }
}

// Whether it uses the queues, the events or the blocks of a launch.
inline bool needs_enqueue_state(SpvOp opcode) {
  return invoke_word(opcode) != 0 ||
         (opcode >= SpvOpEnqueueMarker && opcode <= SpvOpGetDefaultQueue);
}

}  // namespace trefoil::spirv
