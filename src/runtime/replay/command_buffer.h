#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <vector>

#include "runtime/replay/mutable_launch.h"
#include "runtime/schedule/queue.h"
#include "util/object_mutex.h"

namespace trefoil {

// Commands that are recorded once, and then enqueued as one any number of times. An enqueued one
// holds the actions as they were, so it sees no later update and outlives this object. Thread-safe.
class CommandBuffer final
    : public ContextObject<cl_command_buffer_khr, CL_INVALID_COMMAND_BUFFER_KHR> {
 public:
  // Commands are numbered from 1 in the order of their recording.
  using SyncPoint = cl_sync_point_khr;
  // New forms of some of the launches.
  using Changes = std::map<MutableLaunch*, LaunchForm>;

  // `properties` is as the application gave it, or empty.
  CommandBuffer(Queue& queue, bool is_mutable, std::vector<cl_properties> properties);

  Queue& queue() const { return *queue_; }
  bool is_mutable() const { return is_mutable_; }
  std::span<const cl_properties> properties() const { return properties_; }
  cl_command_buffer_state_khr state() const;

  // Throws unless a command that waits for those may be added.
  void check_addition(std::span<const SyncPoint> wait_list) const;
  // A null action does nothing. `launch` is the handle of the command, if it has one.
  SyncPoint add(ActionPointer action, MutableLaunch* launch = nullptr);
  void finalize();

  // Nothing changes if `draft` throws. It runs under the lock, and may read the launches' forms.
  void update(const std::function<void(Changes&)>& draft);
  LaunchForm form_of(const MutableLaunch& launch) const;

  // All the commands as they are now. Throws unless the buffer is executable.
  ActionPointer replay();

 private:
  void require_recording() const;

  const Ref<Queue> queue_;
  const bool is_mutable_;
  const std::vector<cl_properties> properties_;

  mutable ObjectMutex mutex_;
  bool is_finalized_ = false;
  std::vector<ActionPointer> actions_;
  std::vector<Ref<MutableLaunch>> launches_;
  size_t incomplete_ = 0;  // Launches that still lack an argument.
  ActionPointer replay_;   // Null until it is needed, and after an update.
};

}  // namespace trefoil
