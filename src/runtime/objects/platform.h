#pragma once

#include <span>

#include "runtime/objects/device.h"

namespace trefoil {

class Platform final : public ObjectWithHandle<cl_platform_id, CL_INVALID_PLATFORM> {
 public:
  // Never destroyed: applications call the driver from their own exit handlers.
  static Platform& get();

  // Found on first need, so that a loader that only asks for names opens no device.
  std::span<const Ref<Device>> devices() const;

 private:
  Platform() = default;
};

}  // namespace trefoil
