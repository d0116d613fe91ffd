#pragma once

// What a checked kernel and the runtime agree on. The kernel's argument block is longer than its
// layout says: the rest holds the facts of each object, the limits, and the probes' entries.

#include <cstdint>
#include <string_view>
#include <vector>

#include "nir/positions.h"

namespace trefoil::lower {

// A piece of memory that an access must stay within.
struct CheckedObject {
  // A `stored` one is in the program's storage. The last three are variables, whose addresses only
  // the kernel knows.
  enum class Kind : uint8_t { null, argument, stored, constant, local, own };

  uint64_t place = 0;  // An argument's index, or the offset in the storage.
  uint64_t size = 0;   // Of all but an argument.
  uint32_t name = 0;
  Kind kind = Kind::null;
  bool read_only = false;
};

// What a launch tells the kernel of an object.
struct ObjectFacts {
  uint64_t before = 0;  // From its start to the pointer that the kernel is given.
  uint64_t size = 0;
  uint64_t writable_size = 0;
  uint32_t shadow_distance = 0;
  uint32_t watched = 0;  // Whether its accesses can race.
};

// The record of which bits of a private object have been written lies this far after them.
inline uint32_t shadow_distance(uint64_t size) { return (size + 15) & ~uint64_t{15}; }

// An index is valid if it is less than `count` after `first`, as unsigned numbers of its width.
struct IndexRange {
  uint64_t first = 0;
  uint64_t count = 0;
};

// An access of `bytes` at `index * stride + displacement` from a pointer.
struct IndexedAccess {
  enum class Index : uint8_t { signed_32, unsigned_32, signed_64 };

  int64_t stride = 1;
  int64_t displacement = 0;
  uint32_t bytes = 0;
  Index index = Index::signed_64;
  bool writes = false;

  IndexRange valid_indices(const ObjectFacts& object) const;
  auto operator<=>(const IndexedAccess&) const = default;  // NOLINT(modernize-use-nullptr)
};

// Asks a launch for an IndexRange, at `offset` in the block.
struct IndexLimit {
  IndexedAccess access;
  uint32_t object = 0;
  uint32_t offset = 0;
};

// Where a value that nothing wrote came from. They are numbered from one.
struct UnwrittenSource {
  uint32_t name = 0;
  PositionId read = 0;
};

// One probe. Its first operand is the work-item's number in the range, counted row by row.
struct CheckSite {
  enum class Kind : uint8_t {
    overrun,            // An access was left out. It passes the offset and the object.
    locate,             // Passes an address, and the pointer that it was made from. The answer is
                        // zero if it is bad, and else one more than the shadow's distance.
    declare,            // Passes the address of `object`.
    touch,              // An access that might race. It passes the address and what is written.
    read_shadow,        // Passes an address. The answer has the bits that nothing has written.
    write_shadow,       // Passes an address and those bits.
    clear_shadow,       // Passes an address at which all is written.
    unwritten_use,      // Passes the source.
    arrive,             // Just before a barrier.
    leave,              // Just after it.
    sub_group_barrier,  // Passes the size of a sub-group.
  };
  enum class Order : uint8_t { plain, is_volatile, atomic };
  enum class Use : uint8_t { branch, address, global_store, atomic_operand, image_store, print };
  static constexpr uint32_t any_object = UINT32_MAX;

  uint32_t entry_offset = 0;
  uint32_t object = any_object;
  uint16_t bytes = 0;
  PositionId position = 0;
  Kind kind{};
  Order order{};
  Use use{};
  uint8_t granule = 1;  // The address and the size are multiples of this.
  bool writes = false;
  bool result_is_used = false;
  // The memory that an access may be in, or that a barrier orders.
  bool local = false;
  bool global = false;
};

struct CheckCatalog {
  std::string_view name(uint32_t start) const { return &names[start]; }
  bool empty() const { return block_size == 0; }

  std::vector<CheckedObject> objects;
  std::vector<IndexLimit> limits;
  std::vector<CheckSite> sites;
  std::vector<UnwrittenSource> sources;
  std::vector<char> names;  // Each ends in a zero.
  uint32_t facts_offset = 0;
  uint32_t block_size = 0;
  bool runs_in_groups = false;  // One thread runs all of a work-group before it starts another.
};

}  // namespace trefoil::lower
