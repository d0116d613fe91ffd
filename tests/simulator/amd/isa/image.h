#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "simulator/amd/isa/formats.h"

namespace trefoil::simulator {

// An image descriptor, for one level with one sample.
//
// Only shaders ever see the bytes of a tiled image, so those are simply kept in rows.
class Image {
 public:
  // Column, row, and slice or layer.
  using Position = std::array<int64_t, 3>;

  Image(Wave& wave, std::span<const uint32_t, 8> words, bool coherent);

  const Format& format() const { return format_; }
  const Position& size() const { return size_; }

  // Outside the image a load gives zeros, and a store does nothing.
  Texel load(const Position& position) const;
  void store(const Position& position, const Texel& texel) const;

  // With the first `axes` coordinates filtered as `sampler` says. The third is a layer otherwise.
  Texel sample(std::span<const uint32_t, 4> sampler, const std::array<float, 3>& coordinates,
               unsigned axes, bool unnormalized) const;

 private:
  std::optional<uint64_t> address(const Position& position) const;

  Wave& wave_;
  bool coherent_;
  Format format_;
  uint64_t base_;
  uint64_t row_pitch_;
  int64_t first_layer_;
  Position size_;
};

}  // namespace trefoil::simulator
