<%
import re
table = re.search(r"struct _cl_icd_dispatch\s*{(.*?)}", header, re.DOTALL).group(1)
# Newer headers declare a slot twice, once for each side of a version test.
names = dict.fromkeys(re.findall(r"(\w+)\s*;", table))
foreign = re.compile("GL|D3D|DX9|EXT$")
%>\
#include <CL/cl_icd.h>

#include "api/absent.h"
#include "runtime/objects/handles.h"

namespace trefoil {
namespace {

[[gnu::constructor]] void fill_dispatch_table() {
  static cl_icd_dispatch table;
% for name in names:
% if foreign.search(name):
  set_absent<"${name}">(table.${name});
% else:
  table.${name} = ${name};
% endif
% endfor
  handles::set_dispatch_table(&table);
}

}  // namespace
}  // namespace trefoil
