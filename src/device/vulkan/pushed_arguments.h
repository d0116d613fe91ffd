#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "compiler/nir/nir.h"

namespace trefoil::device::vulkan {

// What a shader may need of a launch besides its arguments.
struct LaunchValues {
  uint64_t block_address = 0;
  std::array<uint32_t, 3> range{};  // In work-items. It is NIR's global size.
};

// The parts of the argument block that a kernel gets as push constants. It reads any others from a
// copy of the block in memory, whose address is then the first push constant.
class PushedArguments {
 public:
  static constexpr uint32_t most_bytes = 256;

  // Rewrites the shader's loads from the block.
  PushedArguments(nir_shader* shader, uint32_t room);

  bool needs_block() const { return needs_block_; }
  uint32_t size() const { return size_; }
  void fill(std::span<std::byte> pushed, std::span<const std::byte> block,
            const LaunchValues& values) const;

 private:
  struct Part {
    uint32_t offset;  // In the block.
    uint32_t size;
    uint32_t place = 0;

    bool operator==(const Part& other) const {
      return offset == other.offset && size == other.size;
    }
  };

  static std::vector<Part> parts_of(const nir_intrinsic_instr* load);
  void choose_parts(const nir_shader* shader, uint32_t room);

  std::vector<Part> parts_;
  std::optional<uint32_t> range_place_;
  uint32_t size_ = 0;
  bool needs_block_ = false;
};

}  // namespace trefoil::device::vulkan
