#include "device/gallium/render_nodes.h"

#include <xf86drm.h>

#include <algorithm>
#include <array>
#include <span>

namespace trefoil::device {

std::vector<RenderNode> render_nodes() {
  std::array<drmDevicePtr, 64> devices{};
  const int count = std::max(drmGetDevices2(0, devices.data(), devices.size()), 0);
  std::vector<RenderNode> nodes;
  for (const drmDevice* device : std::span(devices).first(count)) {
    if (!(device->available_nodes & 1 << DRM_NODE_RENDER)) continue;
    RenderNode& node = nodes.emplace_back(RenderNode{device->nodes[DRM_NODE_RENDER]});
    if (device->bustype == DRM_BUS_PCI) {
      const drmPciBusInfo& bus = *device->businfo.pci;
      node.pci = {bus.domain, bus.bus, bus.dev, bus.func};
    }
  }
  drmFreeDevices(devices.data(), count);
  std::ranges::sort(nodes, {}, &RenderNode::path);
  return nodes;
}

}  // namespace trefoil::device
