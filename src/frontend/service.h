#pragma once

#include "program/protocol.h"

namespace trefoil::compiler {

// Does what a request asks, with paths relative to the current folder.
Response handle(const Request& request);

}  // namespace trefoil::compiler
