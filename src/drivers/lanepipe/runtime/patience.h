#pragma once

#include <chrono>
#include <cstdint>

namespace trefoil::lanepipe {

// Decides for one thread how long a gang waits before the rest of its group gets a turn. Mostly it
// waits for another thread, and then the later gangs would only wait for it in turn. But it may be
// waiting for one of them, and so in the end they all get a short try.
class Patience {
 public:
  // Whether the gang with this index in its group should go on after so many tries in a row.
  bool lasts(uint32_t gang, uint32_t tries);

 private:
  uint32_t last_given_up_ = UINT32_MAX;
  std::chrono::steady_clock::time_point deadline_;
};

}  // namespace trefoil::lanepipe
