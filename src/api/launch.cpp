// Enqueueing kernels.

#include "api/launch.h"

#include <algorithm>
#include <cstring>

#include "api/enqueue.h"
#include "runtime/launch/kernel_launch.h"
#include "runtime/memory/buffer.h"
#include "runtime/program/device_code.h"
#include "trefoil/cl_tokens.h"

using namespace trefoil;

namespace {

void check_group_size(const Range& range, const compiler::KernelInfo& kernel,
                      const Device& device) {
  const Limits& limits = device.limits();
  const auto& [x, y, z] = range.local;
  require(x != 0 && y != 0 && z != 0, CL_INVALID_WORK_GROUP_SIZE, "a group has no work-items");
  for (size_t axis = 0; axis < 3; ++axis) {
    require(range.local[axis] <= limits.max_group_sizes[axis], CL_INVALID_WORK_ITEM_SIZE,
            "the local size ", range.local[axis], " in dimension ", axis,
            " is over the device's limit of ", limits.max_group_sizes[axis]);
  }
  require(x * y * z <= limits.max_group_size, CL_INVALID_WORK_GROUP_SIZE, "a group of ", x * y * z,
          " work-items is over the device's limit of ", limits.max_group_size);
  const auto& required = kernel.required_group_size;
  require(required[0] == 0 || required == range.local, CL_INVALID_WORK_GROUP_SIZE, "kernel '",
          kernel.name, "' requires groups of ", required[0], 'x', required[1], 'x', required[2],
          ", not ", x, 'x', y, 'x', z);
  if (allows_partial_groups(kernel, device)) return;
  for (size_t axis = 0; axis < 3; ++axis) {
    require(range.global[axis] % range.local[axis] == 0, CL_INVALID_WORK_GROUP_SIZE,
            "the global size ", range.global[axis], " in dimension ", axis,
            " is no multiple of the local size ", range.local[axis]);
  }
}

// Null for an empty range.
ActionPointer record_launch(const Kernel& kernel, const Device& device, cl_uint dimensions,
                            const size_t* offset, const size_t* global, const size_t* local) {
  KernelCode& code = *kernel.code(device);
  require_arguments(kernel);
  Range range = read_range(dimensions, offset, global);
  if (range.empty()) return nullptr;
  settle_group_size(range, local, code, device);
  return std::make_shared<KernelLaunch>(kernel, device, range);
}

}  // namespace

Range trefoil::read_range(cl_uint dimensions, const size_t* offset, const size_t* global) {
  require(dimensions >= 1 && dimensions <= 3, CL_INVALID_WORK_DIMENSION, "a range has 1 to 3",
          " dimensions, not ", dimensions);
  Range range{.dimensions = dimensions};
  for (size_t axis = 0; axis < dimensions; ++axis) {
    range.global[axis] = global ? global[axis] : 0;
    range.offset[axis] = offset ? offset[axis] : 0;
    require(range.offset[axis] <= SIZE_MAX - range.global[axis], CL_INVALID_GLOBAL_OFFSET,
            "the offset and the size in dimension ", axis, " add up to more than size_t holds");
  }
  return range;
}

void trefoil::settle_group_size(Range& range, const size_t* local, KernelCode& code,
                                const Device& device) {
  if (local) {
    std::copy_n(local, range.dimensions, range.local.begin());
  } else {
    range.local = choose_group_size(range, code, device);
  }
  check_group_size(range, code.info(), device);
}

cl_int CL_API_CALL clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel,
                                          cl_uint dimensions, const size_t* offset,
                                          const size_t* global, const size_t* local,
                                          cl_uint wait_count, const cl_event* wait_list,
                                          cl_event* event_out) {
  return guard([&] {
    const Enqueue enqueue(queue, wait_count, wait_list, event_out);
    enqueue.submit_action(CL_COMMAND_NDRANGE_KERNEL, false,
                          record_launch(enqueue.member<Kernel>(kernel), enqueue.device(),
                                        dimensions, offset, global, local));
  });
}

cl_int CL_API_CALL clEnqueueTask(cl_command_queue queue, cl_kernel kernel, cl_uint wait_count,
                                 const cl_event* wait_list, cl_event* event_out) {
  return guard([&] {
    const size_t one = 1;
    const Enqueue enqueue(queue, wait_count, wait_list, event_out);
    enqueue.submit_action(
        CL_COMMAND_TASK, false,
        record_launch(enqueue.member<Kernel>(kernel), enqueue.device(), 1, nullptr, &one, &one));
  });
}

cl_int CL_API_CALL clGetKernelSuggestedLocalWorkSizeKHR(cl_command_queue queue, cl_kernel handle,
                                                        cl_uint dimensions, const size_t* offset,
                                                        const size_t* global, size_t* local_out) {
  return guard([&] {
    const Enqueue enqueue(queue, 0, nullptr, nullptr);
    const Kernel& kernel = enqueue.member<Kernel>(handle);
    KernelCode& code = *kernel.code(enqueue.device());
    require_arguments(kernel);
    const Range range = read_range(dimensions, offset, global);
    require(!range.empty(), CL_INVALID_GLOBAL_WORK_SIZE, "the range is empty");
    require(local_out, CL_INVALID_VALUE, "there is nowhere to put the answer");
    std::copy_n(choose_group_size(range, code, enqueue.device()).begin(), dimensions, local_out);
  });
}

cl_int CL_API_CALL clEnqueueNativeKernel(cl_command_queue queue, void(CL_CALLBACK* function)(void*),
                                         void* arguments, size_t size, cl_uint buffer_count,
                                         const cl_mem* buffers, const void** places,
                                         cl_uint wait_count, const cl_event* wait_list,
                                         cl_event* event_out) {
  return guard([&] {
    const Enqueue enqueue(queue, wait_count, wait_list, event_out);
    require(enqueue.device().features().native_kernels, CL_INVALID_OPERATION,
            "the device runs no native kernels");
    require(function, CL_INVALID_VALUE, "the function is null");
    require((arguments != nullptr) == (size != 0), CL_INVALID_VALUE,
            "the arguments and their size disagree");
    const bool has_buffers = buffer_count != 0;
    require((buffers != nullptr) == has_buffers && (places != nullptr) == has_buffers,
            CL_INVALID_VALUE, "the lists of buffers and their count disagree");

    const auto* bytes = static_cast<const std::byte*>(arguments);
    std::vector<std::pair<Ref<Buffer>, size_t>> pointers;
    for (cl_uint i = 0; i < buffer_count; ++i) {
      const size_t offset =
          reinterpret_cast<uintptr_t>(places[i]) - reinterpret_cast<uintptr_t>(bytes);
      require(size >= sizeof(void*) && offset <= size - sizeof(void*), CL_INVALID_VALUE,
              "the place of buffer ", i, " is outside the arguments");
      pointers.emplace_back(enqueue.member<Buffer>(buffers[i]), offset);
    }
    enqueue.submit(CL_COMMAND_NATIVE_KERNEL, false,
                   [function, pointers = std::move(pointers),
                    block = std::vector(bytes, bytes + size)](Execution& execution) {
                     std::vector<std::byte> copy = block;
                     for (const auto& [buffer, offset] : pointers) {
                       const void* host =
                           buffer->acquire(execution.stream(), Access::read_write).host();
                       std::memcpy(&copy[offset], &host, sizeof host);
                     }
                     function(copy.data());
                   });
  });
}
