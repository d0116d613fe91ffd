#pragma once

#include <memory>
#include <span>
#include <vector>

#include "runtime/objects/context.h"

namespace trefoil {

// What cl_khr_priority_hints and cl_khr_throttle_hints say of a queue.
struct QueueHints {
  enum class Level : uint8_t { low, medium, high };

  Level priority = Level::medium;
  Level throttle = Level::medium;
};

class Queue final : public ContextObject<cl_command_queue, CL_INVALID_COMMAND_QUEUE> {
 public:
  // `property_list` is as the application gave it, or empty.
  Queue(Context& context, Device& device, cl_command_queue_properties properties, QueueHints hints,
        std::vector<cl_queue_properties> property_list);
  ~Queue() override;

  Device& device() const { return *device_; }
  cl_command_queue_properties properties() const { return properties_; }
  const QueueHints& hints() const { return hints_; }
  std::span<const cl_queue_properties> property_list() const { return property_list_; }
  bool in_order() const { return !(properties_ & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE); }

  // The scheduler's record of this queue.
  struct Backlog;
  Backlog& backlog() const { return *backlog_; }

 private:
  Ref<Device> device_;
  cl_command_queue_properties properties_;
  QueueHints hints_;
  std::vector<cl_queue_properties> property_list_;
  std::unique_ptr<Backlog> backlog_;
};

}  // namespace trefoil
