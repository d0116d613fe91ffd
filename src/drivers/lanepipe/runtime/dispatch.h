#pragma once

#include <cstdint>

namespace trefoil::lanepipe {

class Specialization;
struct Launch;
struct Traits;

// Runs a whole grid, on as many threads as pays. Throws where memory or code cannot be had.
void dispatch(Specialization& specialization, const Traits& traits, const Launch& launch,
              uint64_t shared_bytes);

}  // namespace trefoil::lanepipe
