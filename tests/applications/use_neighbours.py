"""Shares a process with other users of LLVM: the system's OpenCL drivers, and Mesa's OpenGL.

The argument says who starts first: "trefoil" or "others". After that they take turns.
"""

import ctypes
import os
import shutil
import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.testing import assert_allclose

EGL_PLATFORM_SURFACELESS, EGL_OPENGL_API, EGL_NONE = 0x31DD, 0x30A2, 0x3038
EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_WIDTH, EGL_HEIGHT = 0x3033, 1, 0x3057, 0x3056
GL_RGBA, GL_UNSIGNED_BYTE, GL_DITHER, GL_BLEND = 0x1908, 0x1401, 0x0BD0, 0x0BE2


def start_opengl() -> ctypes.CDLL:
    def attributes(*values: int) -> Any:
        return (ctypes.c_int * (len(values) + 1))(*values, EGL_NONE)

    class Handle(ctypes.c_void_p):
        """Unlike its base, this is not turned into an int when a function returns it."""

    egl = ctypes.CDLL("libEGL.so.1")
    for function in (egl.eglGetPlatformDisplay, egl.eglCreateContext, egl.eglCreatePbufferSurface):
        function.restype = Handle
    display = egl.eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS, None, None)
    config, count = Handle(), ctypes.c_int()
    egl.eglInitialize(display, None, None)
    egl.eglBindAPI(EGL_OPENGL_API)
    wanted = attributes(EGL_SURFACE_TYPE, EGL_PBUFFER_BIT)
    egl.eglChooseConfig(display, wanted, ctypes.byref(config), 1, ctypes.byref(count))
    surface = egl.eglCreatePbufferSurface(display, config, attributes(EGL_WIDTH, 4, EGL_HEIGHT, 4))
    context = egl.eglCreateContext(display, config, None, None)
    if not egl.eglMakeCurrent(display, surface, surface, context):
        sys.exit("there is no OpenGL context")
    return ctypes.CDLL("libOpenGL.so.0")


def draw(gl: ctypes.CDLL, turn: int) -> None:
    """Each turn changes the state, so that llvmpipe compiles another shader."""
    gl.glDisable(GL_DITHER) if turn == 0 else gl.glEnable(GL_BLEND)
    colour = [255 * turn, 255, 0]
    gl.glColor3ub(*colour)
    gl.glRecti(-1, -1, 1, 1)
    pixel = (ctypes.c_ubyte * 4)()
    gl.glReadPixels(1, 1, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, pixel)
    assert_allclose(pixel[:3], colour)


def compute(platforms: list[Any], turn: int) -> None:
    import pyopencl as cl

    for device in (device for platform in platforms for device in platform.get_devices()):
        print(device.platform.name, device.name, flush=True)
        queue = cl.CommandQueue(cl.Context([device]))
        values = np.arange(64, dtype=np.float32)
        buffer = cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
        source = f"kernel void k(global float* v) {{ v[get_global_id(0)] *= {turn + 2}; }}"
        cl.Program(queue.context, source).build().k(queue, values.shape, None, buffer)
        cl.enqueue_copy(queue, values, buffer)
        assert_allclose(values, np.arange(64) * (turn + 2))


def main(first: str) -> None:
    for folder in ("/etc/OpenCL/vendors", os.environ.get("OCL_ICD_VENDORS")):
        if folder:
            shutil.copytree(folder, "vendors", dirs_exist_ok=True)
    os.environ.update(
        OCL_ICD_VENDORS=str(Path("vendors").resolve()), XDG_CACHE_HOME=str(Path.cwd()),
        LIBGL_ALWAYS_SOFTWARE="1", RUSTICL_ENABLE="llvmpipe",
    )
    import pyopencl as cl

    gl = start_opengl() if first == "others" else None
    ours = [platform for platform in cl.get_platforms() if platform.name == "Trefoil"]
    others = [platform for platform in cl.get_platforms() if platform not in ours]
    if not ours or not others:
        sys.exit("this needs Trefoil and another platform")
    for turn in range(2):
        if first == "trefoil":
            compute(ours, turn)
        gl = gl or start_opengl()
        draw(gl, turn)
        compute(others, turn)
        if first == "others":
            compute(ours, turn)


if __name__ == "__main__":
    main(sys.argv[1])
