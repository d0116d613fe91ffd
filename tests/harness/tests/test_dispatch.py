"""The dispatch table is made from Khronos's header, whose form has changed over the years."""

import subprocess
import sys
import tempfile
import unittest

from harness import ROOT

OLDEST = """
typedef struct _cl_icd_dispatch {
  cl_api_clGetPlatformIDs clGetPlatformIDs;
  cl_api_clSetContextDestructorCallback clSetContextDestructorCallback;
} cl_icd_dispatch;
"""
NEWEST = """
typedef struct _cl_icd_dispatch {
  union {
    clGetPlatformIDs_t *clGetPlatformIDs;
    intptr_t clGetPlatformIDs_icd2_tag;
  };
#ifdef CL_VERSION_3_0
  clSetContextDestructorCallback_t *clSetContextDestructorCallback;
#else
  void *clSetContextDestructorCallback;
#endif
  void *clGetKernelSuggestedLocalWorkSize;
  void *clOfALaterVersion;
} cl_icd_dispatch;
"""


def generate(header: str) -> str:
    with tempfile.NamedTemporaryFile("w") as file:
        print(header, file=file, flush=True)
        return subprocess.check_output(
            [sys.executable, "runtime/objects/generate_table.py", "api/dispatch.cpp.mako",
             file.name],
            cwd=ROOT / "src", text=True)


class DispatchTest(unittest.TestCase):
    def test_every_header_gives_the_same_table(self) -> None:
        added_slot = "  void* clGetKernelSuggestedLocalWorkSize;\n"
        oldest = generate(OLDEST)
        self.assertEqual(oldest.count("  table.cl"), 3)
        self.assertIn(added_slot, oldest)
        self.assertEqual(generate(NEWEST), oldest.replace(added_slot, ""))
