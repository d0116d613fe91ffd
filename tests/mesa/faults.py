#!/usr/bin/python3
"""Runs inputs of docs/mesa.md on the first OpenCL device, and says which go wrong.

The arguments are names of inputs. The default is all, each in a process of its own.
"""

import dataclasses
import math
import subprocess
import sys

import numpy as np
import pyopencl as cl

TIMEOUT = 120
HALF = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"


@dataclasses.dataclass
class Input:
    """A kernel that must store `expected` in `out`. `in` holds `values`, and `one` is 1."""

    body: str
    expected: list[float]
    values: list[float] = dataclasses.field(default_factory=lambda: [0])
    type: str = "float"
    before: str = ""
    options: str = ""
    items: int = 1
    takes_image: bool = False  # `image` has two pixels of CL_UNORM_INT8, the bytes 0 and 1.


INPUTS = {
    "zero-in-pattern": Input("*out = *in > 7 ? 1.0f : -0.0f;", [-0.0]),
    "sign-of-root": Input("*out = fabs(sqrt(*in));", [0.0], [-0.0]),
    "folded-saturation": Input(
        "*out = add_sat((long2)LONG_MAX, (long2)1).x == LONG_MAX;", [1]),
    "folded-division": Input(
        "long a[2] = {LONG_MIN, -1}; out[1] = a[0] / a[1]; *out = 1;", [1]),
    "folded-denormal": Input("*out = isnormal((half)0x1p-20f);", [0], before=HALF),
    "counter-wraps": Input("for (uint i = -6; i >= 10; ++i) *out += 1;", [6]),
    "counter-rounds": Input("for (float x = 0; x < 0.01f * 10; x += 0.01f) *out += 1;", [11]),
    "adding-zero": Input("*out = *in + 0;", [0.0], [-0.0]),
    "nan-and-zero": Input(
        "float x = *in; out[0] = x - x; out[1] = 0 / x;", [math.nan] * 2, [math.nan]),
    "dividing-by-zero": Input("*out = *in / 0.0f;", [math.inf], [1]),
    "flushing": Input("*out = in[0] * in[1];", [0.0], [2**-140, 2**40],
                      options="-cl-denorms-are-zero"),
    "index-leaves-row": Input(
        "int a[2][4]; a[1][0] = 1; a[0][4] = 2; *out = a[1][0];", [2]),
    "last-sub-group": Input(
        "out[get_global_id(0)] = get_sub_group_size() <= 3;", [1] * 3, options="-cl-std=CL3.0",
        items=3),
    "float-controls": Input(
        "*out = fmin(in[0] + INFINITY, in[1] + INFINITY);", [math.inf], [-math.inf, 1]),
    "half-sample": Input(
        "*out = read_imageh(image, (int2)(1, 0)).x > 0;", [1], before=HALF, takes_image=True),
    "sub-group-barrier": Input(
        "local int shared[128]; int i = get_local_id(0); shared[i] = 0;"
        "for (int j = 0; j < 3 * get_sub_group_id(); ++j) sub_group_barrier(CLK_LOCAL_MEM_FENCE);"
        "shared[i] = 7; barrier(CLK_LOCAL_MEM_FENCE); out[i] = shared[127 - i];",
        [7] * 128, options="-cl-std=CL3.0", items=128),
    "large-double": Input("*out = trunc(*in);", [2**40], [2**40 + 0.75], "double"),
    "value-from-branch": Input(
        "global long* other = (global long*)out + 16;"
        "int id = get_global_id(0), group = get_group_id(0) + 257, fuel = id & 1;"
        "for (;;) { if (--fuel >= 0) continue;"
        "  do other[id] = group; while (++fuel < other[16] - 3);"
        "  if (other[17] == 0) break; }"
        "out[id] = group;", [257] * 16, items=16),
    "large-private-array": Input(
        "int own[4 << 20]; for (int i = 0; i < 100 * one; ++i) own[i] = i; *out = own[7 * one];",
        [7]),
    "filtering-bytes": Input(
        "*out = round(read_imagef(image, s, (float2)(1, 0.5f)).x * 255 * 2);", [1],
        takes_image=True,
        before="constant sampler_t s = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;"),
}


def run(case: Input) -> list[float]:
    context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
    queue = cl.CommandQueue(context)
    parameters = f"global {case.type}* out, global const {case.type}* in, int one"
    images = []
    if case.takes_image:
        parameters += ", read_only image2d_t image"
        pixels = np.array([[[0] * 4, [1] * 4]], np.uint8)
        images.append(cl.image_from_array(context, pixels, 4, norm_int=True))
    source = f"{case.before}\nkernel void k({parameters}) {{ {case.body} }}"
    dtype = {"float": np.float32, "double": np.float64}[case.type]
    results = np.zeros(128, dtype)
    out, values = (cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=array)
                   for array in (results, np.array(case.values, dtype)))
    kernel = cl.Program(context, source).build(f"-w {case.options}", cache_dir=False).k
    kernel(queue, (case.items,), (case.items,), out, values, np.int32(1), *images)
    cl.enqueue_copy(queue, results, out)
    return [float(result) for result in results[:len(case.expected)]]


def verdict(case: Input) -> str:
    try:
        results = run(case)
    except cl.Error as error:
        return f"refused: {' '.join(str(error).split())[:200]}"
    for result, expected in zip(results, case.expected):
        # The text tells zeros apart, and takes any NaN for another.
        if repr(result) != repr(float(expected)):
            return f"wrong: {result}, not {expected}"
    return "right"


def verdict_apart(name: str) -> str:
    try:
        child = subprocess.run([sys.executable, __file__, name], stdout=subprocess.PIPE, text=True,
                               timeout=TIMEOUT)
    except subprocess.TimeoutExpired:
        return "hangs"
    return child.stdout.strip() or f"ends the process with status {child.returncode}"


def main(names: list[str]) -> int:
    if unknown := set(names) - INPUTS.keys():
        sys.exit(f"no such input: {' '.join(sorted(unknown))}; there are: {' '.join(INPUTS)}")
    all_right = True
    for name in names or INPUTS:
        if len(names) == 1:
            print(result := verdict(INPUTS[name]))
        else:
            print(f"{name:24}{(result := verdict_apart(name))}", flush=True)
        all_right &= result == "right"
    return 0 if all_right else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
