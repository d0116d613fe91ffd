#include "device/host_transfer.h"

#include <algorithm>
#include <cstring>

#include "util/thread_pool.h"

namespace trefoil::device {
namespace {

// Calls `work(row, offset, size)` for pieces that cover the rows and start at multiples of `unit`.
template <typename Work>
void for_each_piece(const Rows& rows, uint64_t unit, unsigned most_threads, const Work& work) {
  // Less than this is done before another thread has woken.
  constexpr uint64_t least_parallel = 1 << 20;
  const uint64_t length = rows.length();
  if (rows.count() * length < least_parallel) {
    for (uint64_t row = 0; row < rows.count(); ++row) work(row, 0, length);
    return;
  }
  const uint64_t piece = (64 << 10) / unit * unit;
  const uint64_t pieces = (length + piece - 1) / piece;
  share_out(rows.count() * pieces, {.most_threads = most_threads}, [&](Claims& claims) {
    while (const auto claimed = claims.next()) {
      for (uint64_t begin = claimed->begin; begin < claimed->end;) {
        const uint64_t first = begin % pieces;
        const uint64_t count = std::min(claimed->end - begin, pieces - first);
        work(begin / pieces, first * piece, std::min(count * piece, length - first * piece));
        begin += count;
      }
    }
  });
}

// The C library moves middling sizes with one string instruction. On some AMD processors that takes
// five times as long if the target lies just past the source within a page, as memory from malloc
// does beside a buffer. Smaller pieces are moved with vectors.
void move_bytes(std::byte* to, const std::byte* from, uint64_t size) {
  constexpr uint64_t page = 4 << 10;
  constexpr uint64_t piece = 2 << 10;
  const uint64_t lead = reinterpret_cast<uintptr_t>(to) - reinterpret_cast<uintptr_t>(from);
  const bool slow = lead >= size && lead % page != 0 && lead % page < 64;
  for (uint64_t done = 0; done < size; done += slow ? piece : size) {
    std::memmove(to + done, from + done, slow ? std::min(piece, size - done) : size);
  }
}

void fill_bytes(std::byte* to, uint64_t size, std::span<const std::byte> pattern) {
  // Doubling stops at a source that stays in the first-level cache.
  constexpr uint64_t longest_source = 8 << 10;
  std::memcpy(to, pattern.data(), pattern.size());
  uint64_t source = pattern.size();
  for (uint64_t done = source; done < size;) {
    const uint64_t step = std::min(source, size - done);
    std::memcpy(to + done, to, step);
    done += step;
    if (source < longest_source) source = done;
  }
}

}  // namespace

void copy_host(const Rows& rows, unsigned most_threads) {
  // Reading a CL_MEM_USE_HOST_PTR buffer into its own memory is allowed.
  if (rows.count() == 1 && rows.to(0) == rows.from(0)) return;
  for_each_piece(rows, 1, most_threads, [&](uint64_t row, uint64_t offset, uint64_t size) {
    move_bytes(rows.to(row).host() + offset, rows.from(row).host() + offset, size);
  });
}

void copy_host(std::byte* to, const std::byte* from, uint64_t size) {
  copy_host(Rows({Address::of(to)}, {Address::of(from)}, {size, 1, 1}));
}

void fill_host(const Rows& rows, std::span<const std::byte> pattern, unsigned most_threads) {
  const bool one_value = std::ranges::count(pattern, pattern[0]) == std::ssize(pattern);
  for_each_piece(rows, pattern.size(), most_threads,
                 [&](uint64_t row, uint64_t offset, uint64_t size) {
                   std::byte* to = rows.to(row).host() + offset;
                   if (one_value) {
                     std::memset(to, std::to_integer<int>(pattern[0]), size);
                   } else {
                     fill_bytes(to, size, pattern);
                   }
                 });
}

}  // namespace trefoil::device
