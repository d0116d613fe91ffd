#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "device/launch.h"
#include "device/planned_launch.h"
#include "runtime/launch/range.h"
#include "runtime/program/kernel.h"
#include "runtime/schedule/execution.h"

namespace trefoil {

struct EnqueueSetup;

namespace lower {
struct LoweredKernel;
}

bool has_arguments(const Kernel& kernel);
// Throws unless every argument of the kernel is set.
void require_arguments(const Kernel& kernel, cl_int code = CL_INVALID_KERNEL_ARGS);

// Those of a kernel that another has enqueued.
struct LaidOutArguments {
  std::vector<std::byte> block;
  std::vector<device::GlobalBinding> globals;
  uint32_t local_bytes = 0;
  uint32_t launch_number = 0;
  std::vector<uint64_t> local_sizes;  // By argument. Only a checked launch has these two.
  Ref<Context> context;
};

// A kernel with its arguments as they were when it was enqueued. Making one checks all that depends
// on the device, and compiles the kernel if need be. The range is valid and not empty.
class KernelLaunch final : public Action {
 public:
  KernelLaunch(const Kernel& kernel, const Device& device, const Range& range);
  // This one keeps neither the code nor any memory, and is only for run_on().
  KernelLaunch(KernelCode& code, const Device& device, const Range& range,
               LaidOutArguments arguments);
  ~KernelLaunch() override;

  // Whatever uses a program's variables calls this first.
  static void construct_variables(DeviceCode& program, Execution& execution);

  void run(Execution& execution) const override;
  bool launches_kernels() const override { return true; }
  void run_on(device::Stream& stream) const;
  bool is_worth_preparing() const override { return worth_preparing_; }
  void prepare(device::Stream& stream) const override;
  std::string_view name() const override;
  void describe(trace::Details& details) const override;

  const KernelCode& code() const { return *code_; }
  // For a launch that has run. The plan is empty if each run needs work of its own.
  device::PlannedLaunch plan(device::Stream& stream) const;
  // Before the plan runs: tells the scheduler of it, and brings its memory to the device.
  void acquire(Execution& execution) const;

 private:
  struct MemoryArgument {
    Ref<Memory> memory;
    uint32_t offset;
    const compiler::ArgumentInfo* info;
  };
  // A buffer that the kernel reaches by its address on the device.
  struct Addressed {
    Ref<Memory> buffer;
    std::optional<uint32_t> argument_offset;
    uint64_t bytes_before = 0;  // Where that argument points.
  };
  struct Bindings;

  void settle_range(const Device& device);
  void capture_arguments(const Kernel& kernel, const Device& device);
  // False if the device does not reach that memory.
  bool capture_pointer(const Kernel& kernel, const Device& device, const void* pointer,
                       std::optional<uint32_t> argument_offset, bool is_restrict = false);
  void capture_pointers_in_value(const Kernel& kernel, const Device& device, uint32_t offset,
                                 uint64_t size);
  void capture_addressed(const Kernel& kernel, const Device& device, uint64_t address);
  void capture_local_memory(const Kernel& kernel, const Device& device);
  // With no stream, it only finds where buffers are in host memory.
  void bind(Bindings& bindings, device::Stream* stream) const;
  device::Launch describe_launch(Bindings& bindings) const;
  void announce(Execution& execution) const;
  void run_bound(Bindings& bindings, device::Stream& stream) const;
  void launch(Bindings& bindings, device::Stream& stream) const;
  void launch_with_printf(Bindings& bindings, device::Stream& stream) const;

  const std::shared_ptr<KernelCode> code_;
  const lower::LoweredKernel& lowered_;
  const Range range_;
  const device::ComputeState* whole_state_ = nullptr;  // Null if the range goes in pieces.
  std::vector<std::byte> block_;
  std::vector<MemoryArgument> memory_;
  std::vector<Addressed> addressed_;
  std::vector<device::GlobalBinding> shared_virtual_;  // Arguments, and what pointers lead to.
  std::vector<device::SamplerState> samplers_;
  std::vector<uint64_t> local_sizes_;  // By argument. Only a checked launch has these two.
  Ref<Context> context_;
  std::unique_ptr<const EnqueueSetup> enqueue_setup_;  // Null unless the kernel enqueues.
  uint32_t local_argument_bytes_ = 0;
  bool has_pipes_ = false;
  bool worth_preparing_ = false;
};

}  // namespace trefoil
