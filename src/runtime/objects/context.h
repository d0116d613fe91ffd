#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <vector>

#include "runtime/objects/device.h"
#include "runtime/schedule/callbacks.h"

namespace trefoil {

class Context final : public ObjectWithHandle<cl_context, CL_INVALID_CONTEXT> {
 public:
  using ErrorCallback = std::function<void(const char* message)>;

  Context(std::vector<Ref<Device>> devices, std::vector<cl_context_properties> properties,
          ErrorCallback on_error)
      : devices_(std::move(devices)),
        properties_(std::move(properties)),
        on_error_(std::move(on_error)) {}

  // Never empty, and no device twice.
  std::span<const Ref<Device>> devices() const { return devices_; }
  bool has(const Device& device) const {
    return std::ranges::find(devices_, &device, &Ref<Device>::get) != devices_.end();
  }
  // For example context.any_device_has(&Features::images).
  bool any_device_has(bool Features::*feature) const {
    return std::ranges::any_of(devices_, [=](auto& device) { return device->features().*feature; });
  }

  std::span<const cl_context_properties> properties() const { return properties_; }
  const ErrorCallback& on_error() const { return on_error_; }
  DestructorCallbacks& destructor_callbacks() { return destructor_callbacks_; }
  const Context* owning_context() const override { return this; }

 private:
  DestructorCallbacks destructor_callbacks_;
  std::vector<Ref<Device>> devices_;
  std::vector<cl_context_properties> properties_;
  ErrorCallback on_error_;
};

// An object that belongs to a context and keeps it alive.
template <typename Handle, cl_int code>
class ContextObject : public ObjectWithHandle<Handle, code> {
 public:
  Context& context() const { return *context_; }
  const Context* owning_context() const override { return context_.get(); }

 protected:
  explicit ContextObject(Context& context) : context_(context) {}

 private:
  Ref<Context> context_;
};

}  // namespace trefoil
