#include "runtime/enqueue/shared_tables.h"

#include <algorithm>
#include <memory>

#include "lower/arguments.h"
#include "runtime/objects/error.h"
#include "util/u_math.h"

namespace trefoil {
namespace {

using lower::CommandRecord;
using lower::EnqueueState;
using lower::EventSlot;

uint64_t room_of(const EnqueueSetup& setup) {
  uint64_t bytes = 0;
  for (const Ref<DeviceQueue>& queue : setup.queues) bytes += queue->size();
  return bytes;
}

// Beside the events that the device promises there is one for each command that fits the queues.
EnqueueState lay_out(const EnqueueSetup& setup, const Device& device) {
  EnqueueState state{.default_queue = setup.default_queue,
                     .queue_count = static_cast<uint32_t>(setup.queues.size())};
  state.event_count = std::min<uint64_t>(
      device.limits().max_device_events + room_of(setup) / sizeof(CommandRecord), INT32_MAX);
  uint64_t end = sizeof state + setup.blocks.size() * sizeof(lower::BlockFacts);
  const auto place = [&](uint64_t bytes) {
    const uint64_t start = align64(end, alignof(EnqueueState));
    end = start + bytes;
    return start;
  };
  state.queues = place(state.queue_count * sizeof(lower::QueueRoom));
  state.events = place(state.event_count * sizeof(EventSlot));
  state.free_events = place(state.event_count * sizeof(uint32_t));
  state.records = place(0);
  return state;
}

DeviceQueue::Workspace workspace_for(const EnqueueSetup& setup, uint64_t size) {
  if (setup.queues.empty()) return {device::HostMemory(size), size};
  return setup.queues.front()->take_workspace(size);
}

}  // namespace

SharedTables::SharedTables(const EnqueueSetup& setup, const Device& device)
    : setup_(setup),
      layout_(lay_out(setup, device)),
      size_(layout_.records + room_of(setup)),
      workspace_(workspace_for(setup, size_)),
      state_(std::construct_at(table<EnqueueState>(0), layout_)),
      queues_(table<lower::QueueRoom>(layout_.queues)) {
  std::ranges::copy(setup.blocks, table<lower::BlockFacts>(sizeof layout_));
  std::ranges::transform(setup.queues, queues_,
                         [](const auto& queue) { return lower::QueueRoom{queue->size()}; });
}

SharedTables::~SharedTables() {
  if (!setup_.queues.empty()) setup_.queues.front()->keep_workspace(std::move(workspace_));
}

device::GlobalBinding SharedTables::binding() const {
  return {offsetof(lower::HiddenArguments, enqueue_state), device::Address::of(state_), true,
          size_};
}

std::vector<ChildCommand> SharedTables::collect() {
  note_taken_events();
  if (taken_events_.size() > next_recycling_) recycle_events();
  std::vector<ChildCommand> commands;
  const uint64_t* next = table<uint64_t>(layout_.records);
  const uint64_t* end = next + std::exchange(state_->record_bytes, 0) / sizeof *next;
  while (next < end) {
    const size_t words = reinterpret_cast<const CommandRecord*>(next)->size / sizeof *next;
    commands.emplace_back(std::span(next, words));
    next += words;
  }
  return commands;
}

EventSlot& SharedTables::event(uint32_t handle) const {
  require(handle - 1 < state_->first_unused_event, CL_OUT_OF_RESOURCES, "kernel '",
          setup_.kernel_name, "' or one of its blocks waits for an event that was never made");
  return table<EventSlot>(layout_.events)[handle - 1];
}

void SharedTables::note_taken_events() {
  uint64_t left = std::exchange(state_->events_taken, 0);
  for (; left != 0 && state_->free_event_count != 0; --left) {
    taken_events_.push_back(table<uint32_t>(layout_.free_events)[--state_->free_event_count]);
  }
  for (; left != 0 && state_->first_unused_event < layout_.event_count; --left) {
    taken_events_.push_back(state_->first_unused_event++);
  }
}

// Each search is paid for by the events taken since the last, unless few are left.
void SharedTables::recycle_events() {
  std::erase_if(taken_events_, [&](uint32_t index) {
    if (event(index + 1).references > 0) return false;
    table<uint32_t>(layout_.free_events)[state_->free_event_count++] = index;
    return true;
  });
  const size_t held = taken_events_.size();
  next_recycling_ = held + std::min(held, (layout_.event_count - held) / 8);
}

}  // namespace trefoil
