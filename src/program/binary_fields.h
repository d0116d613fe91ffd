#pragma once

// The records of a program binary. Released binaries depend on these orders: add only at the end of
// a record, and update docs/binary-format.md.

#include <tuple>

#include "program/module.h"
#include "program/symbols.h"

namespace trefoil::compiler {

inline auto fields(Module& module) {
  return std::tie(module.kind, module.spirv, module.options, module.link_options_enabled,
                  module.symbol_table);
}

inline auto fields(CodeOptions& code) {
  return std::tie(code.denorms_are_zero, code.mad_enable, code.no_signed_zeros, code.finite_math,
                  code.unsafe_math, code.fast_relaxed_math, code.correctly_rounded_divide_sqrt,
                  code.optimisation_disabled, code.debug_info);
}

inline auto fields(Unit& unit) {
  return std::tie(unit.name, unit.symbols, unit.has_argument_info, unit.uniform_work_groups,
                  unit.contraction_off);
}

inline auto fields(Symbol& symbol) {
  return std::tie(symbol.name, symbol.display_name, symbol.kind, symbol.linkage, symbol.position,
                  symbol.signature, symbol.shape, symbol.source_type, symbol.references,
                  symbol.arguments, symbol.attributes, symbol.is_enqueued);
}

inline auto fields(Position& position) {
  return std::tie(position.file, position.line, position.column);
}

inline auto fields(Reference& reference) { return std::tie(reference.symbol, reference.position); }

inline auto fields(ArgumentDeclaration& argument) {
  return std::tie(argument.name, argument.type_name, argument.is_const, argument.is_restrict,
                  argument.is_volatile);
}

}  // namespace trefoil::compiler
