#pragma once

#include "drivers/lanepipe/emit/emitter.h"

namespace trefoil::lanepipe {

// The work-items that code which refills its lanes has yet to begin.
class Supply {
 public:
  // `count` is at most most_refilled_items.
  Supply(Builder& b, Value* count);

  // Either of the intrinsics of refill_lanes().
  void emit(Emitter& emitter, nir_intrinsic_instr* intrinsic) const;

 private:
  ValueList deal(Builder& b, const Mask& mask) const;
  Value* is_due(Builder& b, const Mask& mask, uint64_t cost_in_turns) const;

  Value* count_;
  Value* dealt_;
  Value* wasted_;  // The turns of idle lanes since the last deal, or far below zero if none can
                   // follow.
};

}  // namespace trefoil::lanepipe
