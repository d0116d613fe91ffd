#pragma once

// What the build's options allow a compiler to do to floating-point arithmetic.

#include "lower/nir_tools.h"
#include "lower/target.h"
#include "program/options.h"

namespace trefoil::lower {

// The FLOAT_CONTROLS_*_PRESERVE bits that no rewrite may lose.
unsigned preserved_values(const compiler::CodeOptions& options);
// Those, and how the whole shader rounds and treats denormals.
unsigned float_controls(const compiler::CodeOptions& options, const Target& target);

// Marks arithmetic with what rewrites must respect.
bool set_float_rules(nir_shader* shader, unsigned preserved, bool exact);

// Runs the algebraic rules that those marks allow.
bool simplify_algebra(nir_shader* shader);

}  // namespace trefoil::lower
