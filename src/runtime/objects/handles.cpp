#include "runtime/objects/handles.h"

#include <pthread.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>

namespace trefoil::handles {

struct Slot {
  const void* dispatch_table = nullptr;
  std::atomic<Object*> object = nullptr;
  Slot* next_free = nullptr;
  uint64_t generation = 0;
};

namespace {

// Free slots are reused oldest first, and never the last few, so that a stale handle stays invalid
// for a good while.
constexpr size_t resting_slots = 1024;

constexpr size_t block_size(size_t block) { return 2 * resting_slots << block; }

// All of this is trivially destructible, since the driver is used while the process exits.
const void* dispatch_table = nullptr;
std::array<std::atomic<Slot*>, 32> blocks;
std::mutex mutex;
size_t block_count = 0;
Slot* oldest_free = nullptr;
Slot* newest_free = nullptr;
size_t free_count = 0;

void append_free(Slot* slot) {
  (newest_free ? newest_free->next_free : oldest_free) = slot;
  newest_free = slot;
  ++free_count;
}

void grow() {
  const size_t size = block_size(block_count);
  Slot* block = new Slot[size];
  for (Slot* slot = block; slot != block + size; ++slot) {
    slot->dispatch_table = dispatch_table;
    append_free(slot);
  }
  blocks[block_count++] = block;
}

}  // namespace

void set_dispatch_table(const void* table) {
  dispatch_table = table;
  pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); }, [] { mutex.unlock(); });
}

Slot* allocate(Object& object) {
  const std::lock_guard lock(mutex);
  if (free_count <= resting_slots) grow();
  Slot* slot = oldest_free;
  oldest_free = slot->next_free;
  --free_count;
  slot->object.store(&object, std::memory_order_release);
  return slot;
}

void invalidate(Slot* slot) noexcept { slot->object.store(nullptr, std::memory_order_release); }

void free(Slot* slot) noexcept {
  invalidate(slot);
  const std::lock_guard lock(mutex);
  ++slot->generation;
  append_free(slot);
}

uint64_t generation(const Slot* slot) noexcept { return slot->generation; }

Object* hold_if_living(const Slot* slot, uint64_t generation,
                       bool (*hold)(const Object&)) noexcept {
  const std::lock_guard lock(mutex);
  Object* object = slot->generation == generation ? slot->object.load() : nullptr;
  return object && hold(*object) ? object : nullptr;
}

Object* find(const void* handle) noexcept {
  for (size_t index = 0; const Slot* block = blocks[index]; ++index) {
    const uintptr_t offset = uintptr_t(handle) - uintptr_t(block);
    if (offset < block_size(index) * sizeof(Slot) && offset % sizeof(Slot) == 0) {
      return block[offset / sizeof(Slot)].object;
    }
  }
  return nullptr;
}

}  // namespace trefoil::handles
