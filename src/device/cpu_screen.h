#pragma once

#include <memory>

#include "device/screen.h"

namespace trefoil::device {

// Our own CPU device, whatever TREFOIL_DEVICES says.
std::unique_ptr<Screen> open_cpu_screen();

}  // namespace trefoil::device
