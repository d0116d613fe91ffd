#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <set>

#include "simulator/amd/linux/buffers.h"
#include "simulator/amd/machine/gpu.h"

namespace trefoil::simulator {

// The part of Linux's amdgpu driver that Mesa's shim leaves empty. A submission runs to its end in
// the call that makes it, which is on a thread of Mesa's.
class Amdgpu {
 public:
  explicit Amdgpu(const drm_amdgpu_info_device& device);

  // Zero or an errno value. None for a request that is left to the shim.
  std::optional<int> handle(unsigned long request, void* argument);
  int memory_file() const { return buffers_.file(); }

 private:
  int control_context(drm_amdgpu_ctx& request);
  int submit(drm_amdgpu_cs& request);

  std::mutex mutex_;  // For all but the GPU.
  Buffers buffers_;
  uint32_t last_context_ = 0;
  std::set<uint32_t> guilty_contexts_;

  std::mutex running_;
  Gpu gpu_;
  uint64_t last_submission_ = 0;
};

}  // namespace trefoil::simulator
