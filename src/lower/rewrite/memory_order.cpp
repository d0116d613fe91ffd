// Mesa wants scopes and orders to be constants, takes atomic loads and stores for plain ones that
// may be merged or hoisted, and weakens sequential consistency to acquire and release.

#include <array>

#include "lower/rewrite/rewrites.h"

namespace trefoil::lower {
namespace {

constexpr uint32_t strongest_semantics =
    SpvMemorySemanticsSequentiallyConsistentMask | SpvMemorySemanticsWorkgroupMemoryMask |
    SpvMemorySemanticsCrossWorkgroupMemoryMask | SpvMemorySemanticsImageMemoryMask;
constexpr uint32_t ordering_semantics =
    SpvMemorySemanticsAcquireMask | SpvMemorySemanticsReleaseMask |
    SpvMemorySemanticsAcquireReleaseMask | SpvMemorySemanticsSequentiallyConsistentMask;

// The word that holds the memory scope, which the semantics follow. Zero if there is none.
size_t scope_word(SpvOp opcode) {
  switch (opcode) {
    case SpvOpMemoryBarrier: return 1;
    case SpvOpControlBarrier:
    case SpvOpAtomicStore:
    case SpvOpAtomicFlagClear: return 2;
    case SpvOpAtomicFlagTestAndSet:
    case SpvOpAtomicFAddEXT:
    case SpvOpAtomicFMinEXT:
    case SpvOpAtomicFMaxEXT: return 4;
    default: return opcode >= SpvOpAtomicLoad && opcode <= SpvOpAtomicXor ? 4 : 0;
  }
}

}  // namespace

bool rewrite_memory_order(Slice& slice, Instruction instruction) {
  const SpvOp opcode = instruction.opcode();
  const size_t at = scope_word(opcode);
  if (at == 0) return false;

  const spirv::ModuleIndex& module = slice.module();
  uint32_t scope = module.integer_constant(instruction[at]).value_or(SpvScopeDevice);
  if (scope == SpvScopeCrossDevice) scope = SpvScopeDevice;
  uint32_t semantics = module.integer_constant(instruction[at + 1]).value_or(strongest_semantics);
  const bool is_barrier = opcode == SpvOpMemoryBarrier || opcode == SpvOpControlBarrier;
  if (!is_barrier) {
    // An atomic orders accesses to local and global memory alike, whichever it is in.
    if ((semantics & ordering_semantics) != 0) {
      semantics |=
          SpvMemorySemanticsWorkgroupMemoryMask | SpvMemorySemanticsCrossWorkgroupMemoryMask;
    }
    semantics |= SpvMemorySemanticsVolatileMask;
  }

  std::vector<uint32_t> words(instruction.from(0).begin(), instruction.from(0).end());
  words[at] = slice.constant(scope);
  words[at + 1] = slice.constant(semantics);
  if (opcode == SpvOpAtomicStore &&
      (semantics & SpvMemorySemanticsSequentiallyConsistentMask) != 0) {
    // An exchange cannot pass a later load, as a releasing store can.
    const Id type = module.definition(words[4]).result_type();
    slice.emit(SpvOpAtomicExchange,
               std::array{type, slice.new_id(), words[1], words[2], words[3], words[4]});
  } else {
    slice.emit(opcode, Words(words).subspan(1));
  }
  return true;
}

}  // namespace trefoil::lower
