// builtin_NAME is the scalar form of the function that rewrite/built_in_table.cpp calls NAME.

#include "real.h"

// Each file uses only those before it.
#include "exponential.cl"
#include "logarithm.cl"
#include "power.cl"
#include "trigonometric.cl"
#include "inverse_trigonometric.cl"
#include "special.cl"
#include "exact.cl"
#include "fma.cl"
#include "rounded.cl"
#include "geometric.cl"
#if WIDTH == 32
#include "quick.cl"
#endif
