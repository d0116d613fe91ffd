#pragma once

// What the parts of write_spirv() share.

#include <string_view>

#include "device/vulkan/features.h"
#include "device/vulkan/values.h"
#include "util/code_failure.h"
#include "util/concat.h"

namespace trefoil::device::vulkan {

struct Writing {
  const nir_shader* shader;
  const Features& features;
  Module module;
  Values values;

  // All of the device's work-items. Trefoil uses one family of queues.
  Id device_scope() {
    if (!features.memory_model) return module.number(SpvScopeDevice);
    if (!features.drops_family_barriers) return module.number(SpvScopeQueueFamily);
    module.require(SpvCapabilityVulkanMemoryModelDeviceScope);
    return module.number(SpvScopeDevice);
  }
};

[[noreturn]] inline void refuse(std::string_view operation) {
  throw CodeFailure(concat("Vulkan has no operation for NIR's ", operation));
}

void write_arithmetic(Writing& writing, nir_alu_instr* alu);

}  // namespace trefoil::device::vulkan
