#pragma once

#include "compiler/nir/nir.h"

namespace trefoil {

// Whether the loop may go on until another work-item has done something.
bool is_waiting_loop(nir_loop* loop);

}  // namespace trefoil
