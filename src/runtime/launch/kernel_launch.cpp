#include "runtime/launch/kernel_launch.h"

#include <algorithm>
#include <cstring>

#include "device/screen.h"
#include "device/stream.h"
#include "lower/printf_buffer.h"
#include "runtime/launch/printf_output.h"
#include "runtime/memory/buffer.h"
#include "runtime/memory/image.h"
#include "runtime/objects/error.h"
#include "runtime/program/device_code.h"

namespace trefoil {
namespace {

using compiler::ArgumentKind;
using lower::HiddenArguments;

std::array<uint32_t, 3> narrowed(const std::array<uint64_t, 3>& size) {
  return {static_cast<uint32_t>(size[0]), static_cast<uint32_t>(size[1]),
          static_cast<uint32_t>(size[2])};
}

std::string describe(const Kernel& kernel, size_t index) {
  return concat("argument ", index, " of kernel '", kernel.info().name, "'");
}

Access access_of(const compiler::ArgumentInfo& argument, const Memory& memory) {
  const bool read_only = argument.kind == ArgumentKind::constant_pointer ||
                         argument.access == spirv::AccessQualifier::read_only ||
                         (memory.flags() & CL_MEM_READ_ONLY) != 0;
  return read_only ? Access::read : Access::read_write;
}

void require_slots(size_t needed, size_t available, const char* what) {
  require(needed <= available, CL_OUT_OF_RESOURCES, "the kernel uses ", needed, ' ', what,
          ", and the device has room for ", available);
}

}  // namespace

// Slots are numbered in the order of the arguments, so each list is filled by appending.
struct KernelLaunch::Bindings {
  std::vector<gallium::GlobalBinding> globals;
  std::vector<gallium::ImageView> textures;
  std::vector<gallium::ImageView> images;

  struct HostBuffer {
    size_t argument_offset;
    uint64_t begin;
    uint64_t end;
  };
  std::vector<HostBuffer> host_buffers;
  uint64_t bound_arguments = 0;

  lanepipe::MemoryFacts facts(uint64_t largest_object) const {
    lanepipe::MemoryFacts result{.largest_object = largest_object,
                                 .bound_arguments = bound_arguments};
    // Images and shared virtual memory can be other names for a buffer's bytes.
    const bool only_buffers = largest_object != UINT64_MAX && textures.empty() && images.empty();
    for (const HostBuffer& buffer : host_buffers) {
      result.total_bytes += buffer.end - buffer.begin;
      const auto overlaps = [&](const HostBuffer& other) {
        return other.begin < buffer.end && buffer.begin < other.end;
      };
      const size_t slot = buffer.argument_offset / sizeof(uint64_t);
      if (only_buffers && slot < 64 && std::ranges::count_if(host_buffers, overlaps) == 1) {
        result.separate_arguments |= uint64_t{1} << slot;
      }
    }
    return result;
  }

  void add(std::span<std::byte> block, size_t offset, gallium::Address address, bool written) {
    if (const size_t slot = offset / sizeof(uint64_t); slot < 64) {
      bound_arguments |= uint64_t{1} << slot;
    }
    if (address.resource) {
      globals.push_back({static_cast<uint32_t>(offset), address, written});
    } else {
      std::memcpy(&block[offset], &address.offset, sizeof address.offset);
    }
  }
};

void require_arguments(const Kernel& kernel) {
  const auto unset = std::ranges::find(kernel.values(), false, &ArgumentValue::is_set);
  if (unset == kernel.values().end()) return;
  fail(CL_INVALID_KERNEL_ARGS, describe(kernel, unset - kernel.values().begin()), " is not set");
}

KernelLaunch::KernelLaunch(const Kernel& kernel, const Device& device, const Range& range)
    : code_(kernel.code(device)),
      lowered_(code_->lowered()),
      range_(range),
      block_(kernel.block().begin(), kernel.block().end()) {
  capture_arguments(kernel, device);
  capture_local_memory(kernel, device);
  store(0, HiddenArguments{
               .global_offset = range.offset,
               .global_size = range.global,
               .group_count = {range.group_count(0), range.group_count(1), range.group_count(2)},
               .enqueued_group_size = narrowed(range.local),
               .dimensions = range.dimensions,
           });

  const bool whole = is_whole(range, device.screen().caps());
  const gallium::ComputeState& state = code_->state(whole, narrowed(range.local));
  const uint64_t items = range.local[0] * range.local[1] * range.local[2];
  require(items <= state.limits().max_threads, CL_INVALID_WORK_GROUP_SIZE, "a group of ", items,
          " work-items is over this kernel's limit of ", state.limits().max_threads);
  if (const uint32_t required = code_->info().required_sub_group_count) {
    const uint32_t size = state.subgroup_size(narrowed(range.local));
    require((items + size - 1) / size == required, CL_INVALID_WORK_GROUP_SIZE,
            "the kernel requires ", required, " sub-groups of ", size, " work-items");
  }
  if (whole) whole_state_ = &state;
}

KernelLaunch::~KernelLaunch() = default;

template <typename Value>
void KernelLaunch::store(size_t offset, const Value& value) {
  std::memcpy(&block_[offset], &value, sizeof value);
}

void KernelLaunch::capture_arguments(const Kernel& kernel, const Device& device) {
  const lower::ArgumentLayout& layout = kernel.layout();
  bool reaches_anything = kernel.has_indirect_access();
  for (size_t index = 0; index < kernel.values().size(); ++index) {
    const ArgumentValue& value = kernel.values()[index];
    const compiler::ArgumentInfo& info = code_->info().arguments[index];
    reaches_anything |= value.is_shared_virtual;
    if (info.kind == ArgumentKind::sampler) samplers_.push_back(value.sampler);
    if (!value.memory) continue;

    auto* memory = dynamic_cast<Memory*>(handles::find(value.memory));
    const bool is_image = info.kind == ArgumentKind::image;
    if (!memory || (memory->type() != CL_MEM_OBJECT_BUFFER) != is_image) {
      fail(CL_INVALID_KERNEL_ARGS, describe(kernel, index), " has been released");
    }
    if (is_image) static_cast<Image*>(memory)->require_usable_on(device);
    if (memory_.empty()) memory_.reserve(kernel.values().size() - index);
    memory_.push_back({*memory, layout.offsets[index], &info});
    largest_object_ = std::max(largest_object_, memory->size());
  }
  samplers_.insert(samplers_.end(), lowered_.inline_samplers.begin(),
                   lowered_.inline_samplers.end());

  require(!reaches_anything || device.features().svm, CL_INVALID_OPERATION, device.name(),
          " has no shared virtual memory");
  largest_object_ = reaches_anything
                        ? UINT64_MAX
                        : std::max({largest_object_, code_->program().storage_contents().size,
                                    lowered_.constant_data.size()});
  require_slots(layout.textures, device.limits().max_read_images, "read-only images");
  require_slots(layout.images, device.limits().max_write_images, "writable images");
  require_slots(samplers_.size(), device.limits().max_samplers, "samplers");
}

void KernelLaunch::capture_local_memory(const Kernel& kernel, const Device& device) {
  const uint64_t size =
      kernel.lay_out_local_memory(lowered_.local_memory_size, [&](size_t index, uint64_t offset) {
        store(kernel.layout().offsets[index], lower::local_pointer_tag | offset);
      });
  require(size <= device.limits().local_memory, CL_OUT_OF_RESOURCES, "kernel '", kernel.info().name,
          "' needs ", size, " bytes of local memory, and the device has ",
          device.limits().local_memory);
  local_argument_bytes_ = size - lowered_.local_memory_size;
}

void KernelLaunch::bind(Bindings& bindings, gallium::Context& pipe) {
  bindings.host_buffers.reserve(memory_.size());
  for (const auto& [memory, offset, info] : memory_) {
    const Access access = access_of(*info, *memory);
    if (info->kind == ArgumentKind::image) {
      (info->access == spirv::AccessQualifier::read_only ? bindings.textures : bindings.images)
          .push_back(static_cast<const Image&>(*memory).acquire(pipe, access));
    } else {
      const gallium::Address address = static_cast<const Buffer&>(*memory).acquire(pipe, access);
      bindings.add(block_, offset, address, access != Access::read);
      if (!address.resource) {
        bindings.host_buffers.push_back({offset, address.offset, address.offset + memory->size()});
      }
    }
  }
  if (const gallium::Allocation* constants = code_->constants()) {
    bindings.add(block_, offsetof(HiddenArguments, constant_data), constants->address(), false);
  }
  if (lowered_.uses_program_storage) {
    bindings.add(block_, offsetof(HiddenArguments, program_storage),
                 code_->program().storage().address(), true);
  }
}

void KernelLaunch::launch(const Bindings& bindings, gallium::Context& pipe) {
  gallium::Launch launch{.state = whole_state_,
                         .arguments = block_,
                         .globals = bindings.globals,
                         .textures = bindings.textures,
                         .images = bindings.images,
                         .samplers = samplers_,
                         .dimensions = range_.dimensions,
                         .block = narrowed(range_.local),
                         .memory = bindings.facts(largest_object_),
                         .variable_local_bytes = local_argument_bytes_};
  if (whole_state_) {
    launch.grid = narrowed({range_.group_count(0), range_.group_count(1), range_.group_count(2)});
    pipe.launch(launch);
    return;
  }
  for_each_piece(range_, pipe.screen().caps(), [&](const Piece& piece) {
    std::array<uint64_t, 3> first_id = range_.offset;
    for (size_t axis = 0; axis < 3; ++axis) {
      first_id[axis] += piece.first_group[axis] * range_.local[axis];
    }
    store(offsetof(HiddenArguments, first_global_id), first_id);
    store(offsetof(HiddenArguments, first_group_id), piece.first_group);
    launch.state = &code_->state(false, piece.group_size);
    launch.block = piece.group_size;
    launch.grid = piece.groups;
    pipe.launch(launch);
  });
}

void KernelLaunch::launch_with_printf(Bindings& bindings, gallium::Context& pipe) {
  using gallium::Address;
  const gallium::Allocation buffer(pipe.screen(), lower::printf_buffer_size);
  lower::PrintfHeader header;
  pipe.copy(buffer.address(), Address::of(&header), sizeof header);
  bindings.add(block_, offsetof(HiddenArguments, printf_buffer), buffer.address(), true);
  launch(bindings, pipe);

  pipe.copy(Address::of(&header), buffer.address(), sizeof header);
  const size_t end = std::min({header.next, header.first_lost, lower::printf_buffer_size});
  if (end <= sizeof header) return;
  std::vector<uint32_t> records((end - sizeof header) / sizeof(uint32_t));
  pipe.copy(Address::of(records.data()), buffer.address() + sizeof header,
            records.size() * sizeof(uint32_t));

  std::vector<StringTable> strings;
  if (const gallium::Allocation* constants = code_->constants()) {
    strings.push_back({pipe.device_address(constants->address()), lowered_.constant_data});
  }
  if (lowered_.uses_program_storage) {
    DeviceCode& program = code_->program();
    strings.push_back(
        {pipe.device_address(program.storage().address()), program.storage_contents().contents});
  }
  print_records(records, strings);
}

void KernelLaunch::run(Execution& execution) {
  gallium::Context& pipe = execution.pipe();
  Bindings bindings;
  bind(bindings, pipe);
  if (lowered_.uses_printf) {
    launch_with_printf(bindings, pipe);
  } else {
    launch(bindings, pipe);
  }
}

}  // namespace trefoil
