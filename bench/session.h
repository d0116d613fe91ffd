#pragma once

#include <CL/cl.h>

#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include "workload.h"

namespace trefoil::bench {

template <typename Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cl_int (*)(Handle)>;

// Throws unless `status` is CL_SUCCESS.
void check(cl_int status, const char* step);

struct ListedDevice {
  cl_device_id id;
  std::string description;  // Platform, device and driver version.
};

std::vector<ListedDevice> list_devices();

// A context and an in-order queue on one device.
class Session {
 public:
  // Takes the first device whose description contains `wanted`.
  explicit Session(const std::string& wanted);

  const std::string& description() const { return device_.description; }
  cl_device_id device() const { return device_.id; }
  bool is_gpu() const;
  bool has_extension(const char* name) const;
  cl_command_queue queue() const { return queue_.get(); }

  Owned<cl_kernel> build(const std::string& source, const std::string& kernel) const;
  Owned<cl_mem> allocate(const Memory& memory) const;
  void finish() const;

 private:
  ListedDevice device_;
  Owned<cl_context> context_{nullptr, clReleaseContext};
  Owned<cl_command_queue> queue_{nullptr, clReleaseCommandQueue};
};

class CommandBuffer;

// A workload on a device.
class Loaded {
 public:
  Loaded(const Session& session, const Workload& workload, const std::string& source,
         const std::string& kernel);
  ~Loaded();

  // From now on a run is one enqueue of a command buffer. Throws Unsupported.
  void record();
  void enqueue_run();
  // Runs once from the initial contents, and throws if a result is wrong.
  void verify();

 private:
  void set_arguments(const Launch& launch);
  template <typename Submit>
  void submit_launches(const Submit& submit);
  void upload(size_t index);
  Bytes download(size_t index);

  const Session& session_;
  const Workload& workload_;
  Owned<cl_kernel> kernel_;
  std::vector<Owned<cl_mem>> memories_;
  const Launch* arguments_of_ = nullptr;
  std::unique_ptr<CommandBuffer> recorded_;
};

}  // namespace trefoil::bench
