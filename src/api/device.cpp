#include "api/info.h"
#include "api/lookup.h"
#include "runtime/schedule/command.h"

using namespace trefoil;

namespace {

// The compute units of each sub-device, and the part of the list that asked for them.
struct DevicePartition {
  std::vector<cl_uint> sizes;
  std::vector<cl_device_partition_property> properties;
};

DevicePartition read_partition(const Device& device, const cl_device_partition_property* list) {
  require(device.features().sub_devices, CL_INVALID_VALUE, device.name(), " cannot be partitioned");
  require(list != nullptr, CL_INVALID_VALUE, "the property list is null");
  const cl_device_partition_property units = device.limits().compute_units;
  if (list[0] == CL_DEVICE_PARTITION_EQUALLY) {
    require(list[1] > 0, CL_INVALID_VALUE, "a sub-device needs at least one compute unit");
    require(list[1] <= units, CL_INVALID_DEVICE_PARTITION_COUNT, "the device has only ", units,
            " compute units");
    require(list[1] < units, CL_DEVICE_PARTITION_FAILED, "an equal part must have fewer than the ",
            "device's ", units, " compute units");
    return {std::vector<cl_uint>(units / list[1], list[1]), {list[0], list[1], 0}};
  }
  require(list[0] == CL_DEVICE_PARTITION_BY_COUNTS, CL_INVALID_VALUE,
          "the device is partitioned only equally or by counts");
  DevicePartition partition{{}, {list[0]}};
  cl_device_partition_property left = units;
  for (const auto* count = list + 1; *count != CL_DEVICE_PARTITION_BY_COUNTS_LIST_END; ++count) {
    require(*count > 0 && *count <= left, CL_INVALID_DEVICE_PARTITION_COUNT,
            "the counts must be positive and add up to at most ", units);
    left -= *count;
    partition.sizes.push_back(*count);
    partition.properties.push_back(*count);
  }
  require(!partition.sizes.empty(), CL_INVALID_DEVICE_PARTITION_COUNT, "there are no counts");
  partition.properties.insert(partition.properties.end(),
                              {CL_DEVICE_PARTITION_BY_COUNTS_LIST_END, 0});
  return partition;
}

}  // namespace

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint capacity,
                      cl_device_id* devices, cl_uint* count_out) {
  return guard([&] {
    platform_from(platform);
    require(devices || count_out, CL_INVALID_VALUE, "both outputs are null");
    require(!devices || capacity > 0, CL_INVALID_VALUE, "the array has no entries");
    // Many applications read the count without looking at CL_DEVICE_NOT_FOUND.
    if (count_out) *count_out = 0;
    std::vector<cl_device_id> handles;
    for (const auto& device : devices_of_type(type)) handles.push_back(device->handle());
    ListWriter(capacity, devices, count_out).write_what_fits(handles);
  });
}

cl_int clCreateSubDevices(cl_device_id handle, const cl_device_partition_property* properties,
                          cl_uint capacity, cl_device_id* devices, cl_uint* count_out) {
  return guard([&] {
    auto& parent = from_handle<Device>(handle);
    const DevicePartition partition = read_partition(parent, properties);
    ListWriter(capacity, devices, count_out).create_all(partition.sizes.size(), [&] {
      std::vector<Ref<Device>> parts;
      for (const cl_uint size : partition.sizes) {
        parts.push_back(make_ref<Device>(parent, size, partition.properties));
      }
      return parts;
    });
  });
}

// Root devices are not counted.
cl_int clRetainDevice(cl_device_id handle) {
  return guard([&] {
    auto& device = from_handle<Device>(handle);
    if (device.parent()) device.retain();
  });
}

cl_int clReleaseDevice(cl_device_id handle) {
  return guard([&] {
    auto& device = from_handle<Device>(handle);
    require(!device.parent() || device.release(), CL_INVALID_DEVICE,
            "the sub-device has been released more often than it was retained");
  });
}

// Profiling times are converted to the host's clock, so the two timers are one.
cl_int clGetDeviceAndHostTimer(cl_device_id device, cl_ulong* device_out, cl_ulong* host_out) {
  return guard([&] {
    from_handle<Device>(device);
    require(device_out && host_out, CL_INVALID_VALUE, "an output is null");
    *device_out = *host_out = host_time();
  });
}

cl_int clGetHostTimer(cl_device_id device, cl_ulong* host_out) {
  return guard([&] {
    from_handle<Device>(device);
    require(host_out != nullptr, CL_INVALID_VALUE, "the output is null");
    *host_out = host_time();
  });
}
