#pragma once

// What TREFOIL_TRACE shows of queues and their commands. These objects exist only with a trace.

#include <atomic>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "runtime/schedule/execution.h"
#include "util/object_mutex.h"
#include "util/trace.h"

namespace trefoil {

class Command;
class Event;

// "read buffer" for CL_COMMAND_READ_BUFFER.
std::string_view command_name(cl_command_type type);

// A queue has as many tracks as it has had commands running at once.
class QueueTrace {
 public:
  explicit QueueTrace(const Device& device);

  const std::string& name() const { return name_; }
  // The first that is free from `start` on.
  trace::Track take_track(trace::Entries& entries, trace::Time start, trace::Time end);

 private:
  struct Lane {
    trace::Track track;
    trace::Time busy_until;
  };

  const std::string name_;
  ObjectMutex mutex_;
  std::vector<Lane> lanes_;
};

class CommandTrace {
 public:
  // Records the enqueue. `promised` is as for Command::enqueue().
  CommandTrace(Command& command, const Action* action, std::span<Event* const> wait_list,
               unsigned promised);

  const std::string& name() const { return name_; }
  void identify(trace::Details& details) const { details.add("command", slice_->number); }
  // Once the device has done it, or it has failed.
  void record_end(Command& command, cl_int outcome) noexcept;

 private:
  // A command may keep the slices of those that it waits for, but never their traces: that would
  // be a chain.
  struct Slice {
    uint64_t number;
    trace::Time start = 0;
    std::atomic<trace::Track> track = 0;  // Zero until `start` is known.
  };

  std::string wait_name() const { return name_ + " waits"; }

  const std::string name_;
  const std::shared_ptr<Slice> slice_;
  std::vector<std::shared_ptr<const Slice>> causes_;
  trace::Details details_;
  trace::Point enqueue_{};
  bool waits_ = false;  // For more than its turn in the queue.
};

}  // namespace trefoil
