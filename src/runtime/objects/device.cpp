#include "runtime/objects/device.h"

#include "device/screen.h"
#include "runtime/objects/capabilities.h"
#include "runtime/schedule/engine.h"

namespace trefoil {

struct Device::Hardware {
  explicit Hardware(std::unique_ptr<device::Screen> found)
      : screen(std::move(found)),
        compiler_features(compiler_features_of(screen->caps())),
        engine(screen->caps().cpu ? make_cpu_engine() : make_gpu_engine(*screen)),
        // Its commands, too, are done when their action returns.
        copy_engine(screen->copies_aside() ? make_cpu_engine() : nullptr) {}

  std::unique_ptr<device::Screen> screen;
  compiler::FeatureSet compiler_features;
  std::unique_ptr<Engine> engine;
  std::unique_ptr<Engine> copy_engine;
};

Device::Device(std::unique_ptr<device::Screen> screen)
    : hardware_(std::make_shared<Hardware>(std::move(screen))),
      features_(features_of(hardware_->screen->caps())),
      limits_(limits_of(hardware_->screen->caps())) {}

Device::Device(Device& parent, cl_uint compute_units,
               std::vector<cl_device_partition_property> partition)
    : hardware_(parent.hardware_),
      features_(parent.features_),
      limits_(parent.limits_),
      parent_(parent),
      partition_(std::move(partition)) {
  limits_.compute_units = compute_units;
  features_.sub_devices = compute_units > 1;
}

Device::~Device() = default;

device::Screen& Device::screen() const { return *hardware_->screen; }

bool Device::is_cpu() const { return screen().caps().cpu; }

bool Device::available() const {
  return !is_forked_child() || (screen().caps().survives_fork && !was_forked_at_work());
}

const std::string& Device::name() const { return screen().caps().name; }

const compiler::FeatureSet& Device::compiler_features() const {
  return hardware_->compiler_features;
}

Engine& Device::engine() const { return *hardware_->engine; }

Engine* Device::copy_engine() const { return hardware_->copy_engine.get(); }

}  // namespace trefoil
