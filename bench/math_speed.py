"""Times math built-ins on one core: on every visible OpenCL CPU device, and in two other libraries.

Usage: math_speed.py [FUNCTION...]. Needs PyOpenCL, a C compiler, libclc and libsleef-dev.
libclc is linked into kernels for the first device, and SLEEF's AVX2 code is called from a C loop.
Prints a Markdown table of nanoseconds of CPU time for each result.
"""

import ctypes
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any, Callable

import numpy as np
import pyopencl as cl

COUNT = 2048  # The operands stay in the first-level cache.
REPEATS = 256
ROUNDS = 9
LIBCLC = Path("/usr/lib/clc/spirv64-mesa3d-.spv")
LIBCLC_IMPORT = """
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
float __attribute__((overloadable)) __clc_ldexp(half x, int n) { return ldexp(x, n); }
"""
TYPES = {"float": np.float32, "double": np.float64}

# The range of x, that of y if the function takes one, and the ulp class of SLEEF's form: the
# 3.5 ulp one where OpenCL allows 3 ulp or more and SLEEF has it.
FUNCTIONS: dict[str, tuple[tuple[float, float], tuple[float, float] | None, str]] = {
    "exp": ((-20, 20), None, "u10"),
    "exp2": ((-20, 20), None, "u35"),
    "exp10": ((-8, 8), None, "u35"),
    "expm1": ((-4, 4), None, "u10"),
    "log": ((0.01, 100), None, "u35"),
    "log2": ((0.01, 100), None, "u35"),
    "log10": ((0.01, 100), None, "u10"),
    "log1p": ((-0.5, 10), None, "u10"),
    "sin": ((-100, 100), None, "u35"),
    "cos": ((-100, 100), None, "u35"),
    "tan": ((-100, 100), None, "u35"),
    "pow": ((0.01, 100), (-8, 8), "u10"),
    "tanh": ((-4, 4), None, "u35"),
    "sinh": ((-4, 4), None, "u35"),
    "atan": ((-4, 4), None, "u35"),
    "atan2": ((-4, 4), (-4, 4), "u35"),
    "asin": ((-1, 1), None, "u35"),
    "acos": ((-1, 1), None, "u35"),
    "erf": ((-4, 4), None, "u10"),
    "erfc": ((-4, 4), None, "u15"),
    "tgamma": ((0.1, 20), None, "u10"),
    "cbrt": ((-100, 100), None, "u10"),
    "hypot": ((-100, 100), (-100, 100), "u35"),
    "fmod": ((-100, 100), (1, 10), ""),
}

SLEEF_LOOP = """
typedef float Vector __attribute__((vector_size(32), aligned(4)));
void run(Vector (*function)(Vector, Vector), Vector* out, Vector* x, Vector* y, int count,
         int times) {
  while (times--) for (int i = 0; i < count; ++i) out[i] = function(x[i], y[i]);
}
"""


def load_sleef() -> Any:
    with tempfile.NamedTemporaryFile(suffix=".so") as file:
        subprocess.run(["cc", "-O2", "-mavx2", "-shared", "-xc", "-", "-o", file.name,
                        "-Wl,--no-as-needed", "-lsleef"], input=SLEEF_LOOP, text=True, check=True)
        return ctypes.CDLL(file.name)


def sleef_run(sleef: Any, name: str, x: Any, y: Any) -> Callable[[], Any]:
    shape = "f8" if x.itemsize == 4 else "d4"
    function = sleef[f"Sleef_{name}{shape}_{FUNCTIONS[name][2]}avx2"]
    arrays = [array.ctypes.data_as(ctypes.c_void_p) for array in (np.empty_like(x), x, y)]
    return partial(sleef.run, function, *arrays, x.nbytes // 32, REPEATS)


def kernel_source(name: str, kind: str, function: str) -> str:
    """Each row repeats the work. With `zero`, a compiler cannot know that and do it once."""
    return f"""
        kernel void {name}_{kind}(global {kind}* out, global {kind}* x, global {kind}* y,
                                  ulong zero) {{
          const size_t i = get_global_id(0) + get_global_id(1) * zero;
          out[i] = {function}({"x[i], y[i]" if FUNCTIONS[name][1] else "x[i]"});
        }}"""


def build_own(context: Any, names: list[str]) -> Any:
    source = "".join(kernel_source(name, kind, name) for name in names for kind in TYPES)
    return cl.Program(context, source).build(cache_dir=False)


def build_with_libclc(context: Any, names: list[str]) -> Any:
    """Its functions are renamed, or the compiler would take them for the built-in ones."""
    library, source = LIBCLC.read_bytes(), LIBCLC_IMPORT
    for name in names:
        for kind in TYPES:
            parameters = [kind] * (2 if FUNCTIONS[name][1] else 1)
            symbol = f"Z{len(name)}{name}{kind[0] * len(parameters)}"
            library = library.replace(f"_{symbol}\0".encode(), f"x{symbol}\0".encode())
            source += f"{kind} x{symbol}({', '.join(parameters)});"
            source += kernel_source(name, kind, f"x{symbol}")
    parts = [cl.Program(context, source).compile(), cl.Program(context, library).compile()]
    return cl.link_program(context, parts)


def opencl_run(queue: Any, kernel: Any, x: Any, y: Any) -> Callable[[], Any]:
    buffers = [cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=a) for a in (x, x, y)]
    return lambda: kernel(queue, (COUNT, REPEATS), (COUNT // 2, 1), *buffers, np.uint64(0)).wait()


def nanoseconds(run: Callable[[], Any]) -> float:
    start = time.process_time_ns()
    run()
    return (time.process_time_ns() - start) / (COUNT * REPEATS)


def main() -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    devices = [device for platform in cl.get_platforms() for device in platform.get_devices()
               if device.type & cl.device_type.CPU]
    queues = [cl.CommandQueue(cl.Context([device])) for device in devices]
    names = sys.argv[1:] or list(FUNCTIONS)
    programs = [(queue, build_own(queue.context, names)) for queue in queues]
    programs.append((queues[0], build_with_libclc(queues[0].context, names)))
    sleef = load_sleef()
    random = np.random.default_rng(0)
    print("| Function | Type |", " | ".join(d.platform.name for d in devices), "| libclc | SLEEF |")
    print("|---|---|" + "---:|" * (len(devices) + 2))
    for name in names:
        x_range, y_range, _ = FUNCTIONS[name]
        for kind, dtype in TYPES.items():
            x, y = (random.uniform(*r, COUNT).astype(dtype) for r in (x_range, y_range or x_range))
            runs = [opencl_run(queue, cl.Kernel(program, f"{name}_{kind}"), x, y)
                    for queue, program in programs]
            runs.append(sleef_run(sleef, name, x, y))
            times = np.min([[nanoseconds(run) for run in runs] for _ in range(ROUNDS)], axis=0)
            print(f"| {name} | {kind} |", " | ".join(f"{t:.2f}" for t in times), "|", flush=True)


if __name__ == "__main__":
    main()
