#pragma once

#include <array>

#include "compiler/nir/nir_builder.h"

namespace trefoil::lanepipe {

// Column, row, and slice or layer. A coordinate that the image lacks is null.
using Pixel = std::array<nir_def*, 3>;

// Builds the NIR that reads and writes the pixels of one bound image.
class ShaderImage {
 public:
  ShaderImage(nir_builder* builder, unsigned slot, pipe_format format, glsl_sampler_dim shape,
              bool layered);

  unsigned axes() const { return axes_; }
  bool layered() const { return layered_; }
  nir_def* size(unsigned axis) const;
  nir_def* sizes() const;
  Pixel pixel(nir_def* coordinates) const;

  // Outside the image, this gives the border colour or else the nearest pixel.
  nir_def* load(const Pixel& pixel, bool border) const;
  // Outside the image, this does nothing. Programs written on GPUs rely on that.
  void store(const Pixel& pixel, nir_def* colour) const;

  // As nir/raw_images.h describes them.
  nir_def* load_bytes(const Pixel& place, unsigned count) const;
  void store_bytes(const Pixel& place, nir_def* value, unsigned count) const;

 private:
  nir_def* field(size_t offset, unsigned bit_size) const;
  nir_def* contains(const Pixel& pixel, unsigned axes) const;
  nir_def* row_holds(nir_def* column, unsigned count) const;
  nir_def* byte_address(nir_def* column, nir_def* row) const;
  nir_def* address(const Pixel& pixel) const;

  nir_builder* b;
  unsigned slot_;
  pipe_format format_;
  unsigned bytes_;
  unsigned axes_;
  bool layered_;
};

}  // namespace trefoil::lanepipe
