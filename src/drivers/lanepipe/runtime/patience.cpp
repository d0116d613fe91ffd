#include "drivers/lanepipe/runtime/patience.h"

#include <thread>

namespace trefoil::lanepipe {
namespace {

constexpr uint32_t tries_between_yields = 64;
constexpr std::chrono::microseconds longest_wait{20};

}  // namespace

bool Patience::lasts(uint32_t gang, uint32_t tries) {
  using Clock = std::chrono::steady_clock;
  // Gangs run in the order of their indices, so any other than a later one is in a new round.
  if (gang <= last_given_up_) {
    if (tries % tries_between_yields != 0) return true;
    if (tries == tries_between_yields) deadline_ = Clock::now() + longest_wait;
    // The thread that is waited for may have no processor.
    std::this_thread::yield();
    if (Clock::now() < deadline_) return true;
  }
  last_given_up_ = gang;
  return false;
}

}  // namespace trefoil::lanepipe
