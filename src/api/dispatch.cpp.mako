<%
import re
table = re.search(r"struct _cl_icd_dispatch\s*{(.*)}\s*cl_icd_dispatch", header, re.DOTALL).group(1)
# Newer headers declare a slot twice, once for each side of a version test, and put some in a
# union with a tag.
slots = list(dict.fromkeys(re.findall(r"\b(cl[A-Za-z0-9]+)\s*;", table)))
# Those of OpenCL 3.0, which every header has with their types.
names = slots[:slots.index("clSetContextDestructorCallback") + 1]
foreign = re.compile("GL|D3D|DX9|EXT$")
%>\
#include <CL/cl_icd.h>

#include "api/absent.h"
#include "runtime/objects/handles.h"

namespace trefoil {
namespace {

struct Table : cl_icd_dispatch {
% if "clGetKernelSuggestedLocalWorkSize" not in slots:
  void* clGetKernelSuggestedLocalWorkSize;
% endif
};

[[gnu::constructor]] void fill_dispatch_table() {
  static Table table;
% for name in names:
% if foreign.search(name):
  set_absent<"${name}">(table.${name});
% else:
  table.${name} = ${name};
% endif
% endfor
  table.clGetKernelSuggestedLocalWorkSize =
      reinterpret_cast<void*>(clGetKernelSuggestedLocalWorkSizeKHR);
  handles::set_dispatch_table(&table);
}

}  // namespace
}  // namespace trefoil
