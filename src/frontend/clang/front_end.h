#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "frontend/link/symbol_scan.h"
#include "program/log.h"
#include "program/protocol.h"

namespace trefoil::compiler {

struct CompiledSource {
  spirv::EditableModule module;
  Declarations declarations;
  bool contraction_off = false;
};

// OpenCL C to SPIR-V. Notes in `response` which files the result depends on. Gives nothing after
// logging an error, or throws BadInput. It also gives nothing if it is only to preprocess.
std::optional<CompiledSource> compile_source(const Request& request, Response& response, Log& log);

// A path, or text with paths in it, as logs show it.
std::string shown_name(std::string_view path);

}  // namespace trefoil::compiler
