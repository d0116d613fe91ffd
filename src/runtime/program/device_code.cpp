#include "runtime/program/device_code.h"

#include <algorithm>

#include "device/screen.h"
#include "device/stream.h"
#include "runtime/objects/device.h"
#include "runtime/objects/error.h"
#include "runtime/schedule/threads.h"
#include "util/library_use.h"

namespace trefoil {
namespace {

// A kernel that is launched with more group sizes than this gets code that serves any.
constexpr size_t most_variants = 8;

}  // namespace

const lower::LoweredKernel& KernelCode::lowered() {
  const std::lock_guard lock(mutex_);
  if (lowered_) return *lowered_;

  const Working working;
  lower::LoweredKernel kernel;
  try {
    kernel = program_.program_.lower(info_, program_.target_);
  } catch (const lower::Failure& failure) {
    fail(CL_OUT_OF_RESOURCES, "kernel '", info_.name, "' cannot run here: ", failure.what());
  }
  if (const auto& data = kernel.constant_data; !data.empty()) {
    constants_.emplace(program_.screen_, data.size());
    gallium::Context(program_.screen_)
        .copy(constants_->address(), gallium::Address::of(data.data()), data.size());
  }
  return lowered_.emplace(std::move(kernel));
}

const gallium::ComputeState* KernelCode::find(const lower::Variant& variant) const {
  const auto found = std::ranges::find(compiled_, variant, &Compiled::variant);
  return found == compiled_.end() ? nullptr : &found->state;
}

const gallium::ComputeState& KernelCode::compile(const lower::Variant& variant) {
  if (const gallium::ComputeState* state = find(variant)) return *state;
  const Working working;
  static LibraryUse::Kind compiling;
  const LibraryUse use(compiling);
  lower::Shader shader = lower::specialise(*lowered_, variant, program_.target_);
  program_.screen_.finalize(shader.get());
  return compiled_.emplace_back(variant, program_.screen_, std::move(shader)).state;
}

const gallium::ComputeState& KernelCode::state(bool whole_range,
                                               const std::array<uint32_t, 3>& group_size) {
  lowered();
  const std::lock_guard lock(mutex_);
  const lower::Variant sized{whole_range, group_size};
  if (const gallium::ComputeState* state = find(sized)) return *state;
  // lanepipe specialises on the size by itself, and llvmpipe would gain little.
  const bool worth_it = info_.required_group_size[0] != 0 || !program_.screen_.caps().cpu;
  return compile(worth_it && compiled_.size() < most_variants ? sized
                                                              : lower::Variant{whole_range});
}

const gallium::ComputeState& KernelCode::general_state() {
  lowered();
  lower::Variant variant{.whole_range = true};
  std::ranges::copy(info_.required_group_size, variant.group_size.begin());
  const std::lock_guard lock(mutex_);
  return compile(variant);
}

DeviceCode::DeviceCode(const Device& device, compiler::ModulePointer executable)
    : screen_(device.screen()),
      target_(lower::Target::of(screen_.caps(), screen_.nir_options())),
      executable_(std::move(executable)),
      program_(executable_) {
  for (const compiler::KernelInfo& info : executable_->kernels) kernels_.emplace_back(*this, info);
}

KernelCode* DeviceCode::kernel(std::string_view name) {
  const auto found = std::ranges::find_if(
      kernels_, [&](const KernelCode& kernel) { return kernel.info().name == name; });
  return found == kernels_.end() ? nullptr : &*found;
}

const gallium::Allocation& DeviceCode::storage() {
  const std::lock_guard lock(storage_mutex_);
  if (storage_) return *storage_;

  const lower::ProgramStorage& layout = program_.storage();
  auto made = std::make_unique<gallium::Allocation>(screen_, layout.size);
  const gallium::Address address = made->address();
  gallium::Context pipe(screen_);
  constexpr std::byte zero{};
  pipe.fill({address}, {layout.size, 1, 1}, {&zero, 1});
  const std::vector<std::byte> contents = layout.contents_at(pipe.device_address(address));
  if (!contents.empty()) pipe.copy(address, gallium::Address::of(contents.data()), contents.size());
  storage_ = std::move(made);
  return *storage_;
}

}  // namespace trefoil
