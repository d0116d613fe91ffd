#include "runtime/enqueue/child_launch.h"

#include <algorithm>
#include <cstring>

#include "nir/pointer_tags.h"
#include "runtime/launch/kernel_launch.h"
#include "runtime/program/device_code.h"

namespace trefoil {
namespace {

using device::GlobalBinding;

// A captured pointer is bound like an argument, as those in a struct from the host are. It may be
// at the end of one buffer and the start of the next, and then has the extent of both.
std::optional<GlobalBinding> binding_among(uint64_t pointer,
                                           std::span<const GlobalBinding> memory) {
  std::optional<GlobalBinding> found;
  for (const GlobalBinding& object : memory) {
    if (object.size == object.unknown_size || object.address.offset == 0) continue;
    const uint64_t before = pointer - (object.address.offset - object.bytes_before);
    if (before > object.bytes_before + object.size) continue;
    if (!found) found = GlobalBinding{.address = {nullptr, pointer}, .size = 0};
    found->bytes_before = std::max(found->bytes_before, before);
    found->size = std::max(found->size, object.bytes_before + object.size - before);
  }
  return found;
}

void pass_by_value(std::span<const std::byte> captures, uint32_t offset,
                   std::span<const GlobalBinding> memory, LaidOutArguments& arguments) {
  std::ranges::copy(captures, &arguments.block[offset]);
  for (uint32_t at = 0; at + sizeof(uint64_t) <= captures.size(); at += sizeof(uint64_t)) {
    uint64_t word = 0;
    std::memcpy(&word, &captures[at], sizeof word);
    if (auto binding = binding_among(word, memory)) {
      binding->argument_offset = offset + at;
      arguments.globals.push_back(*binding);
    }
  }
}

}  // namespace

void launch_child(const ChildCommand& command, uint32_t number, const Inheritance& inheritance,
                  device::Stream& stream) {
  const lower::CommandRecord& record = command.record();
  KernelCode& code = inheritance.setup.program.block(record.block);
  Range range{record.dimensions, record.offset, record.global};
  if (range.empty()) return;
  if (record.local[0] != 0) {
    std::ranges::copy(record.local, range.local.begin());
  } else {
    range.local = choose_group_size(range, code, inheritance.device);
  }

  const lower::ArgumentLayout layout(code.info());
  LaidOutArguments arguments{.block = std::vector<std::byte>(layout.size), .launch_number = number};
  arguments.globals.reserve(inheritance.memory.size() + 2);
  if (code.info().enqueues) arguments.globals.push_back(inheritance.tables);
  for (const GlobalBinding& object : inheritance.memory) {
    if (object.argument_offset && object.size != object.unknown_size) continue;
    arguments.globals.emplace_back(object).argument_offset.reset();
  }
  if (!code.lowered().checks.empty()) {
    arguments.local_sizes.resize(layout.offsets.size() - command.local_sizes().size());
    std::ranges::copy(command.local_sizes(), std::back_inserter(arguments.local_sizes));
    arguments.context = inheritance.setup.context;
  }
  const std::span<const std::byte> captures = command.captures();
  std::optional<device::HostMemory> large_captures;
  const uint64_t own_local_bytes = code.lowered().local_memory_size;
  uint64_t local_bytes = own_local_bytes;
  auto local_size = command.local_sizes().begin();
  for (size_t index = 0; index < layout.offsets.size(); ++index) {
    const compiler::ArgumentInfo& argument = code.info().arguments[index];
    const uint32_t offset = layout.offsets[index];
    if (argument.kind == compiler::ArgumentKind::value) {
      pass_by_value(captures, offset, inheritance.memory, arguments);
    } else if (argument.kind == compiler::ArgumentKind::global_pointer) {
      std::ranges::copy(captures, large_captures.emplace(captures.size()).data());
      arguments.globals.push_back(
          {offset, device::Address::of(large_captures->data()), true, captures.size()});
    } else {
      local_bytes = local_argument_offset(local_bytes, *local_size, argument.alignment);
      const uint64_t pointer = local_pointer_tag | local_bytes;
      std::memcpy(&arguments.block[offset], &pointer, sizeof pointer);
      local_bytes += *local_size++;
    }
  }
  arguments.local_bytes = local_bytes - own_local_bytes;
  KernelLaunch(code, inheritance.device, range, std::move(arguments)).run_on(stream);
}

}  // namespace trefoil
