#pragma once

// How the options and the device's features shape the language that Clang accepts.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "program/protocol.h"

namespace trefoil::compiler {

// The command line for Clang's front end. Throws BadInput for an unsupported language version.
std::vector<std::string> clang_arguments(const Request& request);

// Clang reports most uses of a missing feature as an unknown name. Given its message, this says
// which feature or option is wanted.
std::optional<std::string> feature_hint(std::string_view message, const Request& request);

// Set if the errors say that the source has its own `queue_t`, or another name that pipes and
// device-side enqueue bring. It then builds as on a device without them.
std::optional<Request> without_clashing_features(std::string_view messages, const Request& request);

}  // namespace trefoil::compiler
