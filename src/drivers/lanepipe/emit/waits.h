#pragma once

// The calls by which waiting code reaches its thread's Patience.

#include "drivers/lanepipe/emit/emitter.h"

namespace trefoil::lanepipe {

// Answers the question that take_turns() asks.
void emit_patience(Emitter& emitter, nir_intrinsic_instr* question);

// For each turn of a loop in which the whole group waits. It yields the processor now and then.
void emit_group_patience(Emitter& emitter);

}  // namespace trefoil::lanepipe
