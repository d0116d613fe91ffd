#pragma once

#include <cstdint>

#include "compiler/nir/nir.h"

namespace trefoil {

uint32_t size_of(const nir_variable* object);
uint32_t alignment_of(const nir_variable* object);
// Gives the object the next free place, as its `driver_location`, and returns the new end.
uint32_t place_after(uint32_t end, nir_variable* object);

// The last step of lowering: until now each access to a private, local or constant variable has
// named that object. This gives the private ones their places, and leaves only flat addresses.
bool flatten_objects(nir_shader* shader);

}  // namespace trefoil
