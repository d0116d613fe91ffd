#pragma once

#include <map>
#include <vector>

#include "device/vulkan/spirv.h"
#include "device/vulkan/writing.h"

namespace trefoil::device::vulkan {

// Writes what a kernel does with images, and declares each one that it uses.
class Images {
 public:
  explicit Images(Writing& writing);

  void write(nir_tex_instr* read);
  // False if the intrinsic is for no image.
  bool write(nir_intrinsic_instr* access);

  const std::vector<Descriptor>& descriptors() const { return descriptors_; }

 private:
  // An argument has no type of texel, so it has a variable for each that it is accessed with.
  struct Use {
    bool is_texture;
    unsigned slot;
    glsl_sampler_dim shape;
    bool is_array;
    Kind texel;
  };

  Id type_of(const Use& use);
  Id load(const Descriptor& descriptor, Id type);
  Id load(const Use& use);
  void write_size(const Use& use, nir_def* size);
  void take_texel(nir_def* result, Id texel, Kind kind);
  Words fence_operands(SpvImageOperandsMask publication);

  Writing& writing_;
  Module& module_;
  bool is_fenced_ = false;
  std::vector<Descriptor> descriptors_;
  std::map<std::pair<uint32_t, Id>, Id> variables_;  // By binding and type.
};

}  // namespace trefoil::device::vulkan
