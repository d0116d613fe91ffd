#pragma once

// The linker's digest of a program or a library, which tells any two builds apart.

#include <filesystem>
#include <string>

namespace trefoil {

// Of the file that this code was loaded from. Empty if it has none.
std::string own_build_id();

// Of a 64-bit ELF file. Empty if it has none, or cannot be read.
std::string build_id_of(const std::filesystem::path& path);

}  // namespace trefoil
