#pragma once

// Which buffer an access leads into, and what the variant says of that buffer.

#include <optional>

#include "drivers/lanepipe/instructions.h"
#include "drivers/lanepipe/variant.h"

namespace trefoil::lanepipe {

// The bit of Variant::separate_arguments that stands for the access's buffer, if that is known.
std::optional<unsigned> object_of(const AccessInfo& access, const Variant& variant);

// The same for Variant::bound_arguments.
std::optional<unsigned> argument_of(const AccessInfo& access, const Variant& variant);

// Whether the access is known to lead into an object below 4 GiB. Where its address is right
// modulo 2^32 over a short span, it is then right in all bits.
bool is_in_small_object(const AccessInfo& access, const Variant& variant);

bool may_overlap(const AccessInfo& one, const AccessInfo& other, const Variant& variant);
// The same, but it also tells apart two fixed places from one address.
bool may_meet(const AccessInfo& one, const AccessInfo& other, const Variant& variant);

// Whether every global atomic of the kernel is a 32-bit sum that it cannot look at. The sums may
// then be made late, as long as that is before the launch ends.
bool only_partial_sums(nir_shader* shader, const Variant& variant);

// Whether this store is the kernel's only use of its buffer.
bool is_only_use(nir_function_impl* function, const nir_instr* store, const Variant& variant);

}  // namespace trefoil::lanepipe
