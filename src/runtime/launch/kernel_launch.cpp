#include "runtime/launch/kernel_launch.h"

#include <algorithm>
#include <cstring>
#include <memory_resource>

#include "device/screen.h"
#include "device/stream.h"
#include "lower/printf_buffer.h"
#include "nir/pointer_tags.h"
#include "runtime/check/checked_launch.h"
#include "runtime/enqueue/family.h"
#include "runtime/launch/printf_output.h"
#include "runtime/memory/buffer.h"
#include "runtime/memory/image.h"
#include "runtime/memory/mirrored_bytes.h"
#include "runtime/memory/storage.h"
#include "runtime/memory/svm.h"
#include "runtime/objects/error.h"
#include "runtime/program/device_code.h"
#include "util/trace.h"

namespace trefoil {
namespace {

using compiler::ArgumentKind;
using lower::HiddenArguments;

std::array<uint32_t, 3> narrowed(const std::array<uint64_t, 3>& size) {
  return {static_cast<uint32_t>(size[0]), static_cast<uint32_t>(size[1]),
          static_cast<uint32_t>(size[2])};
}

std::string argument_name(const Kernel& kernel, size_t index) {
  return concat("argument ", index, " of kernel '", kernel.info().name, "'");
}

Access access_of(const compiler::ArgumentInfo& argument, const Memory& memory) {
  if (argument.kind == ArgumentKind::pipe) return Access::read_write;
  const bool read_only = argument.kind == ArgumentKind::constant_pointer ||
                         argument.access == spirv::AccessQualifier::read_only ||
                         (memory.flags() & CL_MEM_READ_ONLY) != 0;
  return read_only ? Access::read : Access::read_write;
}

device::GlobalBinding binding_of(const void* pointer, const svm::Allocation* allocation,
                                 std::optional<uint32_t> argument_offset) {
  device::GlobalBinding binding{argument_offset, device::Address::of(pointer)};
  if (allocation) {
    binding.size = allocation->bytes_after(pointer);
    binding.bytes_before = allocation->bytes_before(pointer);
  } else if (!pointer) {
    binding.size = 0;
  }
  return binding;
}

const void* pointer_at(std::span<const std::byte> block, size_t offset) {
  const void* pointer = nullptr;
  std::memcpy(static_cast<void*>(&pointer), &block[offset], sizeof pointer);
  return pointer;
}

// On a CPU, a string may be in any memory whose bounds the launch knows.
std::vector<StringTable> bounded_memory(std::span<const device::GlobalBinding> globals) {
  std::vector<StringTable> tables;
  for (const device::GlobalBinding& global : globals) {
    if (global.size == global.unknown_size) continue;
    tables.push_back(
        {global.address.offset - global.bytes_before,
         {global.address.host() - global.bytes_before, global.bytes_before + global.size}});
  }
  return tables;
}

void require_reach(bool reaches, const Device& device) {
  require(reaches, CL_INVALID_OPERATION, device.name(),
          device.features().coarse_grained_svm
              ? " reaches only the coarse-grained memory that clSVMAlloc gave for this context"
              : " has no shared virtual memory");
}

// A binding with no bounds keeps the driver from taking each argument's accesses for its own.
bool may_reach_anywhere(const lower::LoweredKernel& kernel, const Device& device) {
  return kernel.computes_pointers && device.features().svm;
}

void require_slots(size_t needed, size_t available, const char* what) {
  require(needed <= available, CL_OUT_OF_RESOURCES, "the kernel uses ", needed, ' ', what,
          ", and the device has room for ", available);
}

template <typename Value>
void store(std::span<std::byte> block, size_t offset, const Value& value) {
  std::memcpy(&block[offset], &value, sizeof value);
}

}  // namespace

// What one run of the launch writes. Slots are numbered in the order of the arguments, so each list
// is filled by appending.
struct KernelLaunch::Bindings {
  // Most launches allocate nothing.
  alignas(std::max_align_t) std::array<std::byte, 2048> room;
  std::pmr::monotonic_buffer_resource arena{room.data(), room.size()};

  std::span<std::byte> block;
  std::pmr::vector<device::GlobalBinding> globals{&arena};
  std::pmr::vector<device::ImageView> textures{&arena};
  std::pmr::vector<device::ImageView> images{&arena};
};

bool has_arguments(const Kernel& kernel) {
  return std::ranges::all_of(kernel.values(), &ArgumentValue::is_set);
}

void require_arguments(const Kernel& kernel, cl_int code) {
  const auto unset = std::ranges::find(kernel.values(), false, &ArgumentValue::is_set);
  if (unset == kernel.values().end()) return;
  fail(code, argument_name(kernel, unset - kernel.values().begin()), " is not set");
}

KernelLaunch::KernelLaunch(const Kernel& kernel, const Device& device, const Range& range)
    : Action(kernel.indirect().usm_kinds),
      code_(kernel.code(device)),
      lowered_(code_->lowered()),
      range_(range),
      block_(kernel.block().begin(), kernel.block().end()) {
  capture_arguments(kernel, device);
  capture_local_memory(kernel, device);
  if (may_reach_anywhere(lowered_, device)) shared_virtual_.emplace_back();
  settle_range(device);
  if (code_->info().enqueues) {
    enqueue_setup_ = std::make_unique<EnqueueSetup>(kernel, device, block_);
  }
  if (!lowered_.checks.empty()) {
    for (const ArgumentValue& value : kernel.values()) local_sizes_.push_back(value.local_size);
    context_ = Ref<Context>(kernel.context());
  }
  // Images, printf, checks, queues and pieces bind more when they run.
  worth_preparing_ = code_->note_launch() && device.screen().caps().prepares_launches &&
                     whole_state_ && !lowered_.uses_printf && lowered_.checks.empty() &&
                     !enqueue_setup_ && kernel.layout().textures + kernel.layout().images == 0;
}

KernelLaunch::KernelLaunch(KernelCode& code, const Device& device, const Range& range,
                           LaidOutArguments arguments)
    : code_(std::shared_ptr<void>(), &code),
      lowered_(code.lowered()),
      range_(range),
      block_(std::move(arguments.block)),
      shared_virtual_(std::move(arguments.globals)),
      local_sizes_(std::move(arguments.local_sizes)),
      context_(std::move(arguments.context)),
      local_argument_bytes_(arguments.local_bytes) {
  if (may_reach_anywhere(lowered_, device)) shared_virtual_.emplace_back();
  settle_range(device);
  store(block_, offsetof(HiddenArguments, launch_number), arguments.launch_number);
}

void KernelLaunch::construct_variables(DeviceCode& program, Execution& execution) {
  program.construct_variables([&](KernelCode& constructor) {
    std::vector<std::byte> block(lower::ArgumentLayout(constructor.info()).size);
    KernelLaunch(constructor, execution.device(), {}, {std::move(block)})
        .run_on(execution.stream());
  });
}

void KernelLaunch::settle_range(const Device& device) {
  store(block_, 0,
        HiddenArguments{
            .global_offset = range_.offset,
            .global_size = range_.global,
            .group_count = {range_.group_count(0), range_.group_count(1), range_.group_count(2)},
            .enqueued_group_size = narrowed(range_.local),
            .dimensions = range_.dimensions,
        });

  const bool whole = is_whole(range_, device.screen().caps());
  const device::ComputeState& state = code_->state(whole, narrowed(range_.local));
  const uint64_t items = range_.local[0] * range_.local[1] * range_.local[2];
  require(items <= state.limits().max_threads, CL_INVALID_WORK_GROUP_SIZE, "a group of ", items,
          " work-items is over this kernel's limit of ", state.limits().max_threads);
  if (const uint32_t required = code_->info().required_sub_group_count) {
    const uint32_t size = state.subgroup_size(narrowed(range_.local));
    require((items + size - 1) / size == required, CL_INVALID_WORK_GROUP_SIZE,
            "the kernel requires ", required, " sub-groups of ", size, " work-items");
  }
  if (whole) whole_state_ = &state;
}

KernelLaunch::~KernelLaunch() = default;

void KernelLaunch::capture_arguments(const Kernel& kernel, const Device& device) {
  const lower::ArgumentLayout& layout = kernel.layout();
  for (size_t index = 0; index < kernel.values().size(); ++index) {
    const ArgumentValue& value = kernel.values()[index];
    const compiler::ArgumentInfo& info = code_->info().arguments[index];
    if (value.is_shared_virtual) {
      const uint32_t offset = layout.offsets[index];
      require_reach(capture_pointer(kernel, device, pointer_at(block_, offset), offset,
                                    info.declaration.is_restrict),
                    device);
    }
    if (info.kind == ArgumentKind::value && svm::in_use()) {
      capture_pointers_in_value(kernel, device, layout.offsets[index], info.size);
    }
    if (value.is_device_address) {
      uint64_t address = 0;
      std::memcpy(&address, &block_[layout.offsets[index]], sizeof address);
      capture_addressed(kernel, device, address);
    }
    if (info.kind == ArgumentKind::sampler) samplers_.push_back(value.sampler);
    if (!value.memory) continue;
    has_pipes_ |= info.kind == ArgumentKind::pipe;

    Ref<Memory> memory = value.memory.lock();
    if (!memory) fail(CL_INVALID_KERNEL_ARGS, argument_name(kernel, index), " has been released");
    if (info.kind == ArgumentKind::image) static_cast<Image&>(*memory).require_usable_on(device);
    if (memory_.empty()) memory_.reserve(kernel.values().size() - index);
    memory_.push_back({std::move(memory), layout.offsets[index], &info});
  }
  samplers_.insert(samplers_.end(), lowered_.inline_samplers.begin(),
                   lowered_.inline_samplers.end());

  const IndirectAccess& indirect = kernel.indirect();
  for (const void* pointer : indirect.svm_pointers) {
    require_reach(capture_pointer(kernel, device, pointer, {}), device);
  }
  // These need no binding: a CPU's driver assumes nothing of a pointer that the kernel loads.
  for (const void* pointer : indirect.usm_pointers) uses_.add(svm::find(pointer));
  for (const uint64_t address : indirect.device_addresses) {
    capture_addressed(kernel, device, address);
  }
  require_reach(!indirect.anywhere || device.features().svm, device);
  if (indirect.anywhere) shared_virtual_.emplace_back();
  require_slots(layout.textures, device.limits().max_read_images, "read-only images");
  require_slots(layout.images, device.limits().max_write_images, "writable images");
  require_slots(samplers_.size(), device.limits().max_samplers, "samplers");
}

bool KernelLaunch::capture_pointer(const Kernel& kernel, const Device& device, const void* pointer,
                                   std::optional<uint32_t> argument_offset, bool is_restrict) {
  svm::AllocationPointer allocation = svm::find(pointer);
  const MirroredBytes* mirrored = allocation ? allocation->mirrored_in(kernel.context()) : nullptr;
  if (device.features().svm) {
    shared_virtual_.push_back(binding_of(pointer, allocation.get(), argument_offset));
    shared_virtual_.back().is_restrict = is_restrict;
    // A GPU may have the latest bytes.
    if (mirrored) addressed_.push_back({mirrored->buffer()});
  } else if (!device.features().coarse_grained_svm || (pointer && !mirrored)) {
    return false;
  } else if (mirrored) {
    addressed_.push_back({mirrored->buffer(), argument_offset, allocation->bytes_before(pointer)});
  }
  uses_.add(std::move(allocation));
  return true;
}

// SYCL and HIP compilers pass most pointers inside structs. Bound like arguments, they give the
// driver the same facts as buffers do. A number that only looks like such a pointer is harmless: if
// the kernel makes an address of it, that is where the address leads.
void KernelLaunch::capture_pointers_in_value(const Kernel& kernel, const Device& device,
                                             uint32_t offset, uint64_t size) {
  if (offset % sizeof(void*) != 0) return;
  for (uint32_t word = offset; word + sizeof(void*) <= offset + size; word += sizeof(void*)) {
    const void* pointer = pointer_at(block_, word);
    if (svm::find(pointer)) capture_pointer(kernel, device, pointer, word);
  }
}

// Any address may be passed, as long as the kernel does not follow it.
void KernelLaunch::capture_addressed(const Kernel& kernel, const Device& device, uint64_t address) {
  Ref<Memory> buffer = DeviceAddresses::find(kernel.context(), device.screen(), address);
  if (buffer) addressed_.push_back({std::move(buffer)});
}

void KernelLaunch::capture_local_memory(const Kernel& kernel, const Device& device) {
  const uint64_t size =
      kernel.lay_out_local_memory(lowered_.local_memory_size, [&](size_t index, uint64_t offset) {
        store(block_, kernel.layout().offsets[index], local_pointer_tag | offset);
      });
  require(size <= device.limits().local_memory, CL_OUT_OF_RESOURCES, "kernel '", kernel.info().name,
          "' needs ", size, " bytes of local memory, and the device has ",
          device.limits().local_memory);
  local_argument_bytes_ = size - lowered_.local_memory_size;
}

void KernelLaunch::bind(Bindings& bindings, device::Stream* stream) const {
  constexpr size_t hidden_globals = 3;
  bindings.block = {static_cast<std::byte*>(bindings.arena.allocate(block_.size())), block_.size()};
  std::ranges::copy(block_, bindings.block.begin());
  bindings.globals.reserve(shared_virtual_.size() + memory_.size() + addressed_.size() +
                           hidden_globals);
  bindings.globals.assign(shared_virtual_.begin(), shared_virtual_.end());
  const auto bind_buffer = [&](const Memory& buffer, Access access,
                               std::optional<uint32_t> offset) {
    const device::Address address =
        stream ? buffer.acquire(*stream, access)
               : device::Address::of(buffer.storage().host() + buffer.storage_offset());
    bindings.globals.push_back({offset, address, access != Access::read, buffer.size()});
  };
  for (const auto& [buffer, offset, bytes_before] : addressed_) {
    bind_buffer(*buffer, buffer->flags() & CL_MEM_READ_ONLY ? Access::read : Access::read_write,
                offset);
    device::GlobalBinding& bound = bindings.globals.back();
    bound.address.offset += bytes_before;
    bound.size -= bytes_before;
    bound.bytes_before = bytes_before;
  }
  for (const auto& [memory, offset, info] : memory_) {
    const Access access = access_of(*info, *memory);
    if (info->kind == ArgumentKind::image) {
      (info->access == spirv::AccessQualifier::read_only ? bindings.textures : bindings.images)
          .push_back(static_cast<const Image&>(*memory).acquire(*stream, access));
    } else {
      bind_buffer(*memory, access, offset);
    }
  }
  if (const device::Allocation* constants = code_->constants()) {
    bindings.globals.push_back({offsetof(HiddenArguments, constant_data), constants->address(),
                                false, lowered_.constant_data.size()});
  }
  if (lowered_.uses_program_storage) {
    DeviceCode& program = code_->program();
    bindings.globals.push_back({offsetof(HiddenArguments, program_storage),
                                program.storage().address(), true,
                                program.storage_contents().size});
  }
}

device::Launch KernelLaunch::describe_launch(Bindings& bindings) const {
  return {.state = whole_state_,
          .arguments = bindings.block,
          .globals = bindings.globals,
          .textures = bindings.textures,
          .images = bindings.images,
          .samplers = samplers_,
          .dimensions = range_.dimensions,
          .block = narrowed(range_.local),
          .grid = narrowed({range_.group_count(0), range_.group_count(1), range_.group_count(2)}),
          .variable_local_bytes = local_argument_bytes_};
}

std::string_view KernelLaunch::name() const { return code_->info().name; }

void KernelLaunch::describe(trace::Details& details) const {
  const auto text = [this](const std::array<uint64_t, 3>& sizes) {
    std::string joined = concat(sizes[0]);
    for (size_t axis = 1; axis < range_.dimensions; ++axis) joined += concat('x', sizes[axis]);
    return joined;
  };
  details.add("global_size", text(range_.global)).add("local_size", text(range_.local));
}

void KernelLaunch::prepare(device::Stream& stream) const {
  Bindings bindings;
  bind(bindings, nullptr);
  stream.prepare(describe_launch(bindings));
}

void KernelLaunch::launch(Bindings& bindings, device::Stream& stream) const {
  device::Launch launch = describe_launch(bindings);
  if (whole_state_) return stream.launch(launch);
  for_each_piece(range_, stream.screen().caps(), lowered_.waits, [&](const Piece& piece) {
    std::array<uint64_t, 3> first_id = range_.offset;
    for (size_t axis = 0; axis < 3; ++axis) {
      first_id[axis] += piece.first_group[axis] * range_.local[axis];
    }
    store(bindings.block, offsetof(HiddenArguments, first_global_id), first_id);
    store(bindings.block, offsetof(HiddenArguments, first_group_id), piece.first_group);
    launch.state = &code_->state(false, piece.group_size);
    launch.block = piece.group_size;
    launch.grid = piece.groups;
    stream.launch(launch);
  });
}

void KernelLaunch::launch_with_printf(Bindings& bindings, device::Stream& stream) const {
  using device::Address;
  const device::Allocation buffer(stream.screen(), lower::printf_buffer_size);
  lower::PrintfHeader header;
  stream.copy(buffer.address(), Address::of(&header), sizeof header);
  bindings.globals.push_back({offsetof(HiddenArguments, printf_buffer), buffer.address(), true,
                              lower::printf_buffer_size});
  launch(bindings, stream);

  stream.copy(Address::of(&header), buffer.address(), sizeof header);
  const size_t end = std::min({header.next, header.first_lost, lower::printf_buffer_size});
  if (end <= sizeof header) return;
  std::vector<uint32_t> records((end - sizeof header) / sizeof(uint32_t));
  stream.copy(Address::of(records.data()), buffer.address() + sizeof header,
              records.size() * sizeof(uint32_t));

  std::vector<StringTable> strings;
  if (stream.screen().caps().cpu) strings = bounded_memory(bindings.globals);
  if (const device::Allocation* constants = code_->constants()) {
    strings.push_back({stream.device_address(constants->address()), lowered_.constant_data});
  }
  if (lowered_.uses_program_storage) {
    DeviceCode& program = code_->program();
    strings.push_back(
        {stream.device_address(program.storage().address()), program.storage_contents().contents});
  }
  print_records(records, strings);
}

void KernelLaunch::announce(Execution& execution) const {
  if (has_pipes_) execution.note_polling();
  execution.note_launch(code_->pace(), double(range_.global[0]) * double(range_.global[1]) *
                                           double(range_.global[2]));
}

device::PlannedLaunch KernelLaunch::plan(device::Stream& stream) const {
  if (!whole_state_ || lowered_.uses_printf || !lowered_.checks.empty() || enqueue_setup_ ||
      has_pipes_) {
    return {};
  }
  Bindings bindings;
  bind(bindings, &stream);
  return stream.plan(describe_launch(bindings));
}

void KernelLaunch::acquire(Execution& execution) const {
  announce(execution);
  Bindings bindings;
  bind(bindings, &execution.stream());
}

void KernelLaunch::run(Execution& execution) const {
  construct_variables(code_->program(), execution);
  announce(execution);
  if (!enqueue_setup_) return run_on(execution.stream());
  Bindings bindings;
  bind(bindings, &execution.stream());
  Family family(*enqueue_setup_, execution, bindings.globals);
  bindings.globals.push_back(family.tables());
  run_bound(bindings, execution.stream());
  family.run_descendants();
}

void KernelLaunch::run_on(device::Stream& stream) const {
  Bindings bindings;
  bind(bindings, &stream);
  run_bound(bindings, stream);
}

void KernelLaunch::run_bound(Bindings& bindings, device::Stream& stream) const {
  std::optional<CheckedLaunch> checked;
  if (!lowered_.checks.empty()) {
    checked.emplace(*code_, range_, bindings.block, bindings.globals, local_sizes_);
    bindings.block = checked->block();
  }
  try {
    if (lowered_.uses_printf) {
      launch_with_printf(bindings, stream);
    } else {
      launch(bindings, stream);
    }
  } catch (const CodeFailure& failure) {
    code_->report(failure);
  }
  if (checked) checked->report(context_.get());
}

}  // namespace trefoil
