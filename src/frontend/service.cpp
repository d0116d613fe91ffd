#include "frontend/service.h"

#include <algorithm>

#include "frontend/clang/front_end.h"
#include "frontend/link/blocks.h"
#include "frontend/link/built_in_imports.h"
#include "frontend/link/finish.h"
#include "frontend/link/intake.h"
#include "frontend/link/link_check.h"
#include "frontend/link/linker.h"
#include "program/bounds.h"
#include "util/build_identity.h"

namespace trefoil::compiler {
namespace {

// The inputs of a link, or the one result of a compile.
struct Parts {
  std::vector<spirv::EditableModule> modules;
  std::vector<LinkUnit> units;
  CodeOptions options;
};

// Only the options that all the code was compiled with may loosen the whole, and the stricter
// division of any part holds for all. So does the wish to step through it.
CodeOptions combine(const CodeOptions& first, const CodeOptions& second) {
  return {.denorms_are_zero = first.denorms_are_zero && second.denorms_are_zero,
          .mad_enable = first.mad_enable && second.mad_enable,
          .no_signed_zeros = first.no_signed_zeros && second.no_signed_zeros,
          .finite_math = first.finite_math && second.finite_math,
          .unsafe_math = first.unsafe_math && second.unsafe_math,
          .fast_relaxed_math = first.fast_relaxed_math && second.fast_relaxed_math,
          .correctly_rounded_divide_sqrt =
              first.correctly_rounded_divide_sqrt || second.correctly_rounded_divide_sqrt,
          .optimisation_disabled = (first.optimisation_disabled && second.optimisation_disabled) ||
                                   first.is_stepped() || second.is_stepped(),
          .debug_info = first.debug_info || second.debug_info};
}

Parts link_inputs(const Request& request) {
  Parts parts{.options = request.link_inputs.at(0).options};
  for (const Module& input : request.link_inputs) {
    parts.modules.push_back(spirv::EditableModule::parse(input.spirv));
    parts.options = combine(parts.options, input.options);
    const std::string origin = concat(" (input ", parts.modules.size(),
                                      input.kind == ModuleKind::library ? ", a library)" : ")");
    for (Unit& unit : decode_units(input.symbol_table)) {
      parts.units.push_back({std::move(unit), request.link_inputs.size() > 1 ? origin : ""});
    }
  }
  if (!request.options.create_library) {
    parts.options.denorms_are_zero |= request.options.code.denorms_are_zero;
  }
  return parts;
}

Parts compile_input(const Request& request, Response& response, Log& log) {
  const Options& options = request.options;
  Unit unit{.name = shown_name(request.source.name),
            .has_argument_info = options.argument_info,
            .uniform_work_groups = options.uniform_work_groups};
  spirv::EditableModule module;
  Declarations declarations;
  if (request.il.empty()) {
    auto compiled = compile_source(request, response, log);
    if (!compiled) return {};
    module = std::move(compiled->module);
    declarations = std::move(compiled->declarations);
    unit.contraction_off = compiled->contraction_off;
    if (options.language.starts_with("CL1")) unit.uniform_work_groups = true;
  } else {
    module = take_in(request.il);
    specialize(module, request.constants);
  }
  hide_block_kernels(module);
  unit.symbols = scan_symbols(module, unit.name, declarations);
  Parts parts{.options = options.code};
  parts.modules.push_back(std::move(module));
  parts.units.push_back({std::move(unit)});
  return parts;
}

// Nothing is linked to an executable. It keeps what the kernel queries and check_limits() need.
void keep_kernels(Unit& unit) {
  std::vector<Symbol> kept;
  for (const Symbol& symbol : unit.symbols) {
    if (symbol.kind != SymbolKind::kernel) continue;
    Symbol kernel = symbol;
    kernel.references.clear();
    std::set<uint32_t> seen;
    for (const Reference& reference : symbol.references) {
      const Symbol& used = unit.symbols[reference.symbol];
      if (used.kind == SymbolKind::variable && used.shape.at(0).starts_with("local ") &&
          seen.insert(reference.symbol).second) {
        kernel.references.push_back({static_cast<uint32_t>(kept.size()), reference.position});
        kept.push_back(used);
      }
    }
    kept.push_back(std::move(kernel));
  }
  unit.symbols = std::move(kept);
}

Module join(Parts parts, ModuleKind kind) {
  spirv::EditableModule module = parts.modules.size() == 1 ? std::move(parts.modules.front())
                                                           : link_modules(std::move(parts.modules));
  std::vector<Unit> units;
  for (LinkUnit& part : parts.units) {
    if (kind == ModuleKind::executable) keep_kernels(part.unit);
    units.push_back(std::move(part.unit));
  }
  if (kind == ModuleKind::executable) add_block_kernels(module);
  if (std::ranges::any_of(units, &Unit::contraction_off)) forbid_contraction(module);
  finish(module, kind);
  Module result{.kind = kind,
                .spirv = module.assemble(),
                .options = parts.options,
                .symbol_table = encode_units(units)};
  check_size("the compiled program", bytes_of(result.spirv).size() + result.symbol_table.size(),
             bounds::module_size);
  return result;
}

void perform(const Request& request, Response& response, Log& log) {
  if (request.task == Task::validate) {
    response.constant_sizes = constant_sizes(take_in(request.il));
    return;
  }
  ModuleKind kind = request.options.create_library ? ModuleKind::library : ModuleKind::executable;
  if (request.task == Task::compile) kind = ModuleKind::object;
  Parts parts =
      request.task == Task::link ? link_inputs(request) : compile_input(request, response, log);
  if (log.failed() || request.options.only_preprocess) return;
  if (kind == ModuleKind::executable) {
    for (auto& [module, unit] : define_built_ins(parts.units, request.features, response)) {
      parts.modules.push_back(std::move(module));
      parts.units.push_back({std::move(unit)});
    }
  }
  check_link(parts.units, kind, log);
  if (log.failed()) return;
  response.module = join(std::move(parts), kind);
  response.module.link_options_enabled = request.options.enable_link_options;
}

}  // namespace

Response handle(const Request& request) {
  Response response{.build_id = own_build_id()};
  Log log;
  try {
    perform(request, response, log);
  } catch (const BadInput& error) {
    log.error({.file = shown_name(request.source.name)}, error.what());
  }
  response.succeeded = !log.failed();
  response.log = log.text();
  return response;
}

}  // namespace trefoil::compiler
