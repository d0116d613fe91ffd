#pragma once

#include <array>
#include <vector>

#include "trial.h"
#include "workload.h"

namespace trefoil::bench {

// Costs that a process pays once. A build runs from the source to the first checked result.
inline constexpr std::array latency_names = {
    "start_up",      // From the first OpenCL call to a queue.
    "cold_build",    // The process's first build, of source that no cache has seen.
    "second_build",  // Other unseen source, in the same process.
    "cached_build",  // The first source again, in a new process.
};

// One row for each name, with each driver's best time over `rounds` pairs of new processes.
std::array<std::vector<Cell>, latency_names.size()> measure_latencies(
    const std::vector<Driver>& drivers, int rounds);

// Each driver's median time for a short kernel that comes after seconds of rest, and then ten times
// a second. One driver runs at a time, since another's open context may keep a GPU's clock up.
std::vector<Cell> measure_with_pauses(const std::vector<Driver>& drivers, const std::string& kernel,
                                      const Workload& workload, Mode mode);

}  // namespace trefoil::bench
