#pragma once

// How bits that nothing wrote go through arithmetic.

#include <span>

#include "compiler/nir/nir_builder.h"

namespace trefoil::lower {

// Both are null for a value that is known to be sound.
struct Shadow {
  nir_def* bits = nullptr;    // In the shape of the value.
  nir_def* source = nullptr;  // For each component: an UnwrittenSource, or zero if no bit is set.

  // All of each component that has a source is unwritten.
  static Shadow of_source(nir_builder* b, nir_def* source, unsigned bit_size);
  // `source` has one component, or as many as `bits`.
  static Shadow of_bits(nir_builder* b, nir_def* bits, nir_def* source);
};

// The source of any component of any of them, as a scalar. Null if all are known to be sound.
nir_def* any_source(nir_builder* b, std::span<const Shadow> shadows);

// `operands` has the shadows of the instruction's sources, before any swizzle.
Shadow shadow_of_operation(nir_builder* b, const nir_alu_instr* alu,
                           std::span<const Shadow> operands);

}  // namespace trefoil::lower
