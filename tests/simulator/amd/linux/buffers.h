#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <set>

#include "drm-uapi/amdgpu_drm.h"
#include "simulator/amd/machine/memory.h"

namespace trefoil::simulator {

// The buffer objects of a process, and their addresses on the GPU. They are parts of one file, so
// that the process can map each wherever it likes. Errors are errno values.
class Buffers {
 public:
  // Offsets from here on are ours in a call of mmap.
  static constexpr uint64_t first_offset = uint64_t{1} << 44;

  Buffers();

  int file() const { return file_; }

  // Fails if there would be more than `capacity` bytes.
  int create(drm_amdgpu_gem_create& request, uint64_t capacity);
  void close(uint32_t handle);
  uint64_t offset_of(uint32_t handle) const { return first_offset + objects_.at(handle).offset; }
  int change_address(const drm_amdgpu_gem_va& request);

  Mappings mappings_of(const std::set<uint32_t>& handles) const;
  std::shared_ptr<std::byte> host_memory(uint32_t handle) const { return objects_.at(handle).host; }

 private:
  struct Object {
    std::shared_ptr<std::byte> host;
    uint64_t offset, size;
    bool always_valid;  // It is in every submission, listed or not.
    Mappings mappings;
  };

  int file_;
  uint64_t file_size_ = 0;
  uint64_t allocated_ = 0;
  uint32_t last_handle_ = 0;
  std::map<uint32_t, Object> objects_;
};

}  // namespace trefoil::simulator
