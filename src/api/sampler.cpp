#include "runtime/objects/sampler.h"

#include <set>

#include "api/guard.h"
#include "api/info.h"

using namespace trefoil;

namespace {

// The defaults are those of clCreateSamplerWithProperties.
struct SamplerRequest {
  cl_sampler_properties normalized = CL_TRUE;
  cl_sampler_properties addressing = CL_ADDRESS_CLAMP;
  cl_sampler_properties filter = CL_FILTER_NEAREST;
  std::vector<cl_sampler_properties> properties;
};

Ref<Sampler> create_sampler(Context& context, SamplerRequest request) {
  require(context.any_device_has(&Features::images), CL_INVALID_OPERATION, "no device has images");
  require(request.normalized <= CL_TRUE, CL_INVALID_VALUE,
          "normalized coordinates are either CL_TRUE or CL_FALSE");
  require(request.addressing >= CL_ADDRESS_NONE && request.addressing <= CL_ADDRESS_MIRRORED_REPEAT,
          CL_INVALID_VALUE, "the addressing mode is unknown");
  require(request.filter == CL_FILTER_NEAREST || request.filter == CL_FILTER_LINEAR,
          CL_INVALID_VALUE, "the filter mode is unknown");
  const device::SamplerState state{device::Addressing(request.addressing - CL_ADDRESS_NONE),
                                   request.filter == CL_FILTER_LINEAR,
                                   request.normalized == CL_TRUE};
  return make_ref<Sampler>(context, state, std::move(request.properties));
}

SamplerRequest parse(const cl_sampler_properties* list) {
  SamplerRequest request{.properties = copy_properties(list)};
  std::set<cl_sampler_properties> seen;
  for (; list && list[0]; list += 2) {
    require(seen.insert(list[0]).second, CL_INVALID_VALUE, "a sampler property is given twice");
    switch (list[0]) {
      case CL_SAMPLER_NORMALIZED_COORDS: request.normalized = list[1]; break;
      case CL_SAMPLER_ADDRESSING_MODE: request.addressing = list[1]; break;
      case CL_SAMPLER_FILTER_MODE: request.filter = list[1]; break;
      default: fail(CL_INVALID_VALUE, "the sampler property ", list[0], " is unknown");
    }
  }
  return request;
}

Answered query(const Sampler& sampler, cl_sampler_info name, const InfoWriter& out) {
  const device::SamplerState& state = sampler.state();
  switch (name) {
    case CL_SAMPLER_REFERENCE_COUNT: return out.value<cl_uint>(sampler.reference_count());
    case CL_SAMPLER_CONTEXT: return out.value<cl_context>(sampler.context().handle());
    case CL_SAMPLER_NORMALIZED_COORDS: return out.value<cl_bool>(state.normalized);
    case CL_SAMPLER_ADDRESSING_MODE:
      return out.value<cl_addressing_mode>(CL_ADDRESS_NONE + cl_uint(state.addressing));
    case CL_SAMPLER_FILTER_MODE:
      return out.value<cl_filter_mode>(state.linear ? CL_FILTER_LINEAR : CL_FILTER_NEAREST);
    case CL_SAMPLER_PROPERTIES: return out.array<cl_sampler_properties>(sampler.properties());
    default: unknown_query(name);
  }
}

}  // namespace

cl_sampler clCreateSampler(cl_context context, cl_bool normalized_coords,
                           cl_addressing_mode addressing_mode, cl_filter_mode filter_mode,
                           cl_int* errcode_ret) {
  return guard(errcode_ret, [&] {
    return create_sampler(from_handle<Context>(context),
                          {normalized_coords, addressing_mode, filter_mode});
  });
}

cl_sampler clCreateSamplerWithProperties(cl_context context,
                                         const cl_sampler_properties* sampler_properties,
                                         cl_int* errcode_ret) {
  return guard(errcode_ret, [&] {
    auto& owner = from_handle<Context>(context);
    return create_sampler(owner, parse(sampler_properties));
  });
}

cl_int clRetainSampler(cl_sampler sampler) { return retain_handle<Sampler>(sampler); }

cl_int clReleaseSampler(cl_sampler sampler) { return release_handle<Sampler>(sampler); }

cl_int clGetSamplerInfo(cl_sampler sampler, cl_sampler_info param_name, size_t param_value_size,
                        void* param_value, size_t* param_value_size_ret) {
  return guard([&] {
    query(from_handle<Sampler>(sampler), param_name,
          {param_value_size, param_value, param_value_size_ret});
  });
}
