#pragma once

#include <vector>

#include "compiler/nir/nir.h"

namespace trefoil {

// Whether the loop may go on until another work-item has done something. A wrong yes costs speed
// and a wrong no can hang, so a doubtful loop is taken to wait.
bool is_waiting_loop(nir_loop* loop);

std::vector<nir_loop*> waiting_loops_of(nir_function_impl* function);

}  // namespace trefoil
