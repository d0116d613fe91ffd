#pragma once

// The checks and effects of clSetKernelArg, clSetKernelArgSVMPointer and clSetKernelExecInfo.

#include "runtime/program/kernel.h"

namespace trefoil {

void set_argument(Kernel& kernel, cl_uint index, size_t size, const void* value);
void set_shared_virtual_argument(Kernel& kernel, cl_uint index, const void* pointer);
void set_indirect_access(Kernel& kernel, cl_kernel_exec_info name, size_t size, const void* value);

}  // namespace trefoil
