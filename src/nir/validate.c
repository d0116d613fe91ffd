// Mesa compiles its validator only into builds with assertions. This is that validator under a name
// of our own, so that the driver that users run is the one that the tests check.

#include "compiler/nir/nir.h"

#undef NDEBUG
#undef NIR_DEBUG
#define NIR_DEBUG(flag) false
#define fail_dump_mutex trefoil_fail_dump_mutex
#define nir_validate_shader trefoil_validate_shader
#define nir_validate_ssa_dominance trefoil_validate_dominance

void trefoil_validate_shader(nir_shader* shader, const char* when);
void trefoil_validate_dominance(nir_shader* shader, const char* when);

#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wsign-compare"
#pragma GCC diagnostic ignored "-Wunused-variable"
#pragma GCC diagnostic ignored "-Wunused-but-set-variable"
#include "compiler/nir/nir_validate.c"  // NOLINT(bugprone-suspicious-include)
