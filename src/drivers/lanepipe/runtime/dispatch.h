#pragma once

#include <chrono>
#include <cstdint>

namespace trefoil::lanepipe {

class Specialization;
struct BoundLaunch;
struct Traits;

// Makes all the code that a launch may need, and returns how long that took. Throws CodeFailure.
std::chrono::nanoseconds make_code(Specialization& specialization, const BoundLaunch& launch);

// Runs a whole grid with that code, on as many threads as pays. Throws where memory cannot be had.
void dispatch(Specialization& specialization, const Traits& traits, const BoundLaunch& launch,
              uint64_t shared_bytes);

}  // namespace trefoil::lanepipe
