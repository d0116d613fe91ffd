#pragma once

#include <functional>

namespace trefoil {

// Starts work that nobody waits for on a thread of its own, unless other such work is running.
// Returns whether it has. What the work throws is dropped. fork() and exit() wait for it.
bool try_in_background(std::function<void()> work);

}  // namespace trefoil
