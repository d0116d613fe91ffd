#include "runtime/memory/residency.h"

#include <algorithm>

namespace trefoil {

Residency::Parts::iterator Residency::split_at(uint64_t offset) {
  if (offset >= size_) return parts_.end();
  const auto part = std::prev(parts_.upper_bound(offset));
  return parts_.try_emplace(part, offset, part->second);
}

bool Residency::has(ByteRange range, Copies copy) const {
  return range.begin == range.end ||
         std::all_of(std::prev(parts_.upper_bound(range.begin)), parts_.lower_bound(range.end),
                     [=](const auto& part) { return part.second & copy; });
}

void Residency::fetch_missing(ByteRange range, Copies copy,
                              const std::function<Copies(ByteRange, Copies)>& fetch) {
  if (has(range, copy)) return;
  const auto last = split_at(range.end);
  for (auto part = split_at(range.begin); part != last; ++part) {
    if (part->second & copy) continue;
    // Neighbours with the same holders make one transfer.
    auto next = std::next(part);
    while (next != last && next->second == part->second) next = parts_.erase(next);
    part->second |= fetch({part->first, next == last ? range.end : next->first}, part->second);
  }
}

void Residency::set_only_holder(ByteRange range, Copies copy) {
  if (range.begin == range.end) return;
  const auto last = split_at(range.end);
  const auto part = split_at(range.begin);
  part->second = copy;
  parts_.erase(std::next(part), last);
  if (last != parts_.end() && last->second == copy) parts_.erase(last);
  if (part != parts_.begin() && std::prev(part)->second == copy) parts_.erase(part);
}

}  // namespace trefoil
