#pragma once

#include <optional>
#include <string>
#include <vector>

#include "program/compiler.h"

namespace trefoil::compiler {

struct Preprocessed {
  std::optional<std::string> text;  // Absent on failure.
  std::string log;
  std::vector<std::string> headers;  // The files that were found.
};

Preprocessed preprocess(const Source& source, Options options, const FeatureSet& features);

}  // namespace trefoil::compiler
