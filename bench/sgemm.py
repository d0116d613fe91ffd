"""Prints the GFLOP/s of an SGEMM after checking it: CLBlast's on the first device, or OpenBLAS."""

import argparse
import ctypes
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy
import pyopencl

SIZE = 1024
ROW_MAJOR, NO_TRANSPOSE = 101, 111
LAYOUT = ROW_MAJOR, NO_TRANSPOSE, NO_TRANSPOSE
ALPHA, BETA = ctypes.c_float(1), ctypes.c_float(0)


def best_seconds(multiply: Callable[[], object]) -> float:
    def seconds() -> float:
        start = time.perf_counter()
        multiply()
        return time.perf_counter() - start

    return min(seconds() for _ in range(6))


def clblast(a: Any, b: Any, c: Any) -> float:
    context = pyopencl.Context(pyopencl.get_platforms()[0].get_devices()[:1])
    queue = pyopencl.CommandQueue(context)
    buffers = [pyopencl.Buffer(context, pyopencl.mem_flags.COPY_HOST_PTR, hostbuf=each)
               for each in (a, b, c)]
    size = ctypes.c_size_t(SIZE)
    a_place, b_place, c_place = (
        (ctypes.c_void_p(each.int_ptr), ctypes.c_size_t(0), size) for each in buffers)
    sgemm = ctypes.CDLL("libclblast.so.1").CLBlastSgemm

    def multiply() -> None:
        status = sgemm(*LAYOUT, size, size, size, ALPHA, *a_place, *b_place, BETA, *c_place,
                       ctypes.byref(ctypes.c_void_p(queue.int_ptr)), None)
        if status != 0:
            sys.exit(f"CLBlastSgemm gave {status}")
        queue.finish()

    best = best_seconds(multiply)
    pyopencl.enqueue_copy(queue, c, buffers[2])
    return best


def openblas(a: Any, b: Any, c: Any) -> float:
    a_place, b_place, c_place = ((ctypes.c_void_p(each.ctypes.data), SIZE) for each in (a, b, c))
    sgemm = ctypes.CDLL("libopenblas.so.0").cblas_sgemm
    return best_seconds(
        lambda: sgemm(*LAYOUT, SIZE, SIZE, SIZE, ALPHA, *a_place, *b_place, BETA, *c_place))


LIBRARIES = {"clblast": clblast, "openblas": openblas}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", nargs="?", choices=LIBRARIES, default="clblast")
    library = LIBRARIES[parser.parse_args().library]
    a, b, c = numpy.random.default_rng(1).random((3, SIZE, SIZE), numpy.float32)
    best = library(a, b, c)
    if not numpy.allclose(c[::61], a[::61] @ b, rtol=1e-4):
        sys.exit("wrong result")
    print(2e-9 * SIZE**3 / best)


if __name__ == "__main__":
    main()
