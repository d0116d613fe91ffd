#pragma once

#include <optional>
#include <span>
#include <vector>

#include "device/allocation.h"
#include "runtime/objects/context.h"
#include "util/object_mutex.h"

namespace trefoil {

// A queue on the device. It is no Queue, so the host's commands refuse it. Its commands belong to
// the launch from the host that they descend from, and each such launch has its whole size.
class DeviceQueue final : public ContextObject<cl_command_queue, CL_INVALID_COMMAND_QUEUE> {
 public:
  struct Request {
    cl_command_queue_properties properties;
    cl_uint size;
    std::vector<cl_queue_properties> property_list;  // As the application gave it.
  };
  struct Workspace {
    device::HostMemory memory;
    uint64_t size;
  };

  // If a default queue is wanted and there is one, this gives that.
  static Ref<DeviceQueue> make(Context& context, Device& device, Request request);
  // Empty if there is none.
  static Ref<DeviceQueue> default_of(const Context& context, const Device& device);
  void make_default();

  Device& device() const { return *device_; }
  cl_command_queue_properties properties() const { return request_.properties; }
  cl_uint size() const { return request_.size; }
  std::span<const cl_queue_properties> property_list() const { return request_.property_list; }

  // One launch leaves its memory to the next, which spares that the page faults.
  Workspace take_workspace(uint64_t size);
  void keep_workspace(Workspace workspace);

 private:
  DeviceQueue(Context& context, Device& device, Request request);
  void released_by_application() override;

  const Ref<Device> device_;
  const Request request_;
  ObjectMutex mutex_;
  std::optional<Workspace> spare_;
};

}  // namespace trefoil
