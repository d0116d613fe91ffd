<%!
import re

EXTENSIONS = [
    "COMMAND_BUFFER_KHR", "SEMAPHORE_SIGNAL_KHR", "SEMAPHORE_WAIT_KHR", "MEMADVISE_INTEL",
    "MEMCPY_INTEL", "MEMFILL_INTEL", "MIGRATEMEM_INTEL", "READ_GLOBAL_VARIABLE_INTEL",
    "WRITE_GLOBAL_VARIABLE_INTEL",
]
%>\
#include "runtime/schedule/command_trace.h"
#include "trefoil/cl_tokens.h"

std::string_view trefoil::command_name(cl_command_type type) {
  switch (type) {
% for name in re.findall(r"#define\s+CL_COMMAND_(\w+)\s+0x", header) + EXTENSIONS:
    case CL_COMMAND_${name}: return "${re.sub('_KHR$|_INTEL$', '', name).lower().replace('_', ' ')}";
% endfor
    default: return "command";
  }
}
