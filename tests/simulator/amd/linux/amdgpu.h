#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include "simulator/amd/linux/buffers.h"
#include "simulator/amd/machine/gpu.h"

namespace trefoil::simulator {

// The part of Linux's amdgpu driver that Mesa's shim leaves empty. A submission runs to its end in
// the call that makes it, which is on a thread of Mesa's.
class Amdgpu {
 public:
  Amdgpu(const drm_amdgpu_info_device& device, const drm_amdgpu_memory_info& memory);

  // Zero or an errno value. None for a request that is left to the shim.
  std::optional<int> handle(unsigned long request, void* argument);
  int memory_file() const { return buffers_.file(); }

 private:
  // The submissions of a context to one kind of engine, which are numbered from 1.
  struct Queue {
    uint64_t ended = 0;
    bool hung = false;  // The last one did.
  };

  std::optional<int> answer(const drm_amdgpu_info& question) const;
  int control_context(drm_amdgpu_ctx& request);
  int query_submission(drm_amdgpu_wait_cs& request);
  int submit(drm_amdgpu_cs& request);

  std::mutex mutex_;  // For all but the GPU.
  Buffers buffers_;
  uint32_t last_context_ = 0;
  std::map<std::pair<uint32_t, uint32_t>, Queue> queues_;
  const drm_amdgpu_memory_info memory_;

  std::mutex running_;
  Gpu gpu_;
};

}  // namespace trefoil::simulator
