#pragma once

#include <chrono>
#include <cstdint>

namespace trefoil::lanepipe {

class Specialization;
struct BoundLaunch;
struct Traits;

// Makes all the code that a launch may need. Throws CodeFailure.
void make_code(Specialization& specialization, const BoundLaunch& launch);

// Does that, and then runs the whole grid on as many threads as pays. Returns how long the code
// took to make.
std::chrono::nanoseconds dispatch(Specialization& specialization, const Traits& traits,
                                  const BoundLaunch& launch, uint64_t shared_bytes);

}  // namespace trefoil::lanepipe
