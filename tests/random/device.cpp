#include "random/device.h"

#include <algorithm>
#include <stdexcept>

#include "util/concat.h"

namespace trefoil::random {
namespace {

void check(cl_int code, const char* what) {
  if (code != CL_SUCCESS) throw std::runtime_error(concat(what, " gave error ", code));
}

// Calls a function whose last parameter is errcode_ret.
template <typename Function, typename... Arguments>
auto create(const char* what, Function function, Arguments... arguments) {
  cl_int code;
  const auto handle = function(arguments..., &code);
  check(code, what);
  return handle;
}

template <typename T, typename Function, typename... Arguments>
std::vector<T> query(Function function, Arguments... arguments) {
  size_t size;
  check(function(arguments..., 0, nullptr, &size), "a query");
  std::vector<T> values(size / sizeof(T));
  check(function(arguments..., size, values.data(), nullptr), "a query");
  return values;
}

cl_device_id first_device() {
  cl_platform_id platform;
  cl_device_id device;
  check(clGetPlatformIDs(1, &platform, nullptr), "clGetPlatformIDs");
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr), "clGetDeviceIDs");
  return device;
}

}  // namespace

Device::Device()
    : device_(first_device()),
      context_(create("clCreateContext", clCreateContext, nullptr, 1, &device_, nullptr, nullptr),
               clReleaseContext),
      queue_(create("clCreateCommandQueueWithProperties", clCreateCommandQueueWithProperties,
                    context_.get(), device_, nullptr),
             clReleaseCommandQueue),
      input_(upload(input())) {}

std::string Device::name() const {
  return query<char>(clGetDeviceInfo, device_, CL_DEVICE_NAME).data();
}

Topics Device::topics() const {
  const auto features =
      query<cl_name_version>(clGetDeviceInfo, device_, CL_DEVICE_OPENCL_C_FEATURES);
  const auto reports = [&](std::string_view name) {
    return std::ranges::any_of(
        features, [&](const cl_name_version& feature) { return feature.name == name; });
  };
  const cl_device_fp_config single =
      query<cl_device_fp_config>(clGetDeviceInfo, device_, CL_DEVICE_SINGLE_FP_CONFIG).at(0);
  Topics topics = ~Topics();
  topics[generics] = reports("__opencl_c_generic_address_space");
  topics[doubles] = reports("__opencl_c_fp64");
  topics[waits] =
      reports("__opencl_c_atomic_order_acq_rel") && reports("__opencl_c_atomic_scope_device");
  topics[denormals] = single & CL_FP_DENORM;
  topics[division] = single & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
  // The model's structs hold pointers of eight bytes.
  topics[pointers] = query<cl_uint>(clGetDeviceInfo, device_, CL_DEVICE_ADDRESS_BITS).at(0) == 64;
  return topics;
}

Device::Owned<cl_mem> Device::upload(const Bytes& bytes) const {
  return {create("clCreateBuffer", clCreateBuffer, context_.get(), CL_MEM_COPY_HOST_PTR,
                 bytes.size(), const_cast<uint8_t*>(bytes.values.data())),
          clReleaseMemObject};
}

Device::Owned<cl_program> Device::build(const Kernel& kernel) const {
  const char* source = kernel.source.c_str();
  Owned<cl_program> program(create("clCreateProgramWithSource", clCreateProgramWithSource,
                                   context_.get(), 1, &source, nullptr),
                            clReleaseProgram);
  const cl_int code =
      clBuildProgram(program.get(), 1, &device_, kernel.options.c_str(), nullptr, nullptr);
  if (code != CL_SUCCESS) {
    const auto log =
        query<char>(clGetProgramBuildInfo, program.get(), device_, CL_PROGRAM_BUILD_LOG);
    throw std::runtime_error(concat("clBuildProgram gave error ", code, ": ", log.data()));
  }
  return program;
}

std::vector<uint8_t> Device::run(const Kernel& kernel) const {
  const Owned<cl_program> program = build(kernel);
  const Owned<cl_kernel> entry(create("clCreateKernel", clCreateKernel, program.get(), "k"),
                               clReleaseKernel);
  const Owned<cl_mem> output = upload(kernel.output);
  cl_uint index = 0;
  const auto pass = [&](const void* value, size_t size) {
    check(clSetKernelArg(entry.get(), index++, size, value), "clSetKernelArg");
  };
  const auto pass_buffer = [&](cl_mem buffer) { pass(&buffer, sizeof(cl_mem)); };
  pass_buffer(output.get());
  pass_buffer(input_.get());
  pass(&kernel.scalars.width, sizeof(cl_int));
  pass(&kernel.scalars.small, sizeof(cl_int));
  pass(&kernel.scalars.almost_wrapped, sizeof(cl_uint));
  if (kernel.topics[aliases]) pass_buffer(output.get());
  if (kernel.record.size() > 0) pass(kernel.record.values.data(), kernel.record.size());

  const Geometry& geometry = kernel.geometry;
  check(clEnqueueNDRangeKernel(queue_.get(), entry.get(), geometry.global.size(),
                               geometry.offset.data(), geometry.global.data(),
                               geometry.local.data(), 0, nullptr, nullptr),
        "clEnqueueNDRangeKernel");
  std::vector<uint8_t> bytes(kernel.output.size());
  check(clEnqueueReadBuffer(queue_.get(), output.get(), CL_TRUE, 0, bytes.size(), bytes.data(), 0,
                            nullptr, nullptr),
        "clEnqueueReadBuffer");
  return bytes;
}

}  // namespace trefoil::random
