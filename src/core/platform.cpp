#include "core/platform.h"

#include <vector>

#include "core/threads.h"
#include "gallium/screen.h"

namespace trefoil {

Platform& Platform::get() {
  static const auto* const platform = new Ref<Platform>(new Platform);
  return **platform;
}

std::span<const Ref<Device>> Platform::devices() const {
  static const auto* const devices = [] {
    // Vulkan drivers start threads of their own.
    const SignalsBlocked blocked;
    auto* found = new std::vector<Ref<Device>>;
    for (auto& screen : gallium::find_screens()) {
      found->push_back(make_ref<Device>(std::move(screen)));
    }
    return found;
  }();
  return *devices;
}

}  // namespace trefoil
