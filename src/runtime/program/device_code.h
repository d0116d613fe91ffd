#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "device/allocation.h"
#include "device/compute_state.h"
#include "lower/lower.h"
#include "runtime/schedule/pace.h"
#include "util/object_mutex.h"

namespace trefoil {

class Device;
class DeviceCode;

// One kernel on one device. It is lowered when first needed, and the driver compiles each variant
// once. Every call is thread-safe, and what it returns lives as long as the DeviceCode.
class KernelCode {
 public:
  KernelCode(DeviceCode& program, const compiler::KernelInfo& info)
      : program_(program), info_(info) {}

  DeviceCode& program() const { return program_; }
  const compiler::KernelInfo& info() const { return info_; }

  const lower::LoweredKernel& lowered();
  // Null if the kernel has no constant data. Call lowered() first.
  const device::Allocation* constants() const { return constants_ ? &*constants_ : nullptr; }

  const device::ComputeState& state(bool whole_range, const std::array<uint32_t, 3>& group_size);
  // The state whose limits hold for any launch.
  const device::ComputeState& general_state();
  // A bound on its group size that does not need a GPU's driver to compile it.
  uint64_t largest_group();

  Pace& pace() { return pace_; }
  // True the first time only.
  bool note_launch() {
    return !launched_.load(std::memory_order_relaxed) && !launched_.exchange(true);
  }

  // Where the source defines it, as a compiler begins a message.
  std::string position() const;
  // True the first time for each fault that TREFOIL_CHECK finds.
  bool note_report(const std::string& place);

  // Adds the failure to the program's log, and throws it as CL_OUT_OF_RESOURCES. The calls above do
  // so with their own.
  [[noreturn]] void report(const CodeFailure& failure) const;

 private:
  struct Compiled {
    Compiled(const lower::LaunchPromise& variant, device::Screen& screen, lower::Shader shader)
        : variant(variant), state(screen, shader.release()) {}

    lower::LaunchPromise variant;
    device::ComputeState state;
  };

  const Compiled* find(const lower::LaunchPromise& variant) const;
  const Compiled& compile(const lower::LaunchPromise& variant);

  DeviceCode& program_;
  const compiler::KernelInfo& info_;
  ObjectMutex mutex_;
  std::optional<lower::LoweredKernel> lowered_;
  std::atomic<bool> is_lowered_ = false;  // Spares each launch the lock.
  std::optional<CodeFailure> lowering_failure_;
  std::optional<device::Allocation> constants_;
  std::list<Compiled> compiled_;
  // Most launches want what the one before did.
  std::atomic<const Compiled*> latest_ = nullptr;
  std::atomic<bool> launched_ = false;
  Pace pace_;
  std::set<std::string> reported_;
};

// An executable on one device: its kernels, and the program-scope variables that they share.
class DeviceCode {
 public:
  DeviceCode(const Device& device, compiler::ModulePointer executable);

  // Null if there is none of that name.
  KernelCode* kernel(std::string_view name);
  KernelCode& block(uint32_t number) { return blocks_.at(number); }

  // For the build. A program is of use as long as one of its kernels can run, so this tries them
  // until one can. If none can, the log says why.
  bool has_use();
  // The errors that have been found since the compiler ended, each once.
  std::string log() const;

  const lower::ProgramStorage& storage_contents() const { return program_.storage(); }
  // Made and initialised on first use.
  const device::Allocation& storage();
  // Has `launch` run each constructor of a program-scope variable that has not yet run. Other
  // threads wait meanwhile.
  void construct_variables(const std::function<void(KernelCode&)>& launch);

 private:
  friend class KernelCode;

  device::Screen& screen_;
  const lower::Target target_;
  const compiler::ModulePointer executable_;
  const lower::ParsedExecutable program_;
  std::list<KernelCode> kernels_;
  std::deque<KernelCode> blocks_;
  mutable ObjectMutex log_mutex_;
  std::string log_;
  ObjectMutex storage_mutex_;
  std::unique_ptr<device::Allocation> storage_;
  ObjectMutex constructors_mutex_;
  std::deque<KernelCode> constructors_;
  std::atomic<size_t> constructed_ = 0;
};

}  // namespace trefoil
