<%! import re %>\
#include <CL/cl_ext.h>

#include "runtime/objects/error.h"

std::string trefoil::error_name(cl_int code) {
  switch (code) {
% for name in re.findall(r"#define\s+(CL_(?!BUILD_(?:NONE|ERROR|IN_PROGRESS))\w+)\s+-\d+", header):
    case ${name}: return "${name}";
% endfor
% for name in "INVALID_COMMAND_BUFFER", "INVALID_SYNC_POINT_WAIT_LIST", "INVALID_MUTABLE_COMMAND", "INVALID_SEMAPHORE":
    case CL_${name}_KHR: return "CL_${name}_KHR";
% endfor
    default: return concat("error ", code);
  }
}
