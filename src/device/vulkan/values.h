#pragma once

#include <optional>
#include <vector>

#include "compiler/nir/nir.h"
#include "device/vulkan/module.h"

namespace trefoil::device::vulkan {

Kind kind_of(nir_alu_type type);

// The SPIR-V value of each component of a function's values. NIR's have no types, so each is cast
// where it is used as another kind. A vector exists only for an instruction that needs one.
class Values {
 public:
  Values(Module& module, const nir_function_impl* function)
      : module_(module), components_(function->ssa_alloc) {}

  Id get(nir_scalar value, Kind kind);
  Id get(const nir_src& scalar, Kind kind) { return get({scalar.ssa, 0}, kind); }
  // Its first components, as a scalar or a vector.
  Id gather(nir_def* value, Kind kind, unsigned components);
  // The kind that needs no cast. A constant has every kind.
  std::optional<Kind> kind(nir_scalar value) const;

  void set(nir_scalar value, Id id, Kind kind);
  void scatter(nir_def* value, Id id, Kind kind, unsigned components);
  void scatter(nir_def* value, Id id, Kind kind) {
    scatter(value, id, kind, value->num_components);
  }

 private:
  struct Component {
    Id id = 0;
    Kind kind = Kind::natural;
  };

  Module& module_;
  std::vector<std::vector<Component>> components_;
};

}  // namespace trefoil::device::vulkan
