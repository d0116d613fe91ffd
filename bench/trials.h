#pragma once

#include <cstddef>
#include <string>

#include "trial.h"
#include "workload.h"

namespace trefoil::bench {

// A batch of runs is enqueued back to back. Both arguments must outlive the trials.
MakeTrial kernel_trial(const std::string& name, const Workload& workload);

// Enqueue and finish, of a kernel with a single work-item.
MakeTrial round_trip_trial();

// A thousand small launches and a finish. They are enqueued one by one, or as a command buffer.
MakeTrial chain_trial(bool recorded);

// Blocking transfers between a buffer and ordinary host memory, or within the device.
enum class Transfer { write, read, copy, fill };
MakeTrial transfer_trial(Transfer transfer, size_t bytes);

}  // namespace trefoil::bench
