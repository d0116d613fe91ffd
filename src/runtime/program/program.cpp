#include "runtime/program/program.h"

#include <cstring>
#include <optional>

#include "runtime/objects/error.h"
#include "runtime/program/device_code.h"
#include "runtime/program/inspect.h"
#include "runtime/schedule/threads.h"
#include "util/machine.h"
#include "util/made_once.h"
#include "util/trace.h"

namespace trefoil {

using compiler::ModuleKind;
using compiler::Step;

namespace {

cl_int failure_code(Step step) {
  return step == Step::build     ? CL_BUILD_PROGRAM_FAILURE
         : step == Step::compile ? CL_COMPILE_PROGRAM_FAILURE
                                 : CL_LINK_PROGRAM_FAILURE;
}

// The line of a log that best says why the work failed.
std::string_view first_error(std::string_view log) {
  const size_t error = log.find("error: ");
  if (error != log.npos) log.remove_prefix(log.rfind('\n', error) + 1);
  return log.substr(0, log.find('\n'));
}

const char* call_name(Step step) {
  if (step == Step::link) return "clLinkProgram";
  return step == Step::build ? "clBuildProgram" : "clCompileProgram";
}

void run_in_background(std::function<void()> task) {
  TaskPool& pool =
      made_once([] { return TaskPool("trefoil-build", std::max(2U, usable_processors()), true); });
  TaskPool::Tasks tasks{std::move(task)};
  const Lock lock = lock_scheduler();
  pool.prepare();
  pool.add(tasks);
}

}  // namespace

// All that a compile, link or build needs, captured when it begins.
struct Program::Job {
  struct DeviceInputs {
    size_t device;
    std::vector<compiler::ModulePointer> modules;  // The inputs of a link, or a loaded binary.
  };

  compiler::Result result_for(const DeviceInputs& target,
                              const compiler::FeatureSet& features) const {
    if (step == Step::link) return compiler::link(target.modules, options, features);
    if (!target.modules.empty()) return compiler::adopt(target.modules.front(), features);
    return (step == Step::build ? compiler::build : compiler::compile)(input, options, features);
  }

  Step step;
  std::function<void(cl_program)> callback;
  compiler::Options options;
  compiler::Input input;
  std::vector<DeviceInputs> targets;
};

Program::Program(Context& context, Origin origin, std::span<const Ref<Device>> devices,
                 std::string text)
    : ContextObject(context),
      origin_(origin),
      devices_(devices.begin(), devices.end()),
      text_(std::move(text)),
      builds_(devices.size()) {}

Program::Program(Context& context, std::string source)
    : Program(context, Origin::source, context.devices(), std::move(source)) {}

Program::Program(Context& context, compiler::Il input, std::string il)
    : Program(context, Origin::il, context.devices(), std::move(il)) {
  il_ = std::move(input);
}

Program::Program(Context& context, std::span<const Ref<Device>> devices,
                 std::span<const compiler::ModulePointer> binaries)
    : Program(context, Origin::binary, devices, {}) {
  for (size_t index = 0; index < binaries.size(); ++index) builds_[index].module = binaries[index];
}

Program::~Program() = default;

size_t Program::index_of(const Device& device) const {
  return std::ranges::find(devices_, &device, &Ref<Device>::get) - devices_.begin();
}

bool Program::has(const Device& device) const { return index_of(device) < devices_.size(); }

const std::string* Program::source() const { return origin_ == Origin::source ? &text_ : nullptr; }

const std::string* Program::il() const { return origin_ == Origin::il ? &text_ : nullptr; }

Build Program::last_build(const Device& device) const {
  const std::lock_guard lock(mutex_);
  // A sub-device that has had no build of its own has its parent's.
  for (const Device* owner = &device; owner; owner = owner->parent()) {
    if (!has(*owner)) continue;
    Build build = builds_[index_of(*owner)];
    if (build.code) build.log += build.code->log();
    if (build.status != CL_BUILD_NONE || build.module) return build;
  }
  return {};
}

std::shared_ptr<DeviceCode> Program::code(const Device& device) const {
  const std::lock_guard lock(mutex_);
  // What was built for a device also runs on its sub-devices.
  for (const Device* owner = &device; owner; owner = owner->parent()) {
    if (has(*owner) && builds_[index_of(*owner)].code) return builds_[index_of(*owner)].code;
  }
  return nullptr;
}

const Build& Program::first_executable() const {
  const auto build = std::ranges::find_if(builds_, [](auto& entry) { return !!entry.code; });
  require(build != builds_.end(), CL_INVALID_PROGRAM_EXECUTABLE,
          "the program has no successfully built executable");
  return *build;
}

compiler::ModulePointer Program::executable() const {
  const std::lock_guard lock(mutex_);
  return first_executable().module;
}

void Program::specialize(cl_uint id, std::span<const std::byte> value) {
  require(origin_ == Origin::il, CL_INVALID_PROGRAM, "the program was not made from SPIR-V");
  const std::lock_guard lock(mutex_);
  const auto size = il_.constant_sizes.find(id);
  require(size != il_.constant_sizes.end(), CL_INVALID_SPEC_ID,
          "the module has no specialization constant ", id);
  require(value.data() != nullptr, CL_INVALID_VALUE, "the value is null");
  require(value.size() == size->second, CL_INVALID_VALUE, "constant ", id, " has ", size->second,
          " bytes, not ", value.size());
  uint64_t bits = 0;
  std::memcpy(&bits, value.data(), std::min(value.size(), sizeof(bits)));
  il_.constant_values[id] = bits;
}

void Program::build(BuildRequest request) { start(Step::build, std::move(request), {}); }

void Program::compile(BuildRequest request, std::vector<compiler::Header> headers) {
  start(Step::compile, std::move(request), std::move(headers));
}

void Program::require_buildable(Step step, const Device& device) const {
  require(origin_ != Origin::link, CL_INVALID_OPERATION,
          "a program that clLinkProgram made cannot be compiled or built");
  if (origin_ == Origin::binary) {
    require(step == Step::build, CL_INVALID_OPERATION, "a binary cannot be compiled");
    require(has(device), CL_INVALID_BINARY, "the program has no binary for ", device.name());
    require(builds_[index_of(device)].module->kind == ModuleKind::executable, CL_INVALID_BINARY,
            "the binary is an object or a library, which only clLinkProgram takes");
  } else {
    require(device.features().compiler, CL_COMPILER_NOT_AVAILABLE,
            "the compiler is not installed, or TREFOIL_COMPILER is off");
  }
  require(builds_[index_of(device)].status != CL_BUILD_IN_PROGRESS, CL_INVALID_OPERATION,
          "an earlier build for ", device.name(), " has not finished");
  require(attachments_ == 0, CL_INVALID_OPERATION, "the application still holds ", attachments_,
          " of the program's kernels");
}

void Program::start(Step step, BuildRequest request, std::vector<compiler::Header> headers) {
  Job job{step, std::move(request.callback)};
  std::unique_lock lock(mutex_);
  for (const auto& device : request.devices) require_buildable(step, *device);
  if (origin_ == Origin::source) job.input = compiler::Source{text_, std::move(headers), {}};
  if (origin_ == Origin::il) job.input = il_;

  Build begun{.status = CL_BUILD_IN_PROGRESS, .options = request.options};
  std::string bad_option;
  try {
    job.options = compiler::parse_options(request.options, step);
  } catch (const compiler::BadOption& error) {
    // Recorded as a failed build, since the log is where applications look.
    bad_option = error.what();
    begun.status = CL_BUILD_ERROR;
    begun.log = concat("error: ", bad_option, '\n');
  }

  std::vector<Build> builds = builds_;
  for (const auto& device : request.devices) {
    auto& target = job.targets.emplace_back(Job::DeviceInputs{index_of(*device), {}});
    if (origin_ == Origin::binary) {
      begun.module = builds[target.device].module;
      target.modules = {begun.module};
    }
    builds[target.device] = begun;
  }
  builds_.swap(builds);
  lock.unlock();
  builds.clear();
  require(begun.status != CL_BUILD_ERROR,
          step == Step::build ? CL_INVALID_BUILD_OPTIONS : CL_INVALID_COMPILER_OPTIONS, bad_option);
  run(job);
}

void Program::link(Context& context, BuildRequest request, std::span<const Ref<Program>> inputs,
                   const std::function<void(const Ref<Program>&)>& begun) {
  require(context.any_device_has(&Features::compiler), CL_LINKER_NOT_AVAILABLE,
          "the compiler is not installed, or TREFOIL_COMPILER is off");
  Job job{Step::link, std::move(request.callback)};
  try {
    job.options = compiler::parse_options(request.options, Step::link);
  } catch (const compiler::BadOption& error) {
    fail(CL_INVALID_LINKER_OPTIONS, error.what());
  }

  const Ref<Program> program(new Program(context, Origin::link, request.devices, {}));
  for (size_t index = 0; index < request.devices.size(); ++index) {
    const Device& device = *request.devices[index];
    Job::DeviceInputs target{index, {}};
    size_t lacking = 0;
    for (size_t number = 0; number < inputs.size(); ++number) {
      const Build build = inputs[number]->last_build(device);
      require(build.status != CL_BUILD_IN_PROGRESS, CL_INVALID_OPERATION, "input_programs[", number,
              "] is still being compiled for ", device.name());
      if (build.module && build.module->kind != ModuleKind::executable) {
        target.modules.push_back(build.module);
      } else {
        lacking = number;
      }
    }
    if (target.modules.empty()) continue;
    require(target.modules.size() == inputs.size(), CL_INVALID_OPERATION, "input_programs[",
            lacking, "] has no compiled object or library for ", device.name());
    job.targets.push_back(std::move(target));
    program->builds_[index] = {.status = CL_BUILD_IN_PROGRESS, .options = request.options};
  }
  require(!job.targets.empty(), CL_INVALID_OPERATION,
          "no input has a compiled object or library; clCompileProgram makes one");
  begun(program);
  program->run(job);
}

void Program::run(const Job& job) {
  if (!job.callback) return perform(job);
  const auto perform_and_call_back = [](Program& program, const Job& its_job) noexcept {
    try {
      program.perform(its_job);
    } catch (...) {
      report_exception("a build in the background", &program.context());
    }
    its_job.callback(program.handle());
  };
  try {
    run_in_background([=, program = Ref(*this)] { perform_and_call_back(*program, job); });
  } catch (const std::exception&) {
    // The work has begun, so the callback is owed even when no thread can be had.
    perform_and_call_back(*this, job);
  }
}

void Program::perform(const Job& job) {
  const Working working;
  std::optional<size_t> failed;
  for (const auto& target : job.targets) {
    Device& device = *devices_[target.device];
    const trace::Span span("build", call_name(job.step), [&](trace::Details& details) {
      details.add("device", device.name()).add("options", last_build(device).options);
    });
    compiler::Result result;
    std::shared_ptr<DeviceCode> code;
    try {
      result = job.result_for(target, device.compiler_features());
      if (result.module && result.module->kind == ModuleKind::executable) {
        code = std::make_shared<DeviceCode>(device, result.module);
        if (!code->has_use()) result = {nullptr, result.log + std::exchange(code, {})->log()};
        if (code && job.options.remarks) {
          result.log += inspect_kernels(device.screen(), result.module, Inspection::remarks);
        }
      }
    } catch (const std::bad_alloc&) {
      // Short enough to need no allocation.
      result = {nullptr, "out of memory\n"};
      code.reset();
    } catch (const std::exception& error) {
      result = {nullptr, concat(result.log, "error: ", error.what(), '\n')};
      code.reset();
    }

    const std::lock_guard lock(mutex_);
    Build& build = builds_[target.device];
    build.status = result.module ? CL_BUILD_SUCCESS : CL_BUILD_ERROR;
    build.log = std::move(result.log);
    build.code = std::move(code);
    if (result.module) {
      build.module = std::move(result.module);
    } else if (!failed) {
      failed = target.device;
    }
  }
  if (!failed) return;
  const std::lock_guard lock(mutex_);
  fail(failure_code(job.step), first_error(builds_[*failed].log));
}

Program::Attachment::Attachment(Program& program) : program_(program) {
  const std::lock_guard lock(program.mutex_);
  require(std::ranges::count(program.builds_, CL_BUILD_IN_PROGRESS, &Build::status) == 0,
          CL_INVALID_PROGRAM_EXECUTABLE, "the program is still being built");
  program.first_executable();
  ++program.attachments_;
}

Program::Attachment::~Attachment() {
  const std::lock_guard lock(program_->mutex_);
  --program_->attachments_;
}

}  // namespace trefoil
