#pragma once

#include <span>
#include <vector>

#include "runtime/launch/range.h"
#include "runtime/memory/memory.h"
#include "runtime/program/kernel.h"
#include "runtime/schedule/execution.h"
#include "trefoil/cl_command_buffer.h"

namespace trefoil {

class CommandBuffer;

// All of a recorded launch that an update can change.
struct LaunchForm {
  Ref<Kernel> arguments;            // A snapshot of the kernel, which never changes.
  std::vector<Ref<Memory>> memory;  // What those name. It must last while there is no action too.
  Range range;                      // Its group size counts only with `has_group_size`.
  bool has_group_size = false;
  ActionPointer action;  // Null if the range is empty, or while an argument is not set.
};

// The handle of a launch in a command buffer, which owns it and guards its form.
class MutableLaunch final
    : public ContextObject<cl_mutable_command_khr, CL_INVALID_MUTABLE_COMMAND_KHR> {
 public:
  // `properties` is as the application gave it, or empty.
  MutableLaunch(CommandBuffer& buffer, Kernel& kernel, cl_mutable_dispatch_fields_khr fields,
                std::vector<cl_properties> properties, LaunchForm form)
      : ContextObject(kernel.context()),
        buffer_(buffer),
        kernel_(kernel),
        fields_(fields),
        properties_(std::move(properties)),
        form_(std::move(form)) {}

  CommandBuffer& buffer() const { return buffer_; }
  Kernel& kernel() const { return *kernel_; }
  cl_mutable_dispatch_fields_khr updatable_fields() const { return fields_; }
  std::span<const cl_properties> properties() const { return properties_; }
  // Only within CommandBuffer::update().
  const LaunchForm& form() const { return form_; }

 private:
  friend class CommandBuffer;

  CommandBuffer& buffer_;
  const Ref<Kernel> kernel_;
  const cl_mutable_dispatch_fields_khr fields_;
  const std::vector<cl_properties> properties_;
  size_t position_ = 0;
  LaunchForm form_;
};

}  // namespace trefoil
