// This file is C because Mesa's two helper headers are, and they define the drivers' constructors.

#include "gallium/mesa_drivers.h"

#include <string.h>

#include "sw/null/null_sw_winsys.h"
#include "target-helpers/drm_helper.h"
#include "target-helpers/sw_helper.h"

bool trefoil_has_gpu_driver(const char* name) {
  bool found = false;
#ifdef GALLIUM_RADEONSI
  found |= strcmp(name, "radeonsi") == 0;
#endif
#ifdef GALLIUM_IRIS
  found |= strcmp(name, "iris") == 0;
#endif
#ifdef GALLIUM_ZINK
  found |= strcmp(name, "zink") == 0;
#endif
  (void)name;
  return found;
}

struct pipe_screen* trefoil_create_llvmpipe(void) {
#ifdef GALLIUM_LLVMPIPE
  return llvmpipe_create_screen(null_sw_create());
#else
  return NULL;
#endif
}
