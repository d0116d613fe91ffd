#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace trefoil {

// The executable of that name that belongs to this library or program, if it is there.
std::optional<std::filesystem::path> find_helper(std::string_view name);

// Starts it as no child of ours, with all three standard streams on `descriptor`, or on nothing.
// Throws std::system_error.
void start_helper(const std::filesystem::path& executable, std::optional<int> descriptor,
                  const std::string& argument = {});

}  // namespace trefoil
