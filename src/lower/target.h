#pragma once

#include <cstdint>
#include <string>

#include "device/caps.h"
#include "util/settings.h"

struct nir_shader_compiler_options;

namespace trefoil::lower {

// All that lowering knows of a device.
struct Target {
  static Target of(const device::Caps& caps, const nir_shader_compiler_options& options);
  // No device in particular: one that has every operation.
  static Target generic();

  const nir_shader_compiler_options* options = nullptr;
  std::string name;  // Targets of one name lower alike, so it is their cache key.
  bool images_as_deref = false;
  bool samplers_as_deref = false;
  bool keeps_float_denormals = true;
  bool divides_exactly = true;  // And takes square roots so.
  bool divides_doubles_exactly = true;
  bool accurate_exp2 = false;
  bool accurate_rsqrt = false;
  bool exact_ldexp = false;
  bool on_llvmpipe = false;  // Directly, or through zink and lavapipe.
  bool has_calls = true;
  // These five are as in device::Caps.
  bool has_wide_ids = true;
  bool lowers_all_operations = true;
  bool prefers_dense_stores = true;
  bool interleaves_sub_groups = true;
  bool orders_sub_groups = false;
  uint32_t most_sub_groups = 256;  // In one work-group.
  Checks checks;  // Those of TREFOIL_CHECK, if the driver has probes. They are not in `name`.
};

}  // namespace trefoil::lower
