#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "device/vulkan/features.h"

struct nir_shader;

namespace trefoil::device::vulkan {

// An image or a sampler that a shader uses. Its binding is its place in the list.
struct Descriptor {
  enum class Type { texture, buffer_texture, image, buffer_image, sampler };

  Type type;
  unsigned slot;  // Textures, images and samplers are each numbered on their own.

  bool operator==(const Descriptor&) const = default;
};

struct Spirv {
  std::vector<uint32_t> words;
  std::vector<Descriptor> descriptors;
  bool uses_sub_groups = false;
};

// Writes a kernel that lower_for_vulkan() has seen, and whose group and local memory have their
// sizes, as a compute shader. Throws CodeFailure.
Spirv write_spirv(nir_shader* shader, const Features& features);

}  // namespace trefoil::device::vulkan
