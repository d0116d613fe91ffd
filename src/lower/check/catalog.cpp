#include "lower/check/catalog.h"

#include <algorithm>

namespace trefoil::lower {
namespace {

// With room for any product of a size and a stride.
__extension__ using Wide = __int128;

Wide divide_down(Wide dividend, Wide divisor) {
  return dividend / divisor - (dividend % divisor < 0 ? 1 : 0);
}

}  // namespace

IndexRange IndexedAccess::valid_indices(const ObjectFacts& object) const {
  const Wide start = -Wide{object.before} - displacement;
  const Wide size = writes ? object.writable_size : object.size;
  const unsigned bits = index == Index::signed_64 ? 64 : 32;
  const Wide least = index == Index::unsigned_32 ? 0 : -(Wide{1} << (bits - 1));
  const Wide most_indices = (Wide{1} << bits) - 1;
  const Wide first = std::max(-divide_down(-start, stride), least);
  const Wide last = std::min(divide_down(start + size - bytes, stride), least + most_indices);
  return {static_cast<uint64_t>(first),
          static_cast<uint64_t>(std::clamp<Wide>(last - first + 1, 0, most_indices))};
}

}  // namespace trefoil::lower
