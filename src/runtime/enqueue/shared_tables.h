#pragma once

#include <span>
#include <vector>

#include "device/launch.h"
#include "runtime/enqueue/enqueue_setup.h"

namespace trefoil {

// A copy of a CommandRecord and of what follows it.
class ChildCommand {
 public:
  explicit ChildCommand(std::span<const uint64_t> words) : words_(words.begin(), words.end()) {}

  const lower::CommandRecord& record() const {
    return *reinterpret_cast<const lower::CommandRecord*>(words_.data());
  }
  bool is_marker() const { return record().block == lower::CommandRecord::marker; }
  std::span<const uint32_t> local_sizes() const {
    return {reinterpret_cast<const uint32_t*>(&record() + 1), record().local_count};
  }
  std::span<const uint32_t> wait_list() const {
    return {local_sizes().data() + local_sizes().size(), record().wait_count};
  }
  std::span<const std::byte> captures() const {
    return {reinterpret_cast<const std::byte*>(wait_list().data() + wait_list().size()),
            record().capture_size};
  }

 private:
  std::vector<uint64_t> words_;
};

// The runtime's side of lower/enqueue_state.h, for one launch from the host. It is used only while
// none of that launch's kernels runs.
class SharedTables {
 public:
  SharedTables(const EnqueueSetup& setup, const Device& device);
  SharedTables(const SharedTables&) = delete;
  SharedTables& operator=(const SharedTables&) = delete;
  ~SharedTables();

  device::GlobalBinding binding() const;

  // After kernels have run: what they have enqueued, in order. It also recycles events.
  std::vector<ChildCommand> collect();
  lower::EnqueueError last_error() const { return state_->last_error; }

  lower::QueueRoom& queue(uint32_t handle) const { return queues_[handle - 1]; }
  // Throws unless there is such an event.
  lower::EventSlot& event(uint32_t handle) const;

 private:
  template <typename Entry>
  Entry* table(uint64_t start) const {
    return reinterpret_cast<Entry*>(workspace_.memory.data() + start);
  }
  void note_taken_events();
  void recycle_events();

  const EnqueueSetup& setup_;
  const lower::EnqueueState layout_;
  const uint64_t size_;
  DeviceQueue::Workspace workspace_;
  lower::EnqueueState* state_;
  lower::QueueRoom* queues_;
  std::vector<uint32_t> taken_events_;  // Their indices.
  size_t next_recycling_ = 0;           // At this many.
};

}  // namespace trefoil
