#include "runtime/objects/platform.h"

#include <vector>

#include "device/screen.h"
#include "runtime/schedule/threads.h"
#include "util/made_once.h"

namespace trefoil {

Platform& Platform::get() {
  return *made_once([] { return Ref<Platform>(new Platform); });
}

std::span<const Ref<Device>> Platform::devices() const {
  return made_once([] {
    // Vulkan drivers start threads of their own.
    const SignalsBlocked blocked;
    std::vector<Ref<Device>> found;
    for (auto& screen : device::find_screens()) {
      found.push_back(make_ref<Device>(std::move(screen)));
    }
    return found;
  });
}

}  // namespace trefoil
