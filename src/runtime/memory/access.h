#pragma once

namespace trefoil {

// What a command does to memory. Only `overwrite` gives up the old contents; it must write them
// all.
enum class Access { read, write, read_write, overwrite };

}  // namespace trefoil
