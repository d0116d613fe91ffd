<%! import re %>\
#include "runtime/objects/error.h"

std::string trefoil::error_name(cl_int code) {
  switch (code) {
% for name in re.findall(r"#define\s+(CL_(?!BUILD_(?:NONE|ERROR|IN_PROGRESS))\w+)\s+-\d+", header):
    case ${name}: return "${name}";
% endfor
    default: return concat("error ", code);
  }
}
