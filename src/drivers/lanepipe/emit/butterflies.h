#pragma once

// Sorting networks and transforms read `table[id ^ distance]`. Whatever the distance, each vector
// of work-items then reads one vector of the table, in another order.

#include "drivers/lanepipe/emit/emitter.h"

namespace trefoil::lanepipe {

// The distance, if `address` moves by one element for each step of such an index.
std::optional<nir_scalar> butterfly_distance(const Emitter& emitter, nir_scalar address);

struct Butterfly {
  Value* start;  // In elements from that of the row's first lane.
  Value* order;  // Which of those from there on each lane gets.
};

Butterfly butterfly_of(Builder& b, Value* distance, unsigned part);

}  // namespace trefoil::lanepipe
