#include "runtime/enqueue/device_queue.h"

#include <map>
#include <mutex>

#include "util/made_once.h"

namespace trefoil {
namespace {

// A queue is here only while the application holds it.
struct Defaults {
  ObjectMutex mutex;
  std::map<std::pair<const Context*, const Device*>, DeviceQueue*> queues;
};

Defaults& defaults() {
  return made_once([] { return Defaults(); });
}

}  // namespace

DeviceQueue::DeviceQueue(Context& context, Device& device, Request request)
    : ContextObject(context), device_(device), request_(std::move(request)) {}

Ref<DeviceQueue> DeviceQueue::make(Context& context, Device& device, Request request) {
  Ref<DeviceQueue> made(new DeviceQueue(context, device, std::move(request)));
  if (!(made->properties() & CL_QUEUE_ON_DEVICE_DEFAULT)) return made;
  const std::lock_guard lock(defaults().mutex);
  return *defaults().queues.try_emplace({&context, &device}, made.get()).first->second;
}

Ref<DeviceQueue> DeviceQueue::default_of(const Context& context, const Device& device) {
  const std::lock_guard lock(defaults().mutex);
  const auto found = defaults().queues.find({&context, &device});
  return Ref(found == defaults().queues.end() ? nullptr : found->second);
}

void DeviceQueue::make_default() {
  const std::lock_guard lock(defaults().mutex);
  if (reference_count() != 0) defaults().queues[{&context(), device_.get()}] = this;
}

void DeviceQueue::released_by_application() {
  const std::lock_guard lock(defaults().mutex);
  const auto found = defaults().queues.find({&context(), device_.get()});
  if (found != defaults().queues.end() && found->second == this) defaults().queues.erase(found);
}

DeviceQueue::Workspace DeviceQueue::take_workspace(uint64_t size) {
  const std::lock_guard lock(mutex_);
  if (spare_ && spare_->size >= size) return *std::exchange(spare_, std::nullopt);
  return {device::HostMemory(size), size};
}

void DeviceQueue::keep_workspace(Workspace workspace) {
  const std::lock_guard lock(mutex_);
  spare_ = std::move(workspace);
}

}  // namespace trefoil
