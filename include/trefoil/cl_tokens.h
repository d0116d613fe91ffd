#pragma once

// Khronos tokens that are newer than the oldest OpenCL-Headers that Trefoil builds with.

#include <CL/cl_ext.h>
