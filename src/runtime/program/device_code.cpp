#include "runtime/program/device_code.h"

#include <algorithm>
#include <cstdio>

#include "device/failure.h"
#include "device/screen.h"
#include "device/stream.h"
#include "program/log.h"
#include "runtime/objects/device.h"
#include "runtime/objects/error.h"
#include "util/stage.h"
#include "util/working.h"

namespace trefoil {
namespace {

// A kernel that is launched with more group sizes than this gets code that serves any, up to
// the size at which the device has such code.
constexpr size_t most_variants = 8;

compiler::Position position_of(const compiler::Module& executable, std::string_view kernel) {
  for (const compiler::Unit& unit : compiler::decode_units(executable.symbol_table)) {
    for (const compiler::Symbol& symbol : unit.symbols) {
      if (symbol.kind == compiler::SymbolKind::kernel && symbol.name == kernel) {
        return symbol.position;
      }
    }
  }
  return {"<binary>"};
}

// Silence would pass for a clean result.
void warn_of_no_checks(const device::Caps& caps) {
  static std::atomic<bool> has_warned = false;
  if (has_warned.exchange(true)) return;
  std::fputs(concat("trefoil: TREFOIL_CHECK checks nothing on ", caps.name,
                    "; use TREFOIL_DEVICES=lanepipe\n")
                 .c_str(),
             stderr);
}

}  // namespace

void KernelCode::report(const CodeFailure& failure) const {
  compiler::Log log;
  log.error(position_of(*program_.executable_, info_.name),
            concat("kernel '", info_.name, "' cannot run on ", program_.screen_.caps().name, ": ",
                   failure.what()));
  const std::string& line = log.text();
  const std::lock_guard lock(program_.log_mutex_);
  if (program_.log_.find(line) == std::string::npos) program_.log_ += line;
  fail(CL_OUT_OF_RESOURCES, line.substr(0, line.size() - 1));
}

std::string KernelCode::position() const {
  const auto [file, line, column] = position_of(*program_.executable_, info_.name);
  return line != 0 ? concat(file, ':', line, ':', column) : file;
}

bool KernelCode::note_report(const std::string& place) {
  const std::lock_guard lock(mutex_);
  return reported_.insert(place).second;
}

const lower::LoweredKernel& KernelCode::lowered() {
  if (is_lowered_.load(std::memory_order_acquire)) return *lowered_;
  const std::lock_guard lock(mutex_);
  if (lowered_) return *lowered_;
  if (lowering_failure_) report(*lowering_failure_);

  const Working working;
  lower::LoweredKernel kernel;
  try {
    kernel = program_.program_.lower(info_, program_.target_);
  } catch (const CodeFailure& failure) {
    report(lowering_failure_.emplace(failure));
  }
  if (const auto& data = kernel.constant_data; !data.empty()) {
    constants_.emplace(program_.screen_, data.size());
    device::Stream(program_.screen_)
        .copy(constants_->address(), device::Address::of(data.data()), data.size());
  }
  lowered_ = std::move(kernel);
  is_lowered_.store(true, std::memory_order_release);
  return *lowered_;
}

const KernelCode::Compiled* KernelCode::find(const lower::LaunchPromise& variant) const {
  const auto found = std::ranges::find(compiled_, variant, &Compiled::variant);
  return found == compiled_.end() ? nullptr : &*found;
}

const KernelCode::Compiled& KernelCode::compile(const lower::LaunchPromise& variant) {
  if (const Compiled* known = find(variant)) return *known;
  static LibraryUse compiling;
  const Working working(compiling);
  try {
    const Stage stage(info_.name, "preparing for the driver");
    lower::Shader shader = lower::specialize(*lowered_, variant, program_.target_);
    program_.screen_.finalize(shader.get());
    return compiled_.emplace_back(variant, program_.screen_, std::move(shader));
  } catch (const CodeFailure& failure) {
    report(failure);
  }
}

const device::ComputeState& KernelCode::state(bool whole_range,
                                              const std::array<uint32_t, 3>& group_size) {
  // A CPU's driver specializes on the size by itself, or would gain little.
  const bool sized = info_.required_group_size[0] != 0 || !program_.screen_.caps().cpu;
  lower::LaunchPromise wanted{whole_range};
  if (sized) wanted.group_size = group_size;
  const Compiled* latest = latest_.load(std::memory_order_acquire);
  if (latest && latest->variant == wanted) return latest->state;

  lowered();
  const std::lock_guard lock(mutex_);
  const bool needs_size = uint64_t{group_size[0]} * group_size[1] * group_size[2] >
                          program_.screen_.caps().max_unsized_block_threads;
  if (compiled_.size() >= most_variants && !needs_size && !find(wanted)) wanted.group_size = {};
  latest = &compile(wanted);
  latest_.store(latest, std::memory_order_release);
  return latest->state;
}

const device::ComputeState& KernelCode::general_state() {
  lowered();
  lower::LaunchPromise variant{.whole_range = true};
  std::ranges::copy(info_.required_group_size, variant.group_size.begin());
  const std::lock_guard lock(mutex_);
  return compile(variant).state;
}

uint64_t KernelCode::largest_group() {
  return program_.screen_.largest_group(lowered().private_memory_size);
}

DeviceCode::DeviceCode(const Device& device, compiler::ModulePointer executable)
    : screen_(device.screen()),
      target_(lower::Target::of(screen_.caps(), screen_.nir_options())),
      executable_(std::move(executable)),
      program_(executable_) {
  if (settings().checks.any() && !target_.checks.any()) warn_of_no_checks(screen_.caps());
  for (const compiler::KernelInfo& info : executable_->kernels) kernels_.emplace_back(*this, info);
  for (const compiler::KernelInfo& info : executable_->blocks) blocks_.emplace_back(*this, info);
  for (const compiler::KernelInfo& info : executable_->initialisers) {
    constructors_.emplace_back(*this, info);
  }
}

KernelCode* DeviceCode::kernel(std::string_view name) {
  const auto found = std::ranges::find_if(
      kernels_, [&](const KernelCode& kernel) { return kernel.info().name == name; });
  return found == kernels_.end() ? nullptr : &*found;
}

bool DeviceCode::has_use() {
  for (KernelCode& kernel : kernels_) {
    if (!kernel.info().refusal.empty()) continue;  // The compiler has said why.
    try {
      kernel.lowered();
      return true;
    } catch (const Error&) {
      // It is in the log.
    } catch (const device::Failure&) {
      return true;  // The device may have room later.
    }
  }
  return kernels_.empty();
}

std::string DeviceCode::log() const {
  const std::lock_guard lock(log_mutex_);
  return log_;
}

const device::Allocation& DeviceCode::storage() {
  const std::lock_guard lock(storage_mutex_);
  if (storage_) return *storage_;

  const lower::ProgramStorage& layout = program_.storage();
  auto made = std::make_unique<device::Allocation>(screen_, layout.size);
  const device::Address address = made->address();
  device::Stream stream(screen_);
  constexpr std::byte zero{};
  stream.fill({address}, {layout.size, 1, 1}, {&zero, 1});
  const std::vector<std::byte> contents = layout.contents_at(stream.device_address(address));
  if (!contents.empty())
    stream.copy(address, device::Address::of(contents.data()), contents.size());
  storage_ = std::move(made);
  return *storage_;
}

void DeviceCode::construct_variables(const std::function<void(KernelCode&)>& launch) {
  if (constructed_ == constructors_.size()) return;
  const std::lock_guard lock(constructors_mutex_);
  for (; constructed_ < constructors_.size(); ++constructed_) launch(constructors_[constructed_]);
}

}  // namespace trefoil
