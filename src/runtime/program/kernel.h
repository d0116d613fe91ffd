#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "device/image_view.h"
#include "lower/arguments.h"
#include "runtime/memory/svm.h"
#include "runtime/objects/context.h"
#include "runtime/program/program.h"

namespace trefoil {

class DeviceQueue;
class KernelCode;
class Memory;

// What the argument block cannot hold of an argument.
struct ArgumentValue {
  bool is_set = false;
  bool is_shared_virtual = false;
  bool is_device_address = false;
  // As the specification says, a kernel does not keep its arguments alive.
  WeakRef<Memory> memory;
  WeakRef<DeviceQueue> queue;
  size_t local_size = 0;
  device::SamplerState sampler;
};

// The memory that a kernel follows pointers to, and that is none of its arguments.
struct IndirectAccess {
  std::vector<const void*> svm_pointers;
  std::vector<const void*> usm_pointers;
  std::vector<uint64_t> device_addresses;
  svm::Uses usm_kinds;
  bool anywhere = false;
};

class Kernel final : public ContextObject<cl_kernel, CL_INVALID_KERNEL> {
 public:
  Kernel(Program& program, std::string_view name);
  // A clone, with the arguments that the original has now.
  Kernel(const Kernel& original);
  // One that the application never sees, and that so does not prevent a rebuild of the program.
  struct Snapshot {};
  Kernel(const Kernel& original, Snapshot /*tag*/);

  Program& program() const { return *program_; }
  const compiler::KernelInfo& info() const;
  const compiler::ArgumentInfo& argument(size_t index) const;  // Throws if there is none.
  // Throws unless the program has an executable for the device.
  const std::shared_ptr<KernelCode>& code(const Device& device) const;

  // The caller has matched each of these to the kind of the argument.
  void set_value(size_t index, const void* value);
  void set_memory(size_t index, const Memory* memory);
  void set_shared_virtual(size_t index, const void* pointer);
  void set_device_address(size_t index, uint64_t address);
  void set_local_size(size_t index, size_t size);
  void set_sampler(size_t index, const device::SamplerState& state);
  void set_queue(size_t index, WeakRef<DeviceQueue> queue);
  IndirectAccess& indirect() { return indirect_; }

  const lower::ArgumentLayout& layout() const { return layout_; }
  std::span<const std::byte> block() const { return block_; }
  std::span<const ArgumentValue> values() const { return values_; }
  const IndirectAccess& indirect() const { return indirect_; }

  // Gives the local memory that a group needs in all, and calls `place` with the index and the
  // offset of each local argument. It saturates, since the sizes are the application's.
  template <typename Place>
  uint64_t lay_out_local_memory(uint64_t own_size, Place place) const;

 private:
  struct Executable {
    const Device* device;
    std::shared_ptr<KernelCode> code;
  };

  static std::vector<Executable> find_executables(const Program& program, std::string_view name);
  void released_by_application() override { attachment_.reset(); }
  void store(size_t index, const void* bytes, const ArgumentValue& value);

  const Ref<Program> program_;
  std::optional<Program::Attachment> attachment_;
  const std::vector<Executable> executables_;
  const lower::ArgumentLayout layout_;
  std::vector<std::byte> block_;
  std::vector<ArgumentValue> values_;
  IndirectAccess indirect_;
};

// Where a local argument of `size` bytes starts, if `used` are taken. Kernels cast such pointers to
// wider types, so a large one is aligned for the widest.
inline uint64_t local_argument_offset(uint64_t used, uint64_t size, uint64_t least_alignment) {
  const uint64_t alignment = std::max(least_alignment, std::min<uint64_t>(size & -size, 128));
  return (used + alignment - 1) / alignment * alignment;
}

template <typename Place>
uint64_t Kernel::lay_out_local_memory(uint64_t own_size, Place place) const {
  constexpr uint64_t beyond_any_device = uint64_t{1} << 48;
  uint64_t size = own_size;
  for (size_t index = 0; index < values_.size(); ++index) {
    if (values_[index].local_size == 0) continue;
    const uint64_t wanted = std::min<uint64_t>(values_[index].local_size, beyond_any_device);
    size = local_argument_offset(size, wanted, info().arguments[index].alignment);
    place(index, size);
    size += wanted;
  }
  return size;
}

}  // namespace trefoil
