#include "runtime/replay/command_buffer.h"

#include <algorithm>
#include <iterator>
#include <mutex>

#include "runtime/launch/kernel_launch.h"
#include "runtime/objects/error.h"
#include "runtime/replay/replay.h"

namespace trefoil {
namespace {

bool is_incomplete(const LaunchForm& form) { return !has_arguments(*form.arguments); }

}  // namespace

CommandBuffer::CommandBuffer(Queue& queue, bool is_mutable, std::vector<cl_properties> properties)
    : ContextObject(queue.context()),
      queue_(queue),
      is_mutable_(is_mutable),
      properties_(std::move(properties)) {}

cl_command_buffer_state_khr CommandBuffer::state() const {
  const std::lock_guard lock(mutex_);
  if (!is_finalized_) return CL_COMMAND_BUFFER_STATE_RECORDING_KHR;
  return incomplete_ != 0 ? CL_COMMAND_BUFFER_STATE_FINALIZED_KHR
                          : CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR;
}

void CommandBuffer::require_recording() const {
  require(!is_finalized_, CL_INVALID_OPERATION, "the command buffer has been finalized");
}

void CommandBuffer::check_addition(std::span<const SyncPoint> wait_list) const {
  const std::lock_guard lock(mutex_);
  require_recording();
  for (const SyncPoint point : wait_list) {
    require(point >= 1 && point <= actions_.size(), CL_INVALID_SYNC_POINT_WAIT_LIST_KHR,
            "no command of this buffer has given the synchronisation point ", point);
  }
}

CommandBuffer::SyncPoint CommandBuffer::add(ActionPointer action, MutableLaunch* launch) {
  const std::lock_guard lock(mutex_);
  require_recording();
  // The action comes last, so that a lack of memory leaves a command that does nothing.
  actions_.emplace_back();
  if (launch) {
    launches_.emplace_back(launch);
    launch->position_ = actions_.size() - 1;
    incomplete_ += is_incomplete(launch->form_);
  }
  actions_.back() = std::move(action);
  return actions_.size();
}

void CommandBuffer::finalize() {
  const std::lock_guard lock(mutex_);
  require_recording();
  is_finalized_ = true;
}

void CommandBuffer::update(const std::function<void(Changes&)>& draft) {
  // These may hold the last reference to a memory object, whose callbacks must find no lock held.
  Changes changes;
  ActionPointer outdated;
  const std::lock_guard lock(mutex_);
  require(is_finalized_, CL_INVALID_OPERATION, "the command buffer has not been finalized");
  require(is_mutable_, CL_INVALID_OPERATION,
          "the command buffer was made without CL_COMMAND_BUFFER_MUTABLE_KHR");
  draft(changes);
  for (auto& [launch, form] : changes) {
    incomplete_ -= is_incomplete(launch->form_);
    incomplete_ += is_incomplete(form);
    actions_[launch->position_] = form.action;
    std::swap(launch->form_, form);
  }
  if (!changes.empty()) outdated = std::exchange(replay_, nullptr);
}

LaunchForm CommandBuffer::form_of(const MutableLaunch& launch) const {
  const std::lock_guard lock(mutex_);
  return launch.form_;
}

ActionPointer CommandBuffer::replay() {
  const std::lock_guard lock(mutex_);
  if (replay_) return replay_;
  require(is_finalized_, CL_INVALID_OPERATION, "the command buffer has not been finalized");
  if (incomplete_ != 0) {
    const auto& launch = *std::ranges::find_if(
        launches_, [](const Ref<MutableLaunch>& each) { return is_incomplete(each->form_); });
    require_arguments(*launch->form_.arguments, CL_INVALID_OPERATION);
  }
  std::vector<ActionPointer> steps;
  steps.reserve(actions_.size());
  std::ranges::copy_if(actions_, std::back_inserter(steps),
                       [](const ActionPointer& action) { return action != nullptr; });
  replay_ = std::make_shared<const Replay>(std::move(steps));
  return replay_;
}

}  // namespace trefoil
