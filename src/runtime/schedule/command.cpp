#include "runtime/schedule/command.h"

#include <chrono>
#include <optional>

#include "device/screen.h"
#include "runtime/objects/error.h"
#include "runtime/schedule/engine.h"
#include "util/library_use.h"

namespace trefoil {
namespace {

constexpr cl_int dependency_failure = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;

void require_no_failure(Queue& queue) {
  const cl_int failure = std::exchange(queue.backlog().failure, CL_SUCCESS);
  if (failure != CL_SUCCESS) {
    fail(CL_OUT_OF_RESOURCES, "an earlier command of the queue failed with ", error_name(failure));
  }
}

}  // namespace

cl_ulong host_time() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

Queue::Queue(Context& context, Device& device, cl_command_queue_properties properties,
             std::vector<cl_queue_properties> property_list)
    : ContextObject(context),
      device_(device),
      properties_(properties),
      property_list_(std::move(property_list)),
      backlog_(std::make_unique<Backlog>()) {}

Queue::~Queue() = default;

Command::Command(Queue& queue, cl_command_type type, std::unique_ptr<Action> action)
    : Event(queue.context(), CL_QUEUED),
      queue_(queue),
      engine_(queue.device().engine()),
      type_(type),
      action_(std::move(action)) {
  if (profiled()) profile_.queued = host_time();
}

Ref<Command> Command::enqueue(Queue& queue, cl_command_type type, std::span<Event* const> wait_list,
                              std::unique_ptr<Action> action, bool blocking) {
  Ref<Command> command(new Command(queue, type, std::move(action)));
  Lock lock = lock_scheduler();
  command->engine().prepare();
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
  const auto visit_unless_passed = [&](Event& event, bool shares_failure) {
    if (event.finished()) return;
    const auto* command = event.type() == CL_COMMAND_USER ? nullptr : static_cast<Command*>(&event);
    if (command && command->in_stream_ && &command->engine() == &engine()) return;
    visit(event, shares_failure);
  };
  for (Event* event : wait_list) visit_unless_passed(*event, true);
  const Queue::Backlog& backlog = queue_->backlog();
  if (follows_all_) {
    for (Command* earlier = backlog.newest; earlier; earlier = earlier->earlier_) {
      visit_unless_passed(*earlier, false);
      if (earlier->follows_all_) break;
    }
  } else if (backlog.barrier) {
    visit_unless_passed(*backlog.barrier, false);
  }
}

void Command::join(std::span<Event* const> wait_list) {
  const bool orders = type_ == CL_COMMAND_MARKER || type_ == CL_COMMAND_BARRIER;
  follows_all_ = queue_->in_order() || (orders && wait_list.empty());
  try {
    for_each_dependency(wait_list, [this](Event& event, bool shares_failure) {
      event.dependents_.push_back({this, shares_failure});
      if (!event.self_) event.self_ = event;
      ++blockers_;
    });
  } catch (const std::bad_alloc&) {
    for_each_dependency(wait_list, [this](Event& event, bool) {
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
  if (blockers_ == 0) make_ready();
}

void Command::unblock(bool dependency_failed) noexcept {
  if (dependency_failed) outcome_ = dependency_failure;
  if (--blockers_ > 0) return;
  make_ready();
  engine().wake_unless_served();
}

void Command::make_ready() noexcept {
  if (profiled()) profile_.submitted = host_time();
  advance(CL_SUBMITTED);
  engine().add(*this);
}

void Command::run(Execution& execution) noexcept {
  if (!action_) return;
  attempt([&] {
    // Mesa's drivers may compile at any launch, and those of GPUs submit through threads.
    static LibraryUse::Kind launching;
    static LibraryUse::Kind submitting;
    const gallium::Caps& caps = queue_->device().screen().caps();
    const bool launches = type_ == CL_COMMAND_NDRANGE_KERNEL || type_ == CL_COMMAND_TASK;
    std::optional<LibraryUse> use;
    if (caps.driver != gallium::Driver::lanepipe && (launches || !caps.cpu)) {
      use.emplace(launches ? launching : submitting);
    }
    action_->run(execution);
  });
}

cl_int Command::report_failure() const noexcept {
  return report_exception(type_ == CL_COMMAND_NDRANGE_KERNEL ? "a running kernel" : "a command",
                          &context());
}

void Command::let_device_proceed() noexcept {
  in_stream_ = true;
  std::erase_if(dependents_, [this](const Dependent& dependent) {
    if (&dependent.command->engine() != &engine()) return false;
    dependent.command->unblock(false);
    return true;
  });
}

Ref<Event> Command::complete() noexcept {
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
  Crew::resume_all();
  engine().wake_now();
}

void Command::wait(Lock& lock) {
  // Any other command of an out-of-order queue might keep this thread for longer than it asked.
  const Command* only = queue_->in_order() ? nullptr : this;
  while (!finished()) {
    if (!engine().help(lock, *queue_, only)) sleep(lock);
  }
  engine().wake_soon();
  if (queue_->backlog().failure == status()) queue_->backlog().failure = CL_SUCCESS;
}

void Command::finish_all(Queue& queue) {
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

}  // namespace trefoil
