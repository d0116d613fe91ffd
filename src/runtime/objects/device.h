#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "runtime/objects/features.h"
#include "runtime/objects/object.h"

namespace trefoil {

namespace compiler {
struct FeatureSet;
}
namespace device {
class Screen;
}
class Engine;

class Device final : public ObjectWithHandle<cl_device_id, CL_INVALID_DEVICE> {
 public:
  explicit Device(std::unique_ptr<device::Screen> screen);
  // A sub-device. `partition` is the property list that asked for it.
  Device(Device& parent, cl_uint compute_units,
         std::vector<cl_device_partition_property> partition);
  ~Device() override;

  device::Screen& screen() const;
  // A CPU device shares the host's address space.
  bool is_cpu() const;
  cl_device_type type() const { return is_cpu() ? CL_DEVICE_TYPE_CPU : CL_DEVICE_TYPE_GPU; }
  const std::string& name() const;
  // False in a forked child, unless the driver can go on there.
  bool available() const;
  const Features& features() const { return features_; }
  const Limits& limits() const { return limits_; }
  const compiler::FeatureSet& compiler_features() const;

  // A sub-device shares its parent's screen, memory and code. Roots are never destroyed.
  Device* parent() const { return parent_.get(); }
  std::span<const cl_device_partition_property> partition() const { return partition_; }

  // Runs the commands of all of this device's queues.
  Engine& engine() const;
  // Runs long transfers beside a GPU's kernels. Null if the device cannot.
  Engine* copy_engine() const;

 private:
  struct Hardware;

  std::shared_ptr<Hardware> hardware_;
  Features features_;
  Limits limits_;
  Ref<Device> parent_;
  std::vector<cl_device_partition_property> partition_;
};

}  // namespace trefoil
