#include "runtime/enqueue/family.h"

#include <cstring>

#include "runtime/objects/error.h"
#include "runtime/schedule/command.h"
#include "util/thread_pool.h"

namespace trefoil {
namespace {

using lower::EnqueueError;
using lower::EventSlot;
using lower::EventStatus;

// What a round enqueues must fit the queues, so it is no larger than keeps the threads busy.
constexpr size_t largest_round = 256;

bool is_finished(const EventSlot& event) { return event.status <= EventStatus::complete; }

const char* reason_for(EnqueueError error) {
  switch (error) {
    case EnqueueError::invalid_queue:
      return "CLK_INVALID_QUEUE: the queue is null, as the default one is until the host makes it";
    case EnqueueError::queue_full: return "CLK_DEVICE_QUEUE_FULL: CL_QUEUE_SIZE is too small";
    case EnqueueError::invalid_range:
      return "CLK_INVALID_NDRANGE: the local size is too large, or does not suit the global size";
    case EnqueueError::invalid_wait_list:
      return "CLK_INVALID_EVENT_WAIT_LIST: an event is invalid, or the list and its count disagree";
    case EnqueueError::invalid_argument_size: return "CLK_INVALID_ARG_SIZE: a local size is zero";
    case EnqueueError::no_event_left: return "CLK_EVENT_ALLOCATION_FAILURE: no event is left";
    default: return "CLK_OUT_OF_RESOURCES: the block needs more local memory than the device has";
  }
}

}  // namespace

Family::Family(const EnqueueSetup& setup, Execution& execution,
               std::span<const device::GlobalBinding> memory)
    : setup_(setup),
      execution_(execution),
      tables_(setup, execution.device()),
      inheritance_{setup, execution.device(), {memory.begin(), memory.end()}, tables_.binding()} {}

void Family::run_descendants() {
  execution_.note_end();
  accept(tables_.collect());
  while (true) {
    std::erase_if(awaited_user_events_, [&](uint32_t event) {
      if (!is_finished(tables_.event(event))) return false;
      wake_waiters(event);
      return true;
    });
    if (ready_.empty()) break;
    run_round();
  }
  report_refusal();
  require(waiters_.empty(), CL_OUT_OF_RESOURCES, "a command that descends from kernel '",
          setup_.kernel_name, "' waits for ",
          awaited_user_events_.empty() ? "an event that cannot complete before it"
                                       : "a user event whose status no kernel has set");
  require(completions_[0].status == CL_COMPLETE, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
          "a command that descends from kernel '", setup_.kernel_name,
          "' was skipped, since an event that it waited for has status ", completions_[0].status);
}

// The kernel has had its error code, and the launch does not fail. But few kernels look at that.
void Family::report_refusal() const {
  if (tables_.last_error() == EnqueueError::none) return;
  try {
    fail(CL_OUT_OF_RESOURCES, "a call in kernel '", setup_.kernel_name,
         "' or its blocks failed with ", reason_for(tables_.last_error()));
  } catch (const Error&) {
    report_exception("a running kernel", setup_.context.get());
  }
}

void Family::accept(std::vector<ChildCommand> commands) {
  for (ChildCommand& command : commands) {
    const lower::CommandRecord& record = command.record();
    const uint32_t outer = round_.empty() ? 0 : round_.at(record.parent).completion;
    const uint32_t completion = join(outer, record.event);
    if (record.wait_count == 0) {
      make_ready({std::move(command), completion});
      continue;
    }
    const auto child = std::make_shared<Child>(Child{std::move(command), completion});
    child->blockers = record.wait_count;
    for (const uint32_t event :
         std::vector(child->command.wait_list().begin(), child->command.wait_list().end())) {
      const EventSlot& slot = tables_.event(event);
      auto& waiters = waiters_[event];
      if (waiters.empty() && slot.status == EventStatus::unset) {
        awaited_user_events_.push_back(event);
      }
      waiters.push_back(child);
      if (is_finished(slot)) wake_waiters(event);
    }
  }
}

uint32_t Family::join(uint32_t outer, uint32_t event) {
  ++completions_[outer].unfinished;
  if (event == 0) return outer;
  if (free_completions_.empty()) {
    free_completions_.push_back(completions_.size());
    completions_.emplace_back();
  }
  const uint32_t own = free_completions_.back();
  free_completions_.pop_back();
  completions_[own] = {event, outer};
  return own;
}

// In order of arrival no command starves. But depth first, a recursion needs far less room.
void Family::make_ready(Child child) {
  const lower::QueueRoom& room = tables_.queue(child.command.record().queue);
  ready_.insert(room.used > room.size / 2 ? ready_.begin() : ready_.end(), std::move(child));
}

void Family::run_round() {
  round_.clear();
  // Each command of a round may need room for children of its own.
  for (bool has_room = true; has_room && !ready_.empty() && round_.size() < largest_round;) {
    const lower::CommandRecord& record =
        round_.emplace_back(std::move(ready_.front())).command.record();
    ready_.pop_front();
    lower::QueueRoom& room = tables_.queue(record.queue);
    room.used -= record.size;
    has_room = round_.size() * record.size * 64 < room.size - room.used;
  }
  if (round_.size() > 1 && thread_count() > 1 && execution_.most_threads() == 0) {
    share_out_round();
  } else {
    for (uint32_t number = 0; number < round_.size(); ++number) run(number, execution_.stream());
  }
  accept(tables_.collect());
  for (const Child& child : round_) leave(child.completion, child.status);
}

void Family::run(uint32_t number, device::Stream& stream) {
  const Child& child = round_[number];
  const bool is_timed = child.command.record().event != 0;
  if (is_timed) completions_[child.completion].started = host_time();
  if (child.status == CL_COMPLETE && !child.command.is_marker()) {
    launch_child(child.command, number, inheritance_, stream);
  }
  const uint64_t compiling = stream.take_compile_time().count();
  if (!is_timed) return;
  Completion& own = completions_[child.completion];
  own.ended = host_time();
  own.started = std::min<cl_ulong>(own.started + compiling, own.ended);
}

// A thread that runs out of commands helps with the launches of the others.
void Family::share_out_round() {
  const auto take_part = [&](Claims& claims) {
    std::list<device::Stream> own;
    std::unique_lock lock(streams_mutex_);
    if (!idle_streams_.empty()) own.splice(own.end(), idle_streams_, idle_streams_.begin());
    lock.unlock();
    if (own.empty()) own.emplace_back(execution_.device().screen());
    while (const std::optional<Interval> chunk = claims.next()) {
      for (uint64_t number = chunk->begin; number < chunk->end; ++number) run(number, own.front());
    }
    lock.lock();
    idle_streams_.splice(idle_streams_.end(), own);
  };
  const auto count = static_cast<int64_t>(round_.size());
  time_of_launch_ = share_out(count, {.expected = time_of_launch_ * count}, take_part) / count;
}

void Family::leave(uint32_t completion, cl_int status) {
  while (true) {
    Completion& own = completions_[completion];
    if (status != CL_COMPLETE) own.status = status;
    if (--own.unfinished != 0) return;
    EventSlot& event = tables_.event(own.event);
    event.status = static_cast<EventStatus>(own.status);
    event.times = {own.ended - own.started, host_time() - own.started};
    if (event.profile_destination != 0) {
      std::memcpy(device::Address{nullptr, event.profile_destination}.host(), event.times.data(),
                  sizeof event.times);
    }
    --event.references;
    wake_waiters(own.event);
    free_completions_.push_back(completion);
    completion = own.outer;
    status = own.status;
  }
}

void Family::wake_waiters(uint32_t event) {
  const auto found = waiters_.extract(event);
  if (!found) return;
  EventSlot& slot = tables_.event(event);
  for (const std::shared_ptr<Child>& child : found.mapped()) {
    --slot.references;
    if (slot.status != EventStatus::complete) child->status = static_cast<cl_int>(slot.status);
    if (--child->blockers == 0) make_ready(std::move(*child));
  }
}

}  // namespace trefoil
