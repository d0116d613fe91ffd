#pragma once

#include "drivers/lanepipe/runtime/version.h"
#include "util/thread_pool.h"

namespace trefoil::lanepipe {

// One thread's work on a launch that runs group by group. The claims count from the group `first`,
// column by column through bands of so many rows.
void run_groups(Claims& claims, const Version& version, Frame frame, uint64_t shared_bytes,
                uint64_t first, uint32_t band);

}  // namespace trefoil::lanepipe
