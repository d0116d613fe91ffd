// This file is C because Mesa's two helper headers are, and they define the drivers' constructors.

#include "device/gallium/drivers/mesa_drivers.h"

#include <stdio.h>
#include <string.h>

#include "gallivm/lp_bld_debug.h"
#include "gallivm/lp_bld_init.h"
#include "sw/null/null_sw_winsys.h"
#include "target-helpers/drm_helper.h"
#include "target-helpers/sw_helper.h"
#include "util/u_cpu_detect.h"

bool trefoil_has_mesa_driver(const char* name) {
  bool found = false;
#ifdef GALLIUM_LLVMPIPE
  found |= strcmp(name, "llvmpipe") == 0;
#endif
#ifdef GALLIUM_RADEONSI
  found |= strcmp(name, "radeonsi") == 0;
#endif
#ifdef GALLIUM_IRIS
  found |= strcmp(name, "iris") == 0;
#endif
#ifdef GALLIUM_ZINK
  found |= strcmp(name, "zink") == 0;
#endif
  return found;
}

struct pipe_screen* trefoil_create_llvmpipe(void) {
#if !defined(GALLIUM_LLVMPIPE)
  return NULL;
#elif LLVM_VERSION_MAJOR >= 22
  // Only TREFOIL_DEVICES leads here, so the user has asked.
  fputs("trefoil: llvmpipe is withheld, since it gives wrong results with LLVM 22 and later\n",
        stderr);
  return NULL;
#else
  // llvmpipe would filter 8-bit images in 8-bit arithmetic, which is too coarse for OpenCL. The
  // flags are read from the environment once, in the first call.
  if (!lp_build_init()) return NULL;
  gallivm_perf |= GALLIVM_PERF_NO_AOS_SAMPLING;
  // With AVX-512, LLVM gives some selections of bits a wrong truth table, and crashes on others of
  // llvmpipe's kernels. Its vectors have 256 bits anyway.
  struct util_cpu_caps_t* caps = (struct util_cpu_caps_t*)util_get_cpu_caps();
  caps->has_avx512f = caps->has_avx512cd = caps->has_avx512bw = caps->has_avx512dq =
      caps->has_avx512vl = caps->has_avx512vbmi = 0;
  return llvmpipe_create_screen(null_sw_create());
#endif
}
