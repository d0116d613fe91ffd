#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "simulator/amd/machine/wave.h"

namespace trefoil::simulator {

// Four integers, or the bits of four floats.
using Texel = std::array<uint32_t, 4>;

// How a descriptor says that texels are stored.
class Format {
 public:
  enum class Number { unorm, snorm, unsigned_integer, signed_integer, real, srgb };
  struct Layout {
    std::array<unsigned, 4> widths;  // From the lowest bits.
    Number number;
  };

  // `selectors` is the descriptor's fourth word, which says what channel each component is.
  Format(Generation generation, unsigned code, uint32_t selectors);

  unsigned size() const { return size_; }
  Number number() const { return layout_.number; }
  bool is_integer() const {
    return number() == Number::unsigned_integer || number() == Number::signed_integer;
  }
  uint32_t one() const;

  // `bytes` has room for the largest texel.
  Texel unpack(const std::byte* bytes) const;
  void pack(const Texel& components, std::byte* bytes) const;

 private:
  Layout layout_;
  uint32_t selectors_;
  unsigned size_;
  std::array<std::optional<unsigned>, 4> component_of_;  // Each channel.
};

}  // namespace trefoil::simulator
