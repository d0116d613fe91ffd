#include "simulator/amd/isa/image.h"

#include <algorithm>
#include <cmath>

#include "sid.h"
#include "simulator/amd/fault.h"

namespace trefoil::simulator {
namespace {

// The address of a tiled image has a pattern for the memory channels in the bits below its tiles.
uint64_t tile_size(unsigned swizzle_mode) {
  constexpr std::array<uint64_t, 8> sizes{256,      4 << 10, 64 << 10, 64 << 10,
                                          64 << 10, 4 << 10, 64 << 10, 256 << 10};
  return sizes[swizzle_mode / 4];
}

// Negative for the border.
int64_t wrap(int64_t index, int64_t size, unsigned mode) {
  const auto modulo = [&](int64_t period) { return (index % period + period) % period; };
  switch (mode) {
    case V_008F30_SQ_TEX_WRAP: return modulo(size);
    case V_008F30_SQ_TEX_MIRROR: return std::min(modulo(2 * size), 2 * size - 1 - modulo(2 * size));
    case V_008F30_SQ_TEX_CLAMP_LAST_TEXEL: return std::clamp<int64_t>(index, 0, size - 1);
    case V_008F30_SQ_TEX_CLAMP_BORDER: return index < size ? index : -1;
    default: throw Fault("addressing mode ", mode, " is not simulated");
  }
}

// The texels on one axis that a coordinate takes, with the weight of the second.
struct Span {
  std::array<int64_t, 2> indices;
  double weight;
};

// The sampler keeps 8 bits of a coordinate's fraction.
Span span_of(double coordinate, int64_t size, unsigned mode, bool linear, bool truncates) {
  const double steps = std::isnan(coordinate) ? 0 : std::clamp(coordinate, -0x1p40, 0x1p40) * 256;
  const int64_t fixed = int64_t(truncates && !linear ? std::floor(steps) : std::nearbyint(steps)) -
                        (linear ? 128 : 0);
  return {{wrap(fixed >> 8, size, mode), wrap((fixed >> 8) + 1, size, mode)},
          linear ? double(fixed & 255) / 256 : 0};
}

}  // namespace

Image::Image(Wave& wave, std::span<const uint32_t, 8> words, bool coherent)
    : wave_(wave),
      coherent_(coherent),
      format_(wave.generation, field(words[1], 20, wave.generation == Generation::rdna2 ? 9 : 8),
              words[3]) {
  if (G_00A018_COMPRESSION_EN(words[6])) throw Fault("compressed images are not simulated");
  if (G_00A00C_LAST_LEVEL_GFX10(words[3])) throw Fault("levels and samples are not simulated");
  const unsigned type = G_00A00C_TYPE(words[3]);
  const bool flat = type == V_008F1C_SQ_RSRC_IMG_1D || type == V_008F1C_SQ_RSRC_IMG_2D;
  const int64_t width = (G_00A004_WIDTH_LO(words[1]) | field(words[2], 0, 12) << 2) + 1;
  first_layer_ = flat ? 0 : field(words[4], 16, 13);
  size_ = {width, int64_t(field(words[2], 14, 14) + 1),
           flat ? 1 : int64_t(field(words[4], 0, 13) + 1 - first_layer_)};

  const unsigned swizzle_mode = G_00A00C_SW_MODE(words[3]);
  base_ = join_words(words[0], field(words[1], 0, 8)) << 8 & -tile_size(swizzle_mode);
  row_pitch_ = width * format_.size();
  if (swizzle_mode == 0) {
    // An image with no depth may have its pitch in that field.
    if (flat) row_pitch_ = std::max(row_pitch_, (field(words[4], 0, 14) + 1) * format_.size());
    row_pitch_ = (row_pitch_ + 255) & ~uint64_t{255};
  }
}

std::optional<uint64_t> Image::address(const Position& position) const {
  for (unsigned axis = 0; axis < 3; ++axis) {
    if (position[axis] < 0 || position[axis] >= size_[axis]) return std::nullopt;
  }
  const auto [column, row, layer] = position;
  return base_ + ((first_layer_ + layer) * size_[1] + row) * row_pitch_ + column * format_.size();
}

Texel Image::load(const Position& position) const {
  std::array<std::byte, sizeof(Texel)> bytes{};
  if (const auto place = address(position)) {
    wave_.unit->vector_cache.load(*wave_.memory, *place, std::span(bytes).first(format_.size()),
                                  coherent_);
  }
  return format_.unpack(bytes.data());
}

void Image::store(const Position& position, const Texel& texel) const {
  std::array<std::byte, sizeof(Texel)> bytes{};
  format_.pack(texel, bytes.data());
  if (const auto place = address(position)) {
    wave_.unit->vector_cache.store(*wave_.memory, *place, std::span(bytes).first(format_.size()));
  }
}

Texel Image::sample(std::span<const uint32_t, 4> sampler, const std::array<float, 3>& coordinates,
                    unsigned axes, bool unnormalized) const {
  // That is what a load outside the image gives.
  if (G_008F3C_BORDER_COLOR_TYPE(sampler[3]) != V_008F3C_SQ_TEX_BORDER_COLOR_TRANS_BLACK) {
    throw Fault("only a border of zeros is simulated");
  }
  unnormalized |= G_008F30_FORCE_UNNORMALIZED(sampler[0]);
  const bool linear = G_008F38_XY_MAG_FILTER(sampler[2]) & 1;
  std::array<Span, 3> spans{};
  spans[2] = span_of(std::nearbyint(coordinates[2]), size_[2], V_008F30_SQ_TEX_CLAMP_LAST_TEXEL,
                     false, true);
  for (unsigned axis = 0; axis < axes; ++axis) {
    const float coordinate = coordinates[axis] * (unnormalized ? 1 : float(size_[axis]));
    spans[axis] = span_of(coordinate, size_[axis], field(sampler[0], 3 * axis, 3), linear,
                          G_008F30_TRUNC_COORD(sampler[0]));
  }
  const auto corner_texel = [&](unsigned corner) {
    return load({spans[0].indices[corner & 1], spans[1].indices[corner >> 1 & 1],
                 spans[2].indices[corner >> 2]});
  };
  if (!linear || format_.is_integer()) return corner_texel(0);

  std::array<double, 4> sums{};
  for (unsigned corner = 0; corner < 8; ++corner) {
    double weight = 1;
    for (unsigned axis = 0; axis < 3; ++axis) {
      weight *= field(corner, axis, 1) ? spans[axis].weight : 1 - spans[axis].weight;
    }
    if (weight == 0) continue;
    const Texel texel = corner_texel(corner);
    for (unsigned component = 0; component < 4; ++component) {
      sums[component] += weight * std::bit_cast<float>(texel[component]);
    }
  }
  Texel result;
  std::ranges::transform(sums, result.begin(),
                         [](float sum) { return std::bit_cast<uint32_t>(sum); });
  return result;
}

}  // namespace trefoil::simulator
