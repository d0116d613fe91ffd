#pragma once

#include "drivers/lanepipe/emit/builder.h"
#include "nir.h"

namespace trefoil::lanepipe {

// One NIR operation on scalars, or on vectors, of any type that has the right width. `bits` is the
// width of the result. No operands can make it trap. Null if the operation is not known.
Value* operation(Builder& b, nir_op op, ValueList operands, unsigned bits);

// The result of `op` over all lanes up to and including each one.
Value* inclusive_scan(Builder& b, nir_op op, Value* vector, unsigned bits);
// What `op` leaves its other operand alone with, in every lane.
Value* identity(Builder& b, nir_op op, unsigned bits);
// Each lane takes the value of the one `distance` before it, or else that of `fill`.
Value* shift_lanes(Builder& b, Value* vector, Value* fill, unsigned distance);

}  // namespace trefoil::lanepipe
