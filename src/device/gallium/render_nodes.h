#pragma once

#include <optional>
#include <string>
#include <vector>

#include "device/caps.h"

namespace trefoil::device {

struct RenderNode {
  std::string path;
  std::optional<PciAddress> pci;
};

// In the order of their paths.
std::vector<RenderNode> render_nodes();

}  // namespace trefoil::device
