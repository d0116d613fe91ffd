#include "simulator/amd/isa/formats.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

#include "sid.h"
#include "simulator/amd/fault.h"
#include "simulator/amd/isa/operands.h"

namespace trefoil::simulator {
namespace {

using enum Format::Number;

struct Known {
  unsigned rdna2, rdna3;
  Format::Layout layout;
};

// A name lists the channels from the highest bits.
#define FORMAT(name, number, ...)                                                         \
  Known {                                                                                 \
    V_008F0C_GFX10_FORMAT_##name, V_008F0C_GFX11_FORMAT_##name, { {__VA_ARGS__}, number } \
  }
#define INTEGERS(name, ...)                           \
  FORMAT(name##_UINT, unsigned_integer, __VA_ARGS__), \
      FORMAT(name##_SINT, signed_integer, __VA_ARGS__)
#define FRACTIONS(name, ...) \
  FORMAT(name##_UNORM, unorm, __VA_ARGS__), FORMAT(name##_SNORM, snorm, __VA_ARGS__)
constexpr Known known_formats[] = {
    INTEGERS(8, 8),
    FRACTIONS(8, 8),
    INTEGERS(8_8, 8, 8),
    FRACTIONS(8_8, 8, 8),
    INTEGERS(8_8_8_8, 8, 8, 8, 8),
    FRACTIONS(8_8_8_8, 8, 8, 8, 8),
    FORMAT(8_8_8_8_SRGB, srgb, 8, 8, 8, 8),
    INTEGERS(16, 16),
    FRACTIONS(16, 16),
    FORMAT(16_FLOAT, real, 16),
    INTEGERS(16_16, 16, 16),
    FRACTIONS(16_16, 16, 16),
    FORMAT(16_16_FLOAT, real, 16, 16),
    INTEGERS(16_16_16_16, 16, 16, 16, 16),
    FRACTIONS(16_16_16_16, 16, 16, 16, 16),
    FORMAT(16_16_16_16_FLOAT, real, 16, 16, 16, 16),
    INTEGERS(32, 32),
    FORMAT(32_FLOAT, real, 32),
    INTEGERS(32_32, 32, 32),
    FORMAT(32_32_FLOAT, real, 32, 32),
    INTEGERS(32_32_32_32, 32, 32, 32, 32),
    FORMAT(32_32_32_32_FLOAT, real, 32, 32, 32, 32),
    INTEGERS(2_10_10_10, 10, 10, 10, 2),
    FRACTIONS(2_10_10_10, 10, 10, 10, 2),
    FORMAT(5_6_5_UNORM, unorm, 5, 6, 5),
    FORMAT(1_5_5_5_UNORM, unorm, 5, 5, 5, 1),
};
#undef FRACTIONS
#undef INTEGERS
#undef FORMAT

uint32_t float_bits(float value) { return std::bit_cast<uint32_t>(value); }

uint32_t unpack_channel(uint32_t bits, unsigned width, Format::Number number) {
  const auto fraction = [=] { return double(bits) / double(low_bits(width)); };
  switch (number) {
    case unsigned_integer: return bits;
    case signed_integer: return sign_extend(bits, width);
    case unorm: return float_bits(fraction());
    case snorm:
      return float_bits(
          std::max(double(sign_extend(bits, width)) / double(low_bits(width - 1)), -1.0));
    case real: return width == 32 ? bits : float_bits(half_to_double(bits));
    case srgb: break;
  }
  return float_bits(fraction() <= 0.04045 ? fraction() / 12.92
                                          : std::pow((fraction() + 0.055) / 1.055, 2.4));
}

int64_t pack_channel(uint32_t bits, unsigned width, Format::Number number) {
  const double value = std::bit_cast<float>(bits);
  const double number_or_zero = std::isnan(value) ? 0 : value;
  const int64_t most_signed = low_bits(width - 1);
  switch (number) {
    case unsigned_integer: return std::min<uint64_t>(bits, low_bits(width));
    case signed_integer: return std::clamp<int64_t>(int32_t(bits), -most_signed - 1, most_signed);
    case unorm: return std::llrint(std::clamp(number_or_zero, 0.0, 1.0) * double(low_bits(width)));
    case snorm: return std::llrint(std::clamp(number_or_zero, -1.0, 1.0) * double(most_signed));
    case real: return width == 32 ? bits : truncate_to_half(value);
    case srgb: break;
  }
  throw Fault("the hardware cannot store sRGB");
}

}  // namespace

Format::Format(Generation generation, unsigned code, uint32_t selectors) : selectors_(selectors) {
  const auto* known = std::ranges::find(
      known_formats, code, generation == Generation::rdna2 ? &Known::rdna2 : &Known::rdna3);
  if (known == std::end(known_formats)) throw Fault("format ", code, " is not simulated");
  layout_ = known->layout;
  size_ = std::reduce(layout_.widths.begin(), layout_.widths.end()) / 8;
  for (unsigned component = 4; component-- > 0;) {
    const unsigned selector = field(selectors, 3 * component, 3);
    if (selector >= V_008F0C_SQ_SEL_X) component_of_[selector - V_008F0C_SQ_SEL_X] = component;
  }
}

uint32_t Format::one() const { return is_integer() ? 1 : float_bits(1); }

Texel Format::unpack(const std::byte* bytes) const {
  unsigned __int128 bits = 0;
  std::memcpy(&bits, bytes, sizeof bits);
  Texel channels{0, 0, 0, one()};
  for (unsigned channel = 0; channel < 4 && layout_.widths[channel]; ++channel) {
    const unsigned width = layout_.widths[channel];
    channels[channel] = unpack_channel(field(bits, 0, width), width,
                                       channel == 3 && number() == srgb ? unorm : number());
    bits >>= width;
  }
  Texel components;
  for (unsigned component = 0; component < 4; ++component) {
    const unsigned selector = field(selectors_, 3 * component, 3);
    components[component] = selector >= V_008F0C_SQ_SEL_X   ? channels[selector - V_008F0C_SQ_SEL_X]
                            : selector == V_008F0C_SQ_SEL_1 ? one()
                                                            : 0;
  }
  return components;
}

void Format::pack(const Texel& components, std::byte* bytes) const {
  unsigned __int128 bits = 0;
  for (unsigned channel = 4; channel-- > 0;) {
    const unsigned width = layout_.widths[channel];
    bits <<= width;
    if (const auto component = component_of_[channel]; component && width != 0) {
      bits |= field(pack_channel(components[*component], width, number()), 0, width);
    }
  }
  std::memcpy(bytes, &bits, sizeof bits);
}

}  // namespace trefoil::simulator
