#pragma once

#include "drivers/lanepipe/emit/emitter.h"

namespace trefoil::lanepipe {

// The work-items that code which refills its lanes has yet to begin.
class Supply {
 public:
  Supply(Builder& b, Value* count);

  // Either of the intrinsics of refill_lanes().
  void emit(Emitter& emitter, nir_intrinsic_instr* intrinsic) const;

 private:
  Value* stock(Emitter& emitter, Value* wanted) const;
  ValueList deal(Emitter& emitter, const Mask& mask) const;
  Value* is_due(Builder& b, const Mask& mask, uint64_t cost_in_turns) const;

  Value* count_;
  Value* dealt_;
  // The turns of idle lanes since the last deal, or far below zero if none can follow.
  Value* wasted_;
  Value* turns_;  // Since the last deal.
};

}  // namespace trefoil::lanepipe
