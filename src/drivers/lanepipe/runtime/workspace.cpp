#include "drivers/lanepipe/runtime/workspace.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <new>

#include "util/u_math.h"

namespace trefoil::lanepipe {
namespace {

constexpr uint64_t workspace_alignment = 128;
constexpr uint64_t largest_kept = 4 << 20;

// Frees a thread's block when it ends. A thread_local's destructor would also run before the exit
// handlers, which may still launch kernels.
pthread_key_t owner() {
  static const pthread_key_t key = [] {
    pthread_key_t made{};
    pthread_key_create(&made, std::free);
    return made;
  }();
  return key;
}

}  // namespace

Workspace::Block& Workspace::kept() {
  thread_local Block block{};
  if (!pthread_getspecific(owner())) block = {};
  return block;
}

Workspace::~Workspace() {
  for (const PartialSum& partial : partial_sums_) {
    if (partial.sum != 0) std::atomic_ref(*partial.address) += partial.sum;
  }
  if (block_.size <= largest_kept) return;
  std::free(block_.address);
  pthread_setspecific(owner(), nullptr);
}

void Workspace::provide(Frame& frame, uint64_t shared_bytes, const Footprint& footprint) {
  const uint64_t carried = align64(shared_bytes + 2 * uint64_t{shared_margin}, workspace_alignment);
  const uint64_t scratch = align64(carried + footprint.carried_bytes, workspace_alignment);
  const uint64_t partial_sums = align64(scratch + footprint.scratch_bytes, workspace_alignment);
  const uint64_t size =
      partial_sums + (footprint.partial_sums ? partial_sum_count * sizeof(PartialSum) : 0);
  if (size > block_.size) {
    std::free(block_.address);
    block_.address = static_cast<std::byte*>(std::aligned_alloc(workspace_alignment, size));
    block_.size = block_.address ? size : 0;
    pthread_setspecific(owner(), block_.address);
    if (!block_.address) throw std::bad_alloc();
  }
  frame.shared = block_.address + shared_margin;
  frame.carried = block_.address + carried;
  frame.scratch = block_.address + scratch;
  if (!footprint.partial_sums) return;
  frame.partial_sums = reinterpret_cast<PartialSum*>(block_.address + partial_sums);
  partial_sums_ = {frame.partial_sums, partial_sum_count};
  std::ranges::fill(partial_sums_, PartialSum{});
}

}  // namespace trefoil::lanepipe
