#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>

#include "device/stream.h"

namespace trefoil::device {

inline bool in_texture(const Place& place) {
  return place.address.resource && place.address.resource->is_texture();
}

// Cuts a box into few pieces of at most `most_bytes`, and a row only if it is longer than that.
// `visit` gets how far each is from the first corner, and its size.
template <typename Visit>
void for_each_slab(const Extent& size, uint64_t most_bytes, const Visit& visit) {
  const Extent step{std::min(size[0], most_bytes), std::max<uint64_t>(most_bytes / size[0], 1),
                    std::max<uint64_t>(most_bytes / size[0] / size[1], 1)};
  for (uint64_t slice = 0; slice < size[2]; slice += step[2]) {
    for (uint64_t row = 0; row < size[1]; row += step[1]) {
      for (uint64_t byte = 0; byte < size[0]; byte += step[0]) {
        visit(Extent{byte, row, slice},
              Extent{std::min(step[0], size[0] - byte), std::min(step[1], size[1] - row),
                     std::min(step[2], size[2] - slice)});
      }
    }
  }
}

// A texture's rows are never cut.
inline Place moved(Place place, const Extent& by) {
  if (in_texture(place)) {
    std::ranges::transform(place.origin, by, place.origin.begin(), std::plus{});
  } else {
    place.address = place.address + by[0] + by[1] * place.row_pitch + by[2] * place.slice_pitch;
  }
  return place;
}

}  // namespace trefoil::device
