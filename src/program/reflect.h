#pragma once

#include "program/module.h"

namespace trefoil::compiler {

// Completes a module that has only its stored fields: an executable gets its kernels, its variable
// size and its digest. Throws BadInput.
void reflect(Module& module);

}  // namespace trefoil::compiler
