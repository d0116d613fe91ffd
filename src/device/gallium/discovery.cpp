// find_screens() and open_cpu_screen().

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <string>
#include <system_error>
#include <utility>

#include "compiler/glsl_types.h"
#include "device/cpu_screen.h"
#include "device/gallium/driver.h"
#include "device/gallium/drivers/mesa_drivers.h"
#include "device/gallium/render_nodes.h"
#include "device/screen.h"
#include "pipe-loader/pipe_loader.h"
#include "pipe/p_screen.h"
#include "util/settings.h"

namespace trefoil::device {
namespace {

using Screens = std::vector<std::unique_ptr<Screen>>;

void report(const std::string& subject, const std::string& reason) {
  if (settings().debug.errors) {
    std::fprintf(stderr, "trefoil: skipping %s: %s\n", subject.c_str(), reason.c_str());
  }
}

// `device` is the pipe loader's record of the screen, if it made it.
std::unique_ptr<Screen> adopt(const Driver& driver, pipe_screen* screen,
                              pipe_loader_device* device = nullptr,
                              std::optional<PciAddress> pci = {}) {
  if (!screen) return nullptr;
  Screen::Handle handle(screen, [device](pipe_screen* owned) mutable {
    owned->destroy(owned);
    if (device) pipe_loader_release(&device, 1);
  });
  if (const char* reason = driver.adapt(screen)) {
    report(screen->get_name(screen), reason);
    return nullptr;
  }
  return std::make_unique<Screen>(driver, std::move(handle), pci);
}

std::unique_ptr<Screen> open_node(const RenderNode& node, const Driver& driver) {
  if (!trefoil_has_mesa_driver(driver.name())) return nullptr;
  const int descriptor = open(node.path.c_str(), O_RDWR | O_CLOEXEC);
  if (descriptor < 0) {
    report(node.path + " for " + driver.name(), std::generic_category().message(errno));
    return nullptr;
  }
  pipe_loader_device* device = nullptr;
  const bool probed = driver.opens_nodes() &&
                      pipe_loader_drm_probe_fd(&device, descriptor, &driver == &zink_driver());
  close(descriptor);
  if (!probed) return nullptr;

  if (std::string_view(device->driver_name) == driver.name()) {
    if (auto* screen = pipe_loader_create_screen(device, true)) {
      return adopt(driver, screen, device, node.pci);
    }
    report(node.path, std::string(driver.name()) + " does not start on it");
  }
  pipe_loader_release(&device, 1);
  return nullptr;
}

bool add(Screens& screens, std::unique_ptr<Screen> screen) {
  if (!screen) return false;
  screens.push_back(std::move(screen));
  return true;
}

std::unique_ptr<Screen> open_without_node(const Driver& driver) {
  return adopt(driver, driver.create_screen());
}

// Loading Vulkan takes longer than all the rest of start-up, so first look for a sign of a GPU
// whose driver needs no render node.
bool has_gpu_without_node() {
  constexpr std::array paths{"/dev/nvidiactl", "/dev/dxg", "/dev/kgsl-3d0", "/dev/mali0"};
  return std::ranges::any_of(paths, [](const char* path) { return access(path, F_OK) == 0; });
}

// A software Vulkan device is a slow second CPU device, and is shown only on request.
std::unique_ptr<Screen> only_hardware(std::unique_ptr<Screen> screen) {
  return screen && screen->pipe()->caps.accelerated ? std::move(screen) : nullptr;
}

Screens default_screens() {
  Screens screens;
  for (const RenderNode& node : render_nodes()) {
    if (add(screens, open_node(node, radeonsi_driver()))) continue;
    if (add(screens, open_node(node, iris_driver()))) continue;
    add(screens, only_hardware(open_node(node, zink_driver())));
  }
  const auto listed = [&](const auto& matches) { return std::ranges::any_of(screens, matches); };
  if (has_gpu_without_node() &&
      !listed([](auto& other) { return &other->driver() == &zink_driver(); })) {
    auto screen = only_hardware(open_without_node(zink_driver()));
    const auto same = [&](auto& other) {
      return other->caps().device_uuid == screen->caps().device_uuid;
    };
    if (screen && !listed(same)) add(screens, std::move(screen));
  }
  add(screens, open_without_node(lanepipe_driver()));
  return screens;
}

void add_all(Screens& screens, const Driver& driver) {
  const size_t before = screens.size();
  for (const RenderNode& node : driver.quirks().cpu ? std::vector<RenderNode>() : render_nodes()) {
    // When Mesa is told to use software, zink gives that one device for every node.
    const bool added = add(screens, open_node(node, driver));
    if (added && !screens.back()->pipe()->caps.accelerated) break;
  }
  if (screens.size() == before) add(screens, open_without_node(driver));
  if (screens.size() == before) report(driver.name(), "it has no device");
}

Screens chosen_screens(const std::vector<std::string>& names) {
  const std::array drivers{&lanepipe_driver(), &llvmpipe_driver(), &radeonsi_driver(),
                           &iris_driver(), &zink_driver()};
  Screens screens;
  for (auto name = names.begin(); name != names.end(); ++name) {
    if (std::find(names.begin(), name, *name) != name) continue;
    const auto* driver = std::ranges::find(drivers, *name, &Driver::name);
    if (driver == drivers.end()) {
      std::fprintf(stderr,
                   "trefoil: TREFOIL_DEVICES has no driver '%s'; "
                   "the drivers are lanepipe, llvmpipe, radeonsi, iris and zink\n",
                   name->c_str());
    } else if (*driver != &lanepipe_driver() && !trefoil_has_mesa_driver(name->c_str())) {
      std::fprintf(
          stderr,
          "trefoil: TREFOIL_DEVICES names %s, which this build leaves out; run the command "
          "with 'bin/run --all', or add the driver to Meson's -Dgallium-drivers\n",
          name->c_str());
    } else {
      add_all(screens, **driver);
    }
  }
  return screens;
}

}  // namespace

Screens find_screens() {
  // NIR's types are needed for as long as the process lives.
  glsl_type_singleton_init_or_ref();
  Screens screens =
      settings().devices.empty() ? default_screens() : chosen_screens(settings().devices);
  // Two GPUs could not give an allocation the same address.
  bool taken = false;
  for (const auto& screen : screens) {
    bool& maps = screen->caps_.maps_at_device_addresses;
    if (maps) maps = !std::exchange(taken, true);
  }
  return screens;
}

std::unique_ptr<Screen> open_cpu_screen() {
  glsl_type_singleton_init_or_ref();
  return open_without_node(lanepipe_driver());
}

}  // namespace trefoil::device
