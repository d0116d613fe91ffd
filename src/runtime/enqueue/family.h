#pragma once

#include <chrono>
#include <deque>
#include <list>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "device/stream.h"
#include "runtime/enqueue/child_launch.h"
#include "runtime/schedule/execution.h"

namespace trefoil {

// One run of a launch from the host, with all that descends from it. No event can leave a family,
// so it needs nothing of the scheduler: it runs in rounds within the host's command. Each round
// shares out the commands that are ready among the threads, and then reads what they have enqueued.
class Family {
 public:
  // `memory` is what the first kernel can reach.
  Family(const EnqueueSetup& setup, Execution& execution,
         std::span<const device::GlobalBinding> memory);

  // For the first kernel.
  const device::GlobalBinding& tables() const { return inheritance_.tables; }
  // Once that has ended. Throws if a descendant has failed, or can never start.
  void run_descendants();

 private:
  // An event completes with the last descendant of its command. Commands with no event count in
  // their nearest ancestor's, so a kernel may enqueue itself for ever.
  struct Completion {
    uint32_t event = 0;  // Zero for the host's.
    uint32_t outer = 0;
    uint32_t unfinished = 1;
    cl_int status = CL_COMPLETE;
    cl_ulong started = 0;
    cl_ulong ended = 0;
  };
  struct Child {
    ChildCommand command;
    uint32_t completion;
    uint32_t blockers = 0;
    cl_int status = CL_COMPLETE;  // If it is not, the command is skipped.
  };

  void accept(std::vector<ChildCommand> commands);
  uint32_t join(uint32_t outer, uint32_t event);
  void make_ready(Child child);
  void run_round();
  void run(uint32_t number, device::Stream& stream);
  void share_out_round();
  void leave(uint32_t completion, cl_int status);
  void wake_waiters(uint32_t event);
  void report_refusal() const;

  const EnqueueSetup& setup_;
  Execution& execution_;
  SharedTables tables_;
  const Inheritance inheritance_;

  std::vector<Completion> completions_{1};
  std::vector<uint32_t> free_completions_;
  std::deque<Child> ready_;
  std::vector<Child> round_;
  std::unordered_map<uint32_t, std::vector<std::shared_ptr<Child>>> waiters_;  // By event.
  std::vector<uint32_t> awaited_user_events_;

  std::chrono::nanoseconds time_of_launch_ = std::chrono::microseconds(2);
  std::mutex streams_mutex_;
  std::list<device::Stream> idle_streams_;
};

}  // namespace trefoil
