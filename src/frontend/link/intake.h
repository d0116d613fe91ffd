#pragma once

// SPIR-V from outside.

#include <cstdint>
#include <span>
#include <vector>

#include "program/protocol.h"
#include "spirv/editable_module.h"

namespace trefoil::compiler {

// Validates a module, and gives it without hints, decoration groups and what no device can run.
// Throws BadInput.
spirv::EditableModule take_in(std::span<const uint32_t> words);

// The size in bytes of each specialization constant.
std::vector<Constant> constant_sizes(const spirv::EditableModule& module);

// Makes every specialization constant a plain one, with its value from `values` or its default.
void specialize(spirv::EditableModule& module, std::span<const Constant> values);

}  // namespace trefoil::compiler
