#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "program/protocol.h"

namespace trefoil::compiler {

// The compiler executable that belongs to this library or program, if it is there.
const std::optional<std::filesystem::path>& helper_path();

// Starts a compiler process, which ends when the channel closes. Throws std::system_error.
std::unique_ptr<Channel> spawn_helper(const std::filesystem::path& executable);

}  // namespace trefoil::compiler
