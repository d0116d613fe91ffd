#include "runtime/memory/mirrored_bytes.h"

#include <algorithm>
#include <list>
#include <mutex>

#include "runtime/memory/storage.h"
#include "util/made_once.h"
#include "util/u_math.h"
#include "util/vma.h"

namespace trefoil {

// A storage, and which of its bytes are free. It ends with its last piece.
class MirroredBytes::Arena : public std::enable_shared_from_this<Arena> {
 public:
  // Those that small pieces come from, the newest first.
  struct Shared {
    ObjectMutex mutex;
    std::list<std::weak_ptr<Arena>> arenas;
  };

  Arena(const Context& context, const device::Screen& screen, uint64_t size)
      : context_(context),
        storage_(std::make_shared<Storage>(context, device::MirroredBuffer(screen, size))) {
    util_vma_heap_init(&free_, device::Address::of(storage_->host()).offset, size);
    free_.alloc_high = false;
  }
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena() { util_vma_heap_finish(&free_); }

  bool belongs_to(const Context& context) const { return &context == &context_; }
  const std::shared_ptr<Storage>& storage() const { return storage_; }

  // Null if there is no room.
  std::shared_ptr<std::byte> take(uint64_t size, uint64_t alignment) {
    std::unique_lock lock(mutex_);
    const device::Address piece{nullptr, util_vma_heap_alloc(&free_, size, alignment)};
    lock.unlock();
    if (piece.offset == 0) return nullptr;
    return {piece.host(), [arena = shared_from_this(), piece, size](std::byte*) {
              const std::lock_guard guard(arena->mutex_);
              util_vma_heap_free(&arena->free_, piece.offset, size);
            }};
  }

 private:
  const Context& context_;
  const std::shared_ptr<Storage> storage_;
  ObjectMutex mutex_;
  util_vma_heap free_{};
};

MirroredBytes::MirroredBytes(Context& context, const device::Screen& screen, size_t size,
                             size_t alignment) {
  // Kernels get better code for pointers into different storages, so a large piece has its own.
  constexpr uint64_t largest_small = 512 << 10, shared_size = 8 << 20;
  alignment = std::max(alignment, device::HostMemory::alignment);
  // With one byte more, the end of an array is never the start of another.
  const uint64_t taken = align64(size + 1, device::HostMemory::alignment);
  const auto take_from = [&](Arena& arena) {
    begin_ = arena.take(taken, alignment);
    storage_ = arena.storage();
  };
  if (const uint64_t room = taken + alignment; room > largest_small) {
    take_from(
        *std::make_shared<Arena>(context, screen, align64(room, device::MirroredBuffer::granule)));
  } else {
    Arena::Shared& shared = made_once([] { return Arena::Shared(); });
    const std::lock_guard lock(shared.mutex);
    shared.arenas.remove_if([](const auto& arena) { return arena.expired(); });
    for (auto next = shared.arenas.begin(); !begin_ && next != shared.arenas.end(); ++next) {
      if (const auto arena = next->lock(); arena && arena->belongs_to(context)) take_from(*arena);
    }
    if (!begin_) {
      const auto arena = std::make_shared<Arena>(context, screen, shared_size);
      shared.arenas.push_front(arena);
      take_from(*arena);
    }
  }
  buffer_ = make_buffer(context, {CL_MEM_USE_HOST_PTR, begin()}, size);
  // Applications do fill a new allocation without mapping it.
  buffer_->migrate(nullptr, buffer_->storage_range(), false);
}

Ref<Buffer> MirroredBytes::make_buffer(Context& context, const MemoryRequest& request,
                                       size_t size) const {
  return make_ref<Buffer>(context, request, size, storage_,
                          static_cast<std::byte*>(request.host) - storage_->host());
}

}  // namespace trefoil
