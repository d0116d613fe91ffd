#include "session.h"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "command_buffer.h"
#include "worker.h"

namespace trefoil::bench {
namespace {

std::string query_text(auto query, auto... subject) {
  size_t size = 0;
  check(query(subject..., 0, nullptr, &size), "a query");
  std::vector<char> text(size + 1);
  check(query(subject..., size, text.data(), nullptr), "a query");
  return text.data();
}

constexpr std::array<size_t, 3> origin = {0, 0, 0};

std::array<size_t, 3> region(const ImageShape& shape) { return {shape.width, shape.height, 1}; }

}  // namespace

void check(cl_int status, const char* step) {
  if (status != CL_SUCCESS) {
    throw std::runtime_error(step + (" gave OpenCL error " + std::to_string(status)));
  }
}

std::vector<ListedDevice> list_devices() {
  std::array<cl_platform_id, 16> platforms{};
  check(clGetPlatformIDs(platforms.size(), platforms.data(), nullptr), "listing platforms");
  std::vector<ListedDevice> listed;
  for (cl_platform_id platform : platforms) {
    if (!platform) break;
    std::array<cl_device_id, 16> devices{};
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, devices.size(), devices.data(), nullptr);
    for (cl_device_id device : devices) {
      if (!device) break;
      listed.push_back({device, query_text(clGetPlatformInfo, platform, CL_PLATFORM_NAME) + ": " +
                                    query_text(clGetDeviceInfo, device, CL_DEVICE_NAME) + ", " +
                                    query_text(clGetDeviceInfo, device, CL_DRIVER_VERSION)});
    }
  }
  return listed;
}

Session::Session(const std::string& wanted) {
  const auto devices = list_devices();
  const auto found = std::ranges::find_if(devices, [&](const ListedDevice& device) {
    return device.description.find(wanted) != std::string::npos;
  });
  if (found == devices.end()) throw std::runtime_error("no device matches '" + wanted + "'");
  device_ = *found;
  cl_int status;
  context_.reset(clCreateContext(nullptr, 1, &device_.id, nullptr, nullptr, &status));
  check(status, "creating a context");
  queue_.reset(clCreateCommandQueue(context_.get(), device_.id, 0, &status));
  check(status, "creating a queue");
}

Owned<cl_kernel> Session::build(const std::string& source, const std::string& kernel) const {
  if (source.find("cl_khr_fp64") != std::string::npos && !has_extension("cl_khr_fp64")) {
    throw Unsupported("no double precision");
  }
  if (source.find("image2d_t") != std::string::npos) {
    cl_bool images = CL_FALSE;
    clGetDeviceInfo(device_.id, CL_DEVICE_IMAGE_SUPPORT, sizeof images, &images, nullptr);
    if (!images) throw Unsupported("no images");
  }
  cl_int status;
  const char* text = source.c_str();
  const Owned<cl_program> program(
      clCreateProgramWithSource(context_.get(), 1, &text, nullptr, &status), clReleaseProgram);
  check(status, "creating the program");
  status = clBuildProgram(program.get(), 1, &device_.id, "", nullptr, nullptr);
  if (status == CL_BUILD_PROGRAM_FAILURE) {
    throw std::runtime_error("the build failed:\n" + query_text(clGetProgramBuildInfo,
                                                                program.get(), device_.id,
                                                                CL_PROGRAM_BUILD_LOG));
  }
  check(status, "building");
  Owned<cl_kernel> built(clCreateKernel(program.get(), kernel.c_str(), &status), clReleaseKernel);
  check(status, "creating the kernel");
  return built;
}

Owned<cl_mem> Session::allocate(const Memory& memory) const {
  const cl_mem_flags flags = memory.access | CL_MEM_COPY_HOST_PTR;
  void* contents = const_cast<std::byte*>(memory.initial.data());
  cl_int status;
  Owned<cl_mem> made(nullptr, clReleaseMemObject);
  if (memory.image) {
    const cl_image_format format{CL_RGBA, memory.image->type};
    const cl_image_desc shape{CL_MEM_OBJECT_IMAGE2D, memory.image->width, memory.image->height};
    made.reset(clCreateImage(context_.get(), flags, &format, &shape, contents, &status));
  } else {
    made.reset(clCreateBuffer(context_.get(), flags, memory.initial.size(), contents, &status));
  }
  check(status, "allocating");
  return made;
}

bool Session::is_gpu() const {
  cl_device_type type = 0;
  check(clGetDeviceInfo(device_.id, CL_DEVICE_TYPE, sizeof type, &type, nullptr),
        "asking its type");
  return (type & CL_DEVICE_TYPE_GPU) != 0;
}

bool Session::has_extension(const char* name) const {
  return query_text(clGetDeviceInfo, device_.id, CL_DEVICE_EXTENSIONS).find(name) !=
         std::string::npos;
}

void Session::finish() const { check(clFinish(queue()), "finishing"); }

Loaded::Loaded(const Session& session, const Workload& workload, const std::string& source,
               const std::string& kernel)
    : session_(session), workload_(workload), kernel_(session.build(source, kernel)) {
  for (const Memory& memory : workload.memories) memories_.push_back(session.allocate(memory));
}

Loaded::~Loaded() = default;

void Loaded::set_arguments(const Launch& launch) {
  for (cl_uint index = 0; index < launch.arguments.size(); index++) {
    const auto set = [&]<typename T>(const T& value) {
      if constexpr (std::is_same_v<T, MemoryIndex>) {
        cl_mem memory = memories_[value.value].get();
        return clSetKernelArg(kernel_.get(), index, sizeof(cl_mem), &memory);
      } else if constexpr (std::is_same_v<T, LocalMemory>) {
        return clSetKernelArg(kernel_.get(), index, value.size, nullptr);
      } else {
        return clSetKernelArg(kernel_.get(), index, sizeof value, &value);
      }
    };
    check(std::visit(set, launch.arguments[index]), "setting an argument");
  }
  arguments_of_ = &launch;
}

template <typename Submit>
void Loaded::submit_launches(const Submit& submit) {
  for (const Launch& launch : workload_.launches) {
    if (arguments_of_ != &launch) set_arguments(launch);
    std::array<size_t, 3> global, local;
    std::ranges::copy(launch.global, global.begin());
    std::ranges::copy(launch.local, local.begin());
    submit(launch.global.size(), global.data(), launch.local.empty() ? nullptr : local.data());
  }
}

void Loaded::record() {
  recorded_ = std::make_unique<CommandBuffer>(session_);
  submit_launches([&](cl_uint dimensions, const size_t* global, const size_t* local) {
    recorded_->add(kernel_.get(), dimensions, global, local);
  });
  recorded_->finalize();
}

void Loaded::enqueue_run() {
  if (recorded_) return recorded_->enqueue();
  submit_launches([&](cl_uint dimensions, const size_t* global, const size_t* local) {
    check(clEnqueueNDRangeKernel(session_.queue(), kernel_.get(), dimensions, nullptr, global,
                                 local, 0, nullptr, nullptr),
          "launching");
  });
}

void Loaded::upload(size_t index) {
  const Memory& memory = workload_.memories[index];
  cl_mem target = memories_[index].get();
  const void* data = memory.initial.data();
  check(memory.image
            ? clEnqueueWriteImage(session_.queue(), target, CL_TRUE, origin.data(),
                                  region(*memory.image).data(), 0, 0, data, 0, nullptr, nullptr)
            : clEnqueueWriteBuffer(session_.queue(), target, CL_TRUE, 0, memory.initial.size(),
                                   data, 0, nullptr, nullptr),
        "writing");
}

Bytes Loaded::download(size_t index) {
  const Memory& memory = workload_.memories[index];
  cl_mem source = memories_[index].get();
  Bytes bytes(memory.initial.size());
  check(memory.image ? clEnqueueReadImage(session_.queue(), source, CL_TRUE, origin.data(),
                                          region(*memory.image).data(), 0, 0, bytes.data(), 0,
                                          nullptr, nullptr)
                     : clEnqueueReadBuffer(session_.queue(), source, CL_TRUE, 0, bytes.size(),
                                           bytes.data(), 0, nullptr, nullptr),
        "reading");
  return bytes;
}

void Loaded::verify() {
  for (size_t index = 0; index < memories_.size(); index++) {
    if (workload_.memories[index].access != CL_MEM_READ_ONLY) upload(index);
  }
  enqueue_run();
  for (const Expectation& expectation : workload_.expectations) {
    if (const auto fault = expectation.find_fault(download(expectation.memory.value))) {
      throw std::runtime_error("wrong result: " + *fault);
    }
  }
}

}  // namespace trefoil::bench
