#pragma once

// Every pass over NIR runs through RUN_PASS, ours and Mesa's alike. `TREFOIL_DEBUG=validate` checks
// the shader after each that changed it, and `TREFOIL_DEBUG=passes` prints it.

#include <type_traits>

#include "compiler/nir/nir.h"

namespace trefoil {

// Throws CodeFailure if the Stage is over its time. Ends the process if validation is on and the
// shader is invalid.
void inspect_after(const char* pass, nir_shader* shader);

// Returns what the pass returns. Only a pass that returns false is taken to have changed nothing.
template <typename Run>
auto run_pass(const char* name, nir_shader* shader, Run run) {
  if constexpr (std::is_void_v<decltype(run())>) {
    run();
    inspect_after(name, shader);
  } else {
    auto result = run();
    if constexpr (std::is_same_v<decltype(result), bool>) {
      if (!result) return result;
    }
    inspect_after(name, shader);
    return result;
  }
}

}  // namespace trefoil

// A macro, since only that can spell the pass's name.
#define RUN_PASS(pass, shader, ...) \
  ::trefoil::run_pass(#pass, shader, [&] { return pass(shader __VA_OPT__(, ) __VA_ARGS__); })
