#include "nir/run_pass.h"

#include <cstdio>

#include "util/concat.h"
#include "util/settings.h"
#include "util/stage.h"

extern "C" void trefoil_validate_shader(nir_shader* shader, const char* when);

namespace trefoil {

void inspect_after(const char* pass, nir_shader* shader) {
  Stage::check_time();
  if (settings().debug.passes) {
    std::fprintf(stderr, "trefoil: after %s\n", pass);
    nir_print_shader(shader, stderr);
  }
  if (settings().debug.validate) trefoil_validate_shader(shader, concat("after ", pass).c_str());
}

}  // namespace trefoil
