#include "simulator/amd/linux/amdgpu.h"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <span>
#include <vector>

#include "simulator/amd/fault.h"

namespace trefoil::simulator {
namespace {

// Read at each use, so that a test can change it.
uint64_t setting(const char* name, uint64_t otherwise) {
  const char* value = std::getenv(name);
  return value ? std::stoull(value) : otherwise;
}

uint64_t capacity() { return setting("TREFOIL_SIMULATOR_MEMORY", UINT64_MAX); }

// Video memory and system memory each get half of the capacity that the process starts with.
drm_amdgpu_memory_info within_capacity(drm_amdgpu_memory_info memory) {
  for (drm_amdgpu_heap_info* heap : {&memory.vram, &memory.cpu_accessible_vram, &memory.gtt}) {
    for (auto* size : {&heap->total_heap_size, &heap->usable_heap_size, &heap->max_allocation}) {
      *size = std::min<uint64_t>(*size, capacity() / 2);
    }
  }
  return memory;
}

Generation generation_of(const drm_amdgpu_info_device& device) {
  constexpr unsigned first_rdna2_revision = 0x28;
  if (device.family == AMDGPU_FAMILY_GC_11_0_0) return Generation::rdna3;
  if (device.family == AMDGPU_FAMILY_NV && device.external_rev >= first_rdna2_revision)
    return Generation::rdna2;
  throw Fault("only RDNA 2 and RDNA 3 are simulated");
}

template <typename Element>
std::span<const Element> array_at(uint64_t address, size_t count = 1) {
  return {reinterpret_cast<const Element*>(address), count};
}

struct Submission {
  explicit Submission(const drm_amdgpu_cs_in& request) {
    for (const uint64_t address : array_at<uint64_t>(request.chunks, request.num_chunks)) {
      const drm_amdgpu_cs_chunk& chunk = array_at<drm_amdgpu_cs_chunk>(address)[0];
      if (chunk.chunk_id == AMDGPU_CHUNK_ID_IB) {
        commands.push_back(array_at<drm_amdgpu_cs_chunk_ib>(chunk.chunk_data)[0]);
      } else if (chunk.chunk_id == AMDGPU_CHUNK_ID_FENCE) {
        fence = array_at<drm_amdgpu_cs_chunk_fence>(chunk.chunk_data)[0];
      } else if (chunk.chunk_id == AMDGPU_CHUNK_ID_BO_HANDLES) {
        const auto& list = array_at<drm_amdgpu_bo_list_in>(chunk.chunk_data)[0];
        for (const auto& entry :
             array_at<drm_amdgpu_bo_list_entry>(list.bo_info_ptr, list.bo_number)) {
          handles.insert(entry.bo_handle);
        }
      }
    }
  }

  std::vector<drm_amdgpu_cs_chunk_ib> commands;
  std::set<uint32_t> handles;
  std::optional<drm_amdgpu_cs_chunk_fence> fence;
};

}  // namespace

Amdgpu::Amdgpu(const drm_amdgpu_info_device& device, const drm_amdgpu_memory_info& memory)
    : memory_(within_capacity(memory)),
      gpu_{generation_of(device), device.num_shader_engines,
           std::minstd_rand(setting("TREFOIL_SIMULATOR_SEED", 1))} {}

std::optional<int> Amdgpu::handle(unsigned long request, void* argument) {
  // libdrm does not always give a request the direction that the header does.
  const auto is = [&](unsigned long known) { return _IOC_NR(request) == _IOC_NR(known); };
  if (is(DRM_IOCTL_AMDGPU_CS)) return submit(*static_cast<drm_amdgpu_cs*>(argument));

  const std::lock_guard lock(mutex_);
  if (is(DRM_IOCTL_AMDGPU_GEM_CREATE)) {
    return buffers_.create(*static_cast<drm_amdgpu_gem_create*>(argument), capacity());
  }
  if (is(DRM_IOCTL_AMDGPU_GEM_VA))
    return buffers_.change_address(*static_cast<drm_amdgpu_gem_va*>(argument));
  if (is(DRM_IOCTL_AMDGPU_CTX)) return control_context(*static_cast<drm_amdgpu_ctx*>(argument));
  if (is(DRM_IOCTL_AMDGPU_WAIT_CS))
    return query_submission(*static_cast<drm_amdgpu_wait_cs*>(argument));
  if (is(DRM_IOCTL_AMDGPU_GEM_USERPTR)) throw Fault("buffers over host memory are not simulated");
  // The shim would complain of that question in every process.
  if (is(DRM_IOCTL_GET_CAP) &&
      static_cast<drm_get_cap*>(argument)->capability == DRM_CAP_ADDFB2_MODIFIERS) {
    return EINVAL;
  }
  if (is(DRM_IOCTL_GEM_CLOSE)) {
    buffers_.close(static_cast<drm_gem_close*>(argument)->handle);
    return 0;
  }
  if (is(DRM_IOCTL_AMDGPU_GEM_MMAP)) {
    auto& mapping = *static_cast<drm_amdgpu_gem_mmap*>(argument);
    mapping.out.addr_ptr = buffers_.offset_of(mapping.in.handle);
    return 0;
  }
  if (is(DRM_IOCTL_AMDGPU_INFO)) return answer(*static_cast<drm_amdgpu_info*>(argument));
  return std::nullopt;
}

std::optional<int> Amdgpu::answer(const drm_amdgpu_info& question) const {
  if (question.query == AMDGPU_INFO_TIMESTAMP) {
    *reinterpret_cast<uint64_t*>(question.return_pointer) = timestamp();
    return 0;
  }
  if (question.query == AMDGPU_INFO_MEMORY) {
    *reinterpret_cast<drm_amdgpu_memory_info*>(question.return_pointer) = memory_;
    return 0;
  }
  return std::nullopt;
}

int Amdgpu::control_context(drm_amdgpu_ctx& request) {
  const drm_amdgpu_ctx_in in = request.in;
  request.out = {};
  if (in.op == AMDGPU_CTX_OP_ALLOC_CTX) request.out.alloc.ctx_id = ++last_context_;
  if (in.op == AMDGPU_CTX_OP_QUERY_STATE2 && queues_[{in.ctx_id, AMDGPU_HW_IP_COMPUTE}].hung) {
    request.out.state.flags = AMDGPU_CTX_QUERY2_FLAGS_RESET | AMDGPU_CTX_QUERY2_FLAGS_GUILTY;
  }
  return 0;
}

int Amdgpu::query_submission(drm_amdgpu_wait_cs& request) {
  const Queue& queue = queues_[{request.in.ctx_id, request.in.ip_type}];
  if (request.in.handle > queue.ended) return EINVAL;
  if (request.in.handle == queue.ended && queue.hung) return ETIME;
  request.out = {};
  return 0;
}

int Amdgpu::submit(drm_amdgpu_cs& request) {
  const Submission submission(request.in);
  const std::lock_guard running(running_);
  std::unique_lock lock(mutex_);
  Queue& queue = queues_[{request.in.ctx_id, submission.commands.at(0).ip_type}];
  if (queue.hung) return ECANCELED;
  Mappings mappings = buffers_.mappings_of(submission.handles);
  const auto fence = submission.fence ? buffers_.host_memory(submission.fence->handle) : nullptr;
  lock.unlock();

  uint64_t needed = 0;
  for (const auto& [address, mapping] : mappings) needed += mapping.size;
  if (needed > memory_.vram.total_heap_size + memory_.gtt.total_heap_size) {
    throw Fault("a submission needs ", needed,
                " bytes at once. Linux would refuse it, and Mesa would try for ever");
  }

  Memory memory(std::move(mappings));
  // These chips do that at the start of each submission.
  for (ComputeUnit& unit : gpu_.units) {
    unit.vector_cache.invalidate();
    unit.scalar_cache.invalidate();
  }
  gpu_.instructions_left = setting("TREFOIL_SIMULATOR_WATCHDOG", UINT64_MAX);
  bool hung = false;
  try {
    for (const auto& buffer : submission.commands)
      run_commands(gpu_, memory, buffer.va_start, buffer.ib_bytes / 4);
  } catch (const Hang&) {
    // As after a real reset, a wait for the submission succeeds, and only the next one is refused.
    hung = true;
  }
  lock.lock();
  queue = {queue.ended + 1, hung};
  request.out.handle = queue.ended;
  if (fence && !hung)
    std::memcpy(fence.get() + submission.fence->offset, &queue.ended, sizeof queue.ended);
  return 0;
}

}  // namespace trefoil::simulator
