#pragma once

// The block of bytes in constant buffer 0 through which a launch talks to a kernel. Its layout is
// the same on every device, and is known before the kernel is lowered.

#include <array>
#include <cstdint>
#include <vector>

#include "program/kernel_info.h"

namespace trefoil::lower {

// The start of the block. A range that is too large for the device, or whose groups differ in size,
// is launched in pieces; the `first_` members say where a piece begins.
struct HiddenArguments {
  std::array<uint64_t, 3> first_global_id;
  std::array<uint64_t, 3> first_group_id;
  std::array<uint64_t, 3> global_offset;
  std::array<uint64_t, 3> global_size;
  std::array<uint64_t, 3> group_count;
  std::array<uint32_t, 3> enqueued_group_size;
  uint32_t dimensions;
  uint64_t constant_data;
  uint64_t program_storage;
  uint64_t printf_buffer;
  uint64_t enqueue_state;
  uint32_t launch_number;  // Among those that share that state.
};

// What the block holds for an image. The image itself is bound to a slot.
struct ImageArgument {
  uint32_t channel_order;
  uint32_t channel_type;
};

// Drivers read the block in rows of this many bytes, and it is aligned to one.
inline constexpr uint32_t argument_alignment = 16;

// Textures, images and samplers each take their slots in the order of the arguments.
struct ArgumentLayout {
  explicit ArgumentLayout(const compiler::KernelInfo& kernel);

  std::vector<uint32_t> offsets;
  uint32_t size = 0;
  uint32_t textures = 0;  // Read-only images.
  uint32_t images = 0;
};

}  // namespace trefoil::lower
