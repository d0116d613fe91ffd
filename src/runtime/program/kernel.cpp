#include "runtime/program/kernel.h"

#include <algorithm>
#include <cstring>

#include "runtime/memory/image.h"
#include "runtime/objects/error.h"
#include "runtime/program/device_code.h"

namespace trefoil {
namespace {

bool same_parameters(const compiler::KernelInfo& a, const compiler::KernelInfo& b) {
  return std::ranges::equal(a.arguments, b.arguments, [](const auto& x, const auto& y) {
    return x.kind == y.kind && x.size == y.size && x.access == y.access &&
           x.image_shape == y.image_shape && x.declaration.type_name == y.declaration.type_name;
  });
}

}  // namespace

std::vector<Kernel::Executable> Kernel::find_executables(const Program& program,
                                                         std::string_view name) {
  std::vector<Executable> found;
  size_t built = 0;
  for (const Ref<Device>& device : program.devices()) {
    const std::shared_ptr<DeviceCode> code = program.code(*device);
    if (!code) continue;
    ++built;
    if (KernelCode* kernel = code->kernel(name)) found.push_back({device.get(), {code, kernel}});
  }
  require(!found.empty(), CL_INVALID_KERNEL_NAME, "the program has no kernel named '", name, "'");
  const bool agree = std::ranges::all_of(found, [&](const Executable& executable) {
    return same_parameters(executable.code->info(), found.front().code->info());
  });
  require(agree && found.size() == built, CL_INVALID_KERNEL_DEFINITION, "kernel '", name,
          "' does not have the same parameters on all devices");
  return found;
}

Kernel::Kernel(Program& program, std::string_view name)
    : ContextObject(program.context()),
      program_(program),
      attachment_(program),
      executables_(find_executables(program, name)),
      layout_(info()),
      block_(layout_.size),
      values_(info().arguments.size()) {}

Kernel::Kernel(const Kernel& original) : Kernel(original, Snapshot{}) {
  attachment_.emplace(*program_);
}

Kernel::Kernel(const Kernel& original, Snapshot /*tag*/)
    : ContextObject(original.context()),
      program_(original.program_),
      executables_(original.executables_),
      layout_(original.layout_),
      block_(original.block_),
      values_(original.values_),
      indirect_(original.indirect_) {}

const compiler::KernelInfo& Kernel::info() const { return executables_.front().code->info(); }

const compiler::ArgumentInfo& Kernel::argument(size_t index) const {
  require(index < values_.size(), CL_INVALID_ARG_INDEX, "kernel '", info().name, "' has ",
          values_.size(), " arguments, so none with index ", index);
  return info().arguments[index];
}

const std::shared_ptr<KernelCode>& Kernel::code(const Device& device) const {
  // A sub-device runs what was built for a device above it.
  for (const Device* candidate = &device; candidate; candidate = candidate->parent()) {
    const auto found = std::ranges::find(executables_, candidate, &Executable::device);
    if (found != executables_.end()) return found->code;
  }
  fail(CL_INVALID_PROGRAM_EXECUTABLE, "the program is not built for ", device.name());
}

void Kernel::store(size_t index, const void* bytes, const ArgumentValue& value) {
  std::memcpy(&block_[layout_.offsets[index]], bytes, info().arguments[index].size);
  values_[index] = value;
}

void Kernel::set_value(size_t index, const void* value) { store(index, value, {.is_set = true}); }

void Kernel::set_memory(size_t index, const Memory* memory) {
  lower::ImageArgument contents{};  // For a buffer, a null pointer until the launch.
  if (const auto* image = dynamic_cast<const Image*>(memory)) {
    contents = {image->format().image_channel_order, image->format().image_channel_data_type};
  }
  store(index, &contents,
        {.is_set = true, .memory = memory ? WeakRef(*memory) : WeakRef<Memory>()});
}

void Kernel::set_shared_virtual(size_t index, const void* pointer) {
  store(index, &pointer, {.is_set = true, .is_shared_virtual = true});
}

void Kernel::set_device_address(size_t index, uint64_t address) {
  store(index, &address, {.is_set = true, .is_device_address = true});
}

void Kernel::set_local_size(size_t index, size_t size) {
  values_[index] = {.is_set = true, .local_size = size};
}

void Kernel::set_queue(size_t index, WeakRef<DeviceQueue> queue) {
  values_[index] = {.is_set = true, .queue = queue};
}

void Kernel::set_sampler(size_t index, const device::SamplerState& state) {
  values_[index] = {.is_set = true, .sampler = state};
}

}  // namespace trefoil
