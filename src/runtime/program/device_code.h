#pragma once

#include <list>
#include <memory>
#include <optional>
#include <string_view>

#include "device/allocation.h"
#include "device/compute_state.h"
#include "lower/lower.h"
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
  const gallium::Allocation* constants() const { return constants_ ? &*constants_ : nullptr; }

  const gallium::ComputeState& state(bool whole_range, const std::array<uint32_t, 3>& group_size);
  // The state whose limits hold for any launch.
  const gallium::ComputeState& general_state();

 private:
  struct Compiled {
    Compiled(const lower::Variant& variant, gallium::Screen& screen, lower::Shader shader)
        : variant(variant), state(screen, shader.release()) {}

    lower::Variant variant;
    gallium::ComputeState state;
  };

  const gallium::ComputeState* find(const lower::Variant& variant) const;
  const gallium::ComputeState& compile(const lower::Variant& variant);

  DeviceCode& program_;
  const compiler::KernelInfo& info_;
  ObjectMutex mutex_;
  std::optional<lower::LoweredKernel> lowered_;
  std::optional<gallium::Allocation> constants_;
  std::list<Compiled> compiled_;
};

// An executable on one device: its kernels, and the program-scope variables that they share.
class DeviceCode {
 public:
  DeviceCode(const Device& device, compiler::ModulePointer executable);

  // Null if there is none of that name.
  KernelCode* kernel(std::string_view name);

  const lower::ProgramStorage& storage_contents() const { return program_.storage(); }
  // Made and initialised on first use.
  const gallium::Allocation& storage();

 private:
  friend class KernelCode;

  gallium::Screen& screen_;
  const lower::Target target_;
  const compiler::ModulePointer executable_;
  const lower::Program program_;
  std::list<KernelCode> kernels_;
  ObjectMutex storage_mutex_;
  std::unique_ptr<gallium::Allocation> storage_;
};

}  // namespace trefoil
