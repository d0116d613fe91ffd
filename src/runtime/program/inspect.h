#pragma once

#include <string>

#include "device/screen.h"
#include "program/module.h"

namespace trefoil {

enum class Inspection { remarks, assembly };

// Of each kernel of an executable that the compiler has not refused. One for which no code can be
// made throws CodeFailure if assembly is wanted, and else has a remark that says so.
std::string inspect_kernels(const device::Screen& screen, const compiler::ModulePointer& executable,
                            Inspection wanted);

}  // namespace trefoil
