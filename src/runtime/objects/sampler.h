#pragma once

#include <span>
#include <vector>

#include "device/image_view.h"
#include "runtime/objects/context.h"

namespace trefoil {

class Sampler final : public ContextObject<cl_sampler, CL_INVALID_SAMPLER> {
 public:
  Sampler(Context& context, device::SamplerState state,
          std::vector<cl_sampler_properties> properties)
      : ContextObject(context), state_(state), properties_(std::move(properties)) {}

  const device::SamplerState& state() const { return state_; }
  std::span<const cl_sampler_properties> properties() const { return properties_; }

 private:
  device::SamplerState state_;
  std::vector<cl_sampler_properties> properties_;
};

}  // namespace trefoil
