// Recording a kernel's launch in a command buffer, and changing it afterwards.

#include <algorithm>

#include "api/info.h"
#include "api/kernel_arguments.h"
#include "api/launch.h"
#include "api/recorder.h"
#include "runtime/launch/repeated_launch.h"

using namespace trefoil;

namespace {

LaunchForm form_for(cl_uint dimensions, const size_t* offset, const size_t* global,
                    const size_t* local) {
  LaunchForm form{.range = read_range(dimensions, offset, global),
                  .has_group_size = local != nullptr};
  if (local) std::copy_n(local, dimensions, form.range.local.begin());
  return form;
}

void keep_arguments(LaunchForm& form, Ref<Kernel> snapshot) {
  for (const ArgumentValue& value : snapshot->values()) {
    if (value.memory) form.memory.push_back(value.memory.lock());
  }
  form.arguments = std::move(snapshot);
}

// Checks the range even while an argument is not set.
ActionPointer action_for(const Kernel& kernel, const Device& device, const LaunchForm& form) {
  KernelCode& code = *kernel.code(device);
  if (form.range.empty()) return nullptr;
  Range range = form.range;
  settle_group_size(range, form.has_group_size ? form.range.local.data() : nullptr, code, device);
  if (!has_arguments(kernel)) return nullptr;
  return std::make_shared<RepeatedLaunch>(kernel, device, range);
}

template <typename Entry>
std::span<const Entry> list_of(const Entry* entries, cl_uint count, const char* what) {
  require((entries != nullptr) == (count != 0), CL_INVALID_VALUE, "the list of ", what,
          " and its count disagree");
  return {entries, count};
}

void require_updatable(const MutableLaunch& launch, const khr::DispatchUpdate& update) {
  const auto check = [&](bool changes, cl_mutable_dispatch_fields_khr field, const char* name) {
    require(!changes || (launch.updatable_fields() & field), CL_INVALID_OPERATION,
            "the launch was recorded without CL_MUTABLE_DISPATCH_", name, "_KHR");
  };
  check(update.offset, CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR, "GLOBAL_OFFSET");
  check(update.global, CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR, "GLOBAL_SIZE");
  check(update.local, CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR, "LOCAL_SIZE");
  check(update.argument_count != 0 || update.pointer_count != 0, CL_MUTABLE_DISPATCH_ARGUMENTS_KHR,
        "ARGUMENTS");
  check(update.setting_count != 0, CL_MUTABLE_DISPATCH_EXEC_INFO_KHR, "EXEC_INFO");
  const cl_uint dimensions = launch.form().range.dimensions;
  require(update.dimensions == 0 || update.dimensions == dimensions, CL_INVALID_OPERATION,
          "the launch has ", dimensions, " dimensions, which cannot change");
}

LaunchForm updated(const LaunchForm& old, const khr::DispatchUpdate& update) {
  const size_t* old_local = old.has_group_size ? old.range.local.data() : nullptr;
  LaunchForm form =
      form_for(old.range.dimensions, update.offset ? update.offset : old.range.offset.data(),
               update.global ? update.global : old.range.global.data(),
               update.local ? update.local : old_local);
  const auto snapshot = make_ref<Kernel>(*old.arguments, Kernel::Snapshot{});
  Kernel& kernel = *snapshot;
  for (const auto& [index, size, value] :
       list_of(update.arguments, update.argument_count, "arguments")) {
    set_argument(kernel, index, size, value);
  }
  for (const auto& pointer : list_of(update.pointers, update.pointer_count, "SVM arguments")) {
    set_shared_virtual_argument(kernel, pointer.arg_index, pointer.arg_value);
  }
  for (const auto& [name, size, value] :
       list_of(update.settings, update.setting_count, "execution information")) {
    set_indirect_access(kernel, name, size, value);
  }
  keep_arguments(form, snapshot);
  return form;
}

// Call it once the group size has been checked.
void require_same_uniformity(const LaunchForm& old, const LaunchForm& form) {
  const auto is_uniform = [](const Range& range) {
    return std::ranges::equal(range.global, range.local,
                              [](uint64_t items, uint64_t group) { return items % group == 0; });
  };
  if (!old.has_group_size || old.range.empty() || form.range.empty()) return;
  require(is_uniform(old.range) == is_uniform(form.range), CL_INVALID_OPERATION,
          "an update cannot change whether the local size divides the global size");
}

void draft(CommandBuffer::Changes& changes, const CommandBuffer& buffer,
           std::span<const cl_uint> types, std::span<const void* const> updates) {
  for (size_t index = 0; index < updates.size(); ++index) {
    require(types[index] == khr::DispatchUpdate::type, CL_INVALID_VALUE, "update ", index,
            " has the unknown type ", types[index]);
    require(updates[index], CL_INVALID_VALUE, "update ", index, " is NULL");
    const auto& update = *static_cast<const khr::DispatchUpdate*>(updates[index]);
    auto& launch = from_handle<MutableLaunch>(update.command);
    require(&launch.buffer() == &buffer, CL_INVALID_MUTABLE_COMMAND_KHR, "the command of update ",
            index, " belongs to another command buffer");
    require_updatable(launch, update);
    LaunchForm& form = changes.try_emplace(&launch, launch.form()).first->second;
    form = updated(form, update);
  }
  for (auto& [launch, form] : changes) {
    form.action = action_for(*form.arguments, buffer.queue().device(), form);
    require_same_uniformity(launch->form(), form);
  }
}

Answered query(const MutableLaunch& launch, cl_uint name, InfoWriter out) {
  const CommandBuffer& buffer = launch.buffer();
  const LaunchForm form = buffer.form_of(launch);
  const auto sizes = [&](const std::array<uint64_t, 3>& values) {
    return out.array<size_t>(std::span(values).first(form.range.dimensions));
  };
  switch (name) {
    case CL_MUTABLE_COMMAND_COMMAND_QUEUE_KHR:
      return out.value<cl_command_queue>(buffer.queue().handle());
    case CL_MUTABLE_COMMAND_COMMAND_BUFFER_KHR:
      return out.value<cl_command_buffer_khr>(buffer.handle());
    case CL_MUTABLE_COMMAND_COMMAND_TYPE_KHR:
      return out.value<cl_command_type>(CL_COMMAND_NDRANGE_KERNEL);
    case CL_MUTABLE_COMMAND_PROPERTIES_ARRAY_KHR:
      return out.array<cl_properties>(launch.properties());
    case CL_MUTABLE_DISPATCH_KERNEL_KHR: return out.value<cl_kernel>(launch.kernel().handle());
    case CL_MUTABLE_DISPATCH_DIMENSIONS_KHR: return out.value<cl_uint>(form.range.dimensions);
    case CL_MUTABLE_DISPATCH_GLOBAL_WORK_OFFSET_KHR: return sizes(form.range.offset);
    case CL_MUTABLE_DISPATCH_GLOBAL_WORK_SIZE_KHR: return sizes(form.range.global);
    case CL_MUTABLE_DISPATCH_LOCAL_WORK_SIZE_KHR:
      return sizes(form.has_group_size ? form.range.local : std::array<uint64_t, 3>{});
    default: unknown_query(name);
  }
}

}  // namespace

cl_int khr::clCommandNDRangeKernelKHR(cl_command_buffer_khr buffer, cl_command_queue queue,
                                      const cl_properties* properties, cl_kernel kernel,
                                      cl_uint dimensions, const size_t* offset,
                                      const size_t* global, const size_t* local, cl_uint wait_count,
                                      const cl_sync_point_khr* wait_list,
                                      cl_sync_point_khr* point_out,
                                      cl_mutable_command_khr* command_out) {
  return guard([&] {
    const Recorder recorder(buffer, queue, wait_count, wait_list, point_out);
    auto& launched = recorder.member<Kernel>(kernel);
    BitsProperty fields{CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR, all_dispatch_fields,
                        all_dispatch_fields};
    BitsProperty assertions{CL_MUTABLE_DISPATCH_ASSERTS_KHR,
                            CL_MUTABLE_DISPATCH_ASSERT_NO_ADDITIONAL_WORK_GROUPS_KHR, 0};
    read_properties(properties, {&fields, &assertions});
    const bool can_be_set_later = command_out && recorder.buffer().is_mutable() &&
                                  (fields.value & CL_MUTABLE_DISPATCH_ARGUMENTS_KHR);
    if (!can_be_set_later) require_arguments(launched);

    LaunchForm form = form_for(dimensions, offset, global, local);
    form.action = action_for(launched, recorder.device(), form);
    if (!command_out) return recorder.add(std::move(form.action));
    keep_arguments(form, make_ref<Kernel>(launched, Kernel::Snapshot{}));
    const auto launch = make_ref<MutableLaunch>(recorder.buffer(), launched, fields.value,
                                                copy_properties(properties), form);
    recorder.add(form.action, launch.get());
    *command_out = launch->handle();
  });
}

cl_int khr::clUpdateMutableCommandsKHR(cl_command_buffer_khr handle, cl_uint count,
                                       const cl_uint* types, const void** updates) {
  return guard([&] {
    auto& buffer = from_handle<CommandBuffer>(handle);
    buffer.update([&](CommandBuffer::Changes& changes) {
      draft(changes, buffer, list_of(types, count, "types"),
            list_of<const void*>(updates, count, "updates"));
    });
  });
}

cl_int khr::clGetMutableCommandInfoKHR(cl_mutable_command_khr handle, cl_uint name, size_t capacity,
                                       void* value, size_t* size_out) {
  return guard([&] {
    query(from_handle<MutableLaunch>(handle), name, {capacity, value, size_out});
  });
}
