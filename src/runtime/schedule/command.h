#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <list>
#include <memory>
#include <span>

#include "runtime/schedule/event.h"
#include "runtime/schedule/execution.h"
#include "runtime/schedule/queue.h"

namespace trefoil {

class CommandTrace;
class QueueTrace;

// Nanoseconds on the clock of profiling and of the timer calls.
cl_ulong host_time();

// The times of CL_PROFILING_COMMAND_*.
struct Profile {
  cl_ulong queued = 0;
  cl_ulong submitted = 0;
  cl_ulong started = 0;
  cl_ulong ended = 0;
  cl_ulong completed = 0;  // Later than `ended` if its kernel has enqueued others.
};

// An event that stands for work on a queue. It is CL_QUEUED while it waits for other events, and
// CL_SUBMITTED once it only waits for its device's engine.
class Command final : public Event {
 public:
  // A marker or barrier with no wait list waits for all that came before it. With `blocking`, this
  // waits, and throws if the command or an earlier one of the queue has failed. The command also
  // waits for `promised` events that are not known yet.
  static Ref<Command> enqueue(Queue& queue, cl_command_type type, std::span<Event* const> wait_list,
                              ActionPointer action, bool blocking, unsigned promised = 0);
  // Waits for all that is in the queue now, and throws if the device failed to do some of it.
  static void finish_all(Queue& queue);
  // Waits for the commands in the context's queues that may use the allocation, and for no others
  // that have yet to start: those may be waiting for the caller.
  static void finish_users(const Context& context, const svm::Allocation& allocation);

  cl_command_type type() const override { return type_; }
  Queue& queue() const { return *queue_; }
  // Whether its times are taken, for the application or for the trace.
  bool profiled() const { return trace_ || (queue_->properties() & CL_QUEUE_PROFILING_ENABLE); }
  const CommandTrace* trace() const { return trace_.get(); }
  // The engine fills `started` and `ended`.
  Profile& profile() { return profile_; }
  // For an application that shows interest without waiting.
  void hurry() const;
  // Names one of the promised events. Null stands for one that has failed.
  void keep_promise(Event* event) noexcept;

  // For the engine, with no lock held. After a failure, later steps are skipped.
  template <typename Step>
  void attempt(Step&& step) noexcept {
    try {
      if (outcome_ == CL_COMPLETE) step();
    } catch (...) {
      outcome_ = report_failure();
    }
  }
  void run(Execution& execution) noexcept;
  // Once the device has done its work, and the profile is filled.
  void drop_action() noexcept;
  bool failed() const { return outcome_ != CL_COMPLETE; }

  // For the engine, with the lock held.
  // Whether it is `other`, or `other` waits for it. It looks only a short way.
  bool holds_up(const Command& other) const;
  // Lets go of the lock meanwhile. The command does not become ready before this has ended.
  void prepare(Lock& lock) noexcept;
  void start() noexcept { advance(CL_RUNNING); }
  // The work is in the device's stream, so what follows on that device need not wait for its end.
  void let_device_proceed() noexcept;
  // The device has done its work. The result may be the last reference: drop it after the lock.
  [[nodiscard]] Ref<Event> complete() noexcept;

 private:
  friend class Event;
  friend class CommandList;

  Command(Queue& queue, cl_command_type type, ActionPointer action);
  ~Command() override;

  void wait(Lock& lock) override;
  void wait_without_noticing_failure(Lock& lock);
  bool is_ahead_on(const Engine& other) const override { return in_stream_ && &engine_ == &other; }
  Engine& engine() const { return engine_; }
  cl_int report_failure() const noexcept;
  template <typename Visit>
  void for_each_dependency(std::span<Event* const> wait_list, Visit&& visit) const;
  void join(std::span<Event* const> wait_list);
  void hear_of_end(Tie tie, cl_int status) noexcept;
  void unblock() noexcept;
  void make_ready() noexcept;

  Ref<Queue> queue_;
  Engine& engine_;
  cl_command_type type_;
  ActionPointer action_;
  // For other threads, since the engine drops the action with no lock held.
  const std::weak_ptr<const Action> observed_action_;
  Profile profile_;
  std::unique_ptr<CommandTrace> trace_;
  std::atomic<cl_int> outcome_ = CL_COMPLETE;
  unsigned blockers_ = 0;
  bool awaits_preparation_ = false;
  bool follows_all_ = false;  // It waits for every earlier command of its queue.
  bool in_stream_ = false;
  uint64_t sequence_ = 0;
  Command* earlier_ = nullptr;  // Among the queue's unfinished commands.
  Command* later_ = nullptr;
  Command* next_in_list_ = nullptr;
};

// Commands by their queues' priority, and then in order of arrival. A command is in one list at
// most, and adding one cannot fail.
class CommandList {
 public:
  bool empty() const { return !first_; }

  void push(Command& command) {
    Command*& last = last_[level_of(command)];
    Command* before = last;
    for (size_t level = level_of(command); !before && level < last_.size(); ++level) {
      before = last_[level];
    }
    command.next_in_list_ = std::exchange(before ? before->next_in_list_ : first_, &command);
    last = &command;
  }

  // Removes the first command that is `wanted`; null if there is none.
  template <typename Predicate>
  Command* take(Predicate&& wanted) {
    Command* previous = nullptr;
    for (Command* command = first_; command; command = command->next_in_list_) {
      if (wanted(*command)) {
        (previous ? previous->next_in_list_ : first_) = command->next_in_list_;
        if (Command*& last = last_[level_of(*command)]; command == last) {
          last = previous && level_of(*previous) == level_of(*command) ? previous : nullptr;
        }
        return command;
      }
      previous = command;
    }
    return nullptr;
  }
  Command* take() {
    return take([](const Command&) { return true; });
  }

 private:
  static size_t level_of(const Command& command) {
    return static_cast<size_t>(command.queue().hints().priority);
  }

  Command* first_ = nullptr;
  std::array<Command*, 3> last_{};  // Of each priority.
};

struct Queue::Backlog {
  Command* oldest = nullptr;  // Of the unfinished commands.
  Command* newest = nullptr;
  Command* barrier = nullptr;  // The newest, if it is unfinished.
  uint64_t enqueued = 0;
  // Of a command that the device failed to do, until the application has been told. Without this,
  // a program that keeps no events would read wrong results and see no error.
  cl_int failure = CL_SUCCESS;
  std::list<const Queue*>::iterator place;  // Among all queues.
  std::unique_ptr<QueueTrace> trace;
};

}  // namespace trefoil
