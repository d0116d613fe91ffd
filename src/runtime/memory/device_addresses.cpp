#include "runtime/memory/device_addresses.h"

#include <map>
#include <mutex>
#include <tuple>

#include "device/stream.h"
#include "runtime/memory/storage.h"
#include "util/made_once.h"

namespace trefoil {
namespace {

// Buffers over the application's memory may have one address, so the last part tells them apart.
using Key = std::tuple<const Context*, const device::Screen*, uint64_t, const Memory*>;

struct Entry {
  WeakRef<Memory> buffer;
  uint64_t size;
};

struct Directory {
  ObjectMutex mutex;
  std::map<Key, Entry> entries;
};

Directory& directory() {
  return made_once([] { return Directory(); });
}

Key key_of(const Memory& buffer, size_t device, uint64_t address) {
  return {&buffer.context(), &buffer.context().devices()[device]->screen(), address, &buffer};
}

}  // namespace

DeviceAddresses::DeviceAddresses(const Memory& buffer) : buffer_(buffer) {
  std::map<Key, Entry> entries;
  for (const Ref<Device>& device : buffer.context().devices()) {
    device::Stream stream(device->screen());
    const uint64_t address = stream.device_address(
        buffer.storage().acquire_bytes(stream.screen(), {0, 0}, Access::read) +
        buffer.storage_offset());
    entries.emplace(key_of(buffer, values_.size(), address), Entry{WeakRef(buffer), buffer.size()});
    values_.push_back(address);
  }
  const std::lock_guard lock(directory().mutex);
  directory().entries.merge(entries);
}

DeviceAddresses::~DeviceAddresses() {
  const std::lock_guard lock(directory().mutex);
  for (size_t device = 0; device < values_.size(); ++device) {
    directory().entries.erase(key_of(buffer_, device, values_[device]));
  }
}

Ref<Memory> DeviceAddresses::find(const Context& context, const device::Screen& screen,
                                  uint64_t address) {
  const std::lock_guard lock(directory().mutex);
  const auto first = directory().entries.lower_bound({&context, &screen, 0, nullptr});
  for (auto after = directory().entries.lower_bound({&context, &screen, address + 1, nullptr});
       after != first;) {
    const auto& [key, entry] = *--after;
    if (address - std::get<uint64_t>(key) > entry.size) continue;
    if (Ref<Memory> buffer = entry.buffer.lock()) return buffer;
  }
  return {};
}

}  // namespace trefoil
