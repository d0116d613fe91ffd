#include <array>

#include "lower/rewrite/rewrites.h"

namespace trefoil::lower {

// Mesa refuses the clock of a work-group. That of the device serves every scope.
bool rewrite_clock(Slice& slice, Instruction instruction) {
  if (instruction.opcode() != SpvOpReadClockKHR) return false;
  // NIR would remove a loop that only waits for the time. A fence for local memory is enough to
  // keep it, and costs nothing.
  slice.emit(SpvOpMemoryBarrier, std::array{slice.constant(SpvScopeWorkgroup),
                                            slice.constant(SpvMemorySemanticsAcquireReleaseMask |
                                                           SpvMemorySemanticsWorkgroupMemoryMask)});
  slice.emit(SpvOpReadClockKHR,
             std::array{instruction[1], instruction[2], slice.constant(SpvScopeDevice)});
  return true;
}

}  // namespace trefoil::lower
