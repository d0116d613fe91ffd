#include "runtime/schedule/command.h"

#include <algorithm>
#include <optional>

#include "device/screen.h"
#include "device/stream.h"
#include "runtime/objects/error.h"
#include "runtime/schedule/command_trace.h"
#include "runtime/schedule/engine.h"
#include "util/made_once.h"
#include "util/working.h"

namespace trefoil {
namespace {

constexpr cl_int dependency_failure = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;

// It needs the scheduler's lock.
std::list<const Queue*>& all_queues() {
  return made_once([] { return std::list<const Queue*>(); });
}

// A change of engines costs time, so only work that something could overlap goes aside.
Engine& engine_for(const Queue& queue, const Action* action) {
  Engine* aside = queue.device().copy_engine();
  if (!aside || !action || !action->can_run_aside()) return queue.device().engine();
  const Lock lock = lock_scheduler();
  const bool has_company = std::ranges::any_of(all_queues(), [&](const Queue* other) {
    return other != &queue && &other->context() == &queue.context() &&
           &other->device() == &queue.device();
  });
  return has_company || !queue.in_order() ? *aside : queue.device().engine();
}

void require_no_failure(Queue& queue) {
  const cl_int failure = std::exchange(queue.backlog().failure, CL_SUCCESS);
  if (failure != CL_SUCCESS) {
    fail(CL_OUT_OF_RESOURCES, "an earlier command of the queue failed with ", error_name(failure));
  }
}

}  // namespace

cl_ulong host_time() { return trace::now(); }

Queue::Queue(Context& context, Device& device, cl_command_queue_properties properties,
             QueueHints hints, std::vector<cl_queue_properties> property_list)
    : ContextObject(context),
      device_(device),
      properties_(properties),
      hints_(hints),
      property_list_(std::move(property_list)),
      backlog_(std::make_unique<Backlog>()) {
  if (trace::is_on()) backlog_->trace = std::make_unique<QueueTrace>(device);
  const Lock lock = lock_scheduler();
  backlog_->place = all_queues().insert(all_queues().end(), this);
}

Queue::~Queue() {
  const Lock lock = lock_scheduler();
  all_queues().erase(backlog_->place);
}

Command::Command(Queue& queue, cl_command_type type, ActionPointer action)
    : Event(queue.context(), CL_QUEUED),
      queue_(queue),
      engine_(engine_for(queue, action.get())),
      type_(type),
      action_(std::move(action)),
      observed_action_(action_) {
  if (profiled()) profile_.queued = host_time();
}

Command::~Command() = default;

Ref<Command> Command::enqueue(Queue& queue, cl_command_type type, std::span<Event* const> wait_list,
                              ActionPointer action, bool blocking, unsigned promised) {
  Ref<Command> command(new Command(queue, type, std::move(action)));
  std::optional<trace::Span> waiting;
  if (queue.backlog().trace) {
    command->profile_.queued = host_time();
    command->trace_ =
        std::make_unique<CommandTrace>(*command, command->action_.get(), wait_list, promised);
    if (blocking) waiting.emplace("wait", "blocking call");
  }
  Lock lock = lock_scheduler();
  command->engine().prepare();
  command->blockers_ = promised;
  command->join(wait_list);
  if (blocking) {
    command->wait(lock);
    require(command->status() != dependency_failure, dependency_failure,
            "an event in the wait list has failed");
    require(command->status() == CL_COMPLETE, command->status(), "the command failed");
    require_no_failure(queue);
  } else {
    command->engine().wake_soon();
  }
  return command;
}

template <typename Visit>
void Command::for_each_dependency(std::span<Event* const> wait_list, Visit&& visit) const {
  const auto visit_unless_passed = [&](Event& event, Tie tie) {
    if (event.finished()) return;
    if (!event.is_ahead_on(engine())) {
      visit(event, tie);
    } else if (tie == Tie::wait_list) {
      visit(event, Tie::stream);
    }
  };
  for (Event* event : wait_list) visit_unless_passed(*event, Tie::wait_list);
  const Queue::Backlog& backlog = queue_->backlog();
  if (follows_all_) {
    for (Command* earlier = backlog.newest; earlier; earlier = earlier->earlier_) {
      visit_unless_passed(*earlier, Tie::order);
      if (earlier->follows_all_) break;
    }
  } else if (backlog.barrier) {
    visit_unless_passed(*backlog.barrier, Tie::order);
  }
}

void Command::join(std::span<Event* const> wait_list) {
  const bool orders = type_ == CL_COMMAND_MARKER || type_ == CL_COMMAND_BARRIER;
  follows_all_ = queue_->in_order() || (orders && wait_list.empty());
  try {
    for_each_dependency(wait_list, [this](Event& event, Tie tie) {
      event.add_dependent(*this, tie);
      if (tie != Tie::stream) ++blockers_;
    });
  } catch (const std::bad_alloc&) {
    for_each_dependency(wait_list, [this](Event& event, Tie) {
      std::erase_if(event.dependents_, [this](auto& entry) { return entry.command == this; });
    });
    throw;
  }
  for (const Event* event : wait_list) {
    if (event->status() < CL_COMPLETE) outcome_ = dependency_failure;
  }

  Queue::Backlog& backlog = queue_->backlog();
  self_ = Ref<Event>(this);
  sequence_ = ++backlog.enqueued;
  earlier_ = std::exchange(backlog.newest, this);
  (earlier_ ? earlier_->later_ : backlog.oldest) = this;
  if (type_ == CL_COMMAND_BARRIER) backlog.barrier = this;
  if (blockers_ == 0) return make_ready();
  awaits_preparation_ = action_ && action_->is_worth_preparing();
  if (awaits_preparation_) engine().add_upcoming(*this);
}

void Command::keep_promise(Event* event) noexcept {
  const Lock lock = lock_scheduler();
  if (!event || event->finished()) {
    return hear_of_end(Tie::wait_list, event ? event->status() : dependency_failure);
  }
  const Tie tie = event->is_ahead_on(engine()) ? Tie::stream : Tie::wait_list;
  try {
    event->add_dependent(*this, tie);
  } catch (const std::bad_alloc&) {
    return hear_of_end(Tie::wait_list, CL_OUT_OF_HOST_MEMORY);
  }
  if (tie == Tie::stream) unblock();
}

bool Command::holds_up(const Command& other) const {
  std::array<const Command*, 16> reached{this};
  size_t count = 1;
  for (size_t index = 0; index < count; ++index) {
    if (reached[index] == &other) return true;
    for (const Dependent& dependent : reached[index]->dependents_) {
      if (count == reached.size()) break;
      reached[count++] = dependent.command;
    }
  }
  return false;
}

void Command::hear_of_end(Tie tie, cl_int status) noexcept {
  if (status != CL_COMPLETE && tie != Tie::order) {
    cl_int sound = CL_COMPLETE;
    outcome_.compare_exchange_strong(sound, dependency_failure);
  }
  if (tie != Tie::stream) unblock();
}

void Command::unblock() noexcept {
  if (--blockers_ > 0) return;
  make_ready();
  engine().wake_unless_served();
}

void Command::prepare(Lock& lock) noexcept {
  awaits_preparation_ = false;
  ++blockers_;
  try {
    const Working working;
    const Unlocked unlocked(lock);
    device::Stream stream(queue_->device().screen());
    action_->prepare(stream);
  } catch (const std::exception&) {
    // The command will meet the same failure, and report it.
  }
  unblock();
}

void Command::make_ready() noexcept {
  if (awaits_preparation_) engine().remove_upcoming(*this);
  if (profiled()) profile_.submitted = host_time();
  advance(CL_SUBMITTED);
  engine().add(*this);
}

void Command::run(Execution& execution) noexcept {
  if (!action_) return;
  std::optional<trace::Span> running;
  if (trace_ && !failed())
    running.emplace("run", trace_->name(), [this](auto& details) { trace_->identify(details); });
  attempt([&] {
    // Mesa's drivers may compile at any launch, and those of GPUs submit through threads.
    static LibraryUse launching;
    static LibraryUse submitting;
    const device::Caps& caps = queue_->device().screen().caps();
    const bool launches = action_->launches_kernels();
    std::optional<Working> working;
    if (!caps.survives_exit && (launches || !caps.cpu)) {
      working.emplace(launches ? launching : submitting);
    }
    if (&engine_ == queue_->device().copy_engine())
      return action_->run_aside(queue_->device().screen());
    action_->run(execution);
  });
}

void Command::drop_action() noexcept {
  if (trace_) trace_->record_end(*this, outcome_);
  action_.reset();
}

cl_int Command::report_failure() const noexcept {
  return report_exception(type_ == CL_COMMAND_NDRANGE_KERNEL ? "a running kernel" : "a command",
                          &context(), Unheard::printed);
}

void Command::let_device_proceed() noexcept {
  in_stream_ = true;
  for (Dependent& dependent : dependents_) {
    if (&dependent.command->engine() != &engine()) continue;
    dependent.command->unblock();
    if (dependent.tie == Tie::order) dependent.command = nullptr;
    dependent.tie = Tie::stream;
  }
  std::erase_if(dependents_, [](const Dependent& dependent) { return !dependent.command; });
}

Ref<Event> Command::complete() noexcept {
  profile_.completed = std::max(profile_.ended, profile_.completed);
  Queue::Backlog& backlog = queue_->backlog();
  (earlier_ ? earlier_->later_ : backlog.oldest) = later_;
  (later_ ? later_->earlier_ : backlog.newest) = earlier_;
  if (backlog.barrier == this) backlog.barrier = nullptr;
  if (failed() && outcome_ != dependency_failure) backlog.failure = outcome_;
  return conclude(outcome_);
}

void Command::hurry() const {
  if (finished()) return;
  const Lock lock = lock_scheduler();
  WorkerGroup::resume_all();
  engine().wake_now();
}

void Command::wait(Lock& lock) {
  wait_without_noticing_failure(lock);
  if (queue_->backlog().failure == status()) queue_->backlog().failure = CL_SUCCESS;
}

void Command::wait_without_noticing_failure(Lock& lock) {
  // In an out-of-order queue, an unrelated command might keep this thread for longer than it asked.
  const Command* only = queue_->in_order() ? nullptr : this;
  while (!finished()) {
    if (!engine().help(lock, *queue_, only)) sleep(lock);
  }
  engine().wake_soon();
}

void Command::finish_all(Queue& queue) {
  const trace::Span waiting("wait", "clFinish", [&](trace::Details& details) {
    details.add("queue", queue.backlog().trace->name());
  });
  Engine& engine = queue.device().engine();
  Lock lock = lock_scheduler();
  const Queue::Backlog& backlog = queue.backlog();
  const uint64_t last_sequence = backlog.enqueued;
  Command* const last = backlog.newest;
  while (backlog.oldest && backlog.oldest->sequence_ <= last_sequence) {
    if (!engine.help(lock, queue, nullptr)) (queue.in_order() ? last : backlog.oldest)->sleep(lock);
  }
  engine.wake_soon();
  require_no_failure(queue);
}

void Command::finish_users(const Context& context, const svm::Allocation& allocation) {
  // Either of a pair may become the last reference, so they are dropped after the lock.
  std::vector<std::pair<Ref<Command>, ActionPointer>> unfinished;
  Lock lock = lock_scheduler();
  for (const Queue* queue : all_queues()) {
    if (&queue->context() != &context) continue;
    for (Command* command = queue->backlog().oldest; command; command = command->later_) {
      unfinished.emplace_back(*command, nullptr).second = command->observed_action_.lock();
    }
  }
  for (const auto& [command, action] : unfinished) {
    // One that is running and has let go of its action is about to complete.
    if (action ? action->may_use(allocation) : command->status() == CL_RUNNING) {
      command->wait_without_noticing_failure(lock);
    }
  }
}

}  // namespace trefoil
