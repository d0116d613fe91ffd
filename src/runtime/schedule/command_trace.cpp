#include "runtime/schedule/command_trace.h"

#include <algorithm>
#include <mutex>

#include "runtime/objects/error.h"
#include "runtime/schedule/command.h"

namespace trefoil {
namespace {

std::atomic<unsigned> next_queue = 1;
std::atomic<uint64_t> next_command = 1;

}  // namespace

QueueTrace::QueueTrace(const Device& device)
    : name_(concat("queue ", next_queue++, " on ", device.name())) {}

trace::Track QueueTrace::take_track(trace::Entries& entries, trace::Time start, trace::Time end) {
  const std::lock_guard lock(mutex_);
  auto lane =
      std::ranges::find_if(lanes_, [=](const Lane& each) { return each.busy_until <= start; });
  if (lane == lanes_.end()) lane = lanes_.insert(lane, {entries.add_track(name_), 0});
  lane->busy_until = end;
  return lane->track;
}

CommandTrace::CommandTrace(Command& command, const Action* action,
                           std::span<Event* const> wait_list, unsigned promised)
    : name_(action && !action->name().empty() ? action->name() : command_name(command.type())),
      slice_(std::make_shared<Slice>()),
      waits_(promised != 0) {
  slice_->number = next_command++;
  identify(details_);
  details_.add("type", command_name(command.type()));
  details_.add("queue", command.queue().backlog().trace->name());
  if (action) action->describe(details_);
  std::string listed;
  for (const Event* event : wait_list) {
    const auto* cause = dynamic_cast<const Command*>(event);
    if (cause) causes_.push_back(cause->trace()->slice_);
    listed += listed.empty() ? "" : ", ";
    listed += cause ? concat("command ", causes_.back()->number) : "a user event";
    waits_ |= !event->finished();
  }
  if (!listed.empty()) details_.add("wait_list", listed);

  trace::record([&](trace::Entries& entries) {
    enqueue_ = {entries.this_thread(), command.profile().queued};
    entries.add_slice("enqueue", "enqueue " + name_, enqueue_, trace::now(), details_);
    if (waits_) entries.begin_wait(slice_->number, wait_name(), enqueue_.time, details_);
  });
}

void CommandTrace::record_end(Command& command, cl_int outcome) noexcept {
  trace::record([&](trace::Entries& entries) {
    const Profile& profile = command.profile();
    // A GPU gives no times for a command that has failed.
    const trace::Time start = profile.started != 0 ? profile.started : trace::now();
    const trace::Time end = std::max(profile.ended, start);
    details_.add_microseconds("waited_for_events_us", profile.submitted - profile.queued);
    details_.add_microseconds("waited_for_device_us", start - profile.submitted);
    if (outcome != CL_COMPLETE) details_.add("error", error_name(outcome));

    const trace::Point point{command.queue().backlog().trace->take_track(entries, start, end),
                             start};
    if (waits_) entries.end_wait(slice_->number, wait_name(), profile.submitted);
    entries.add_slice("command", name_, point, end, details_);
    entries.add_arrow(enqueue_, point);
    for (const auto& cause : causes_) {
      if (const trace::Track track = cause->track) entries.add_arrow({track, cause->start}, point);
    }
    slice_->start = start;
    slice_->track = point.track;
  });
}

}  // namespace trefoil
