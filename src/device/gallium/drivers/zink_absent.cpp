// Takes the place of zink.cpp in a build without zink.

#include "device/gallium/driver.h"

namespace trefoil::device {

const Driver& zink_driver() {
  static constexpr struct Absent final : Driver {
    constexpr Absent() : Driver("zink", {}) {}
  } driver;
  return driver;
}

}  // namespace trefoil::device
