"""Prints the GFLOP/s of CLBlast's SGEMM on the first device, after checking its result."""

import ctypes
import sys
import time

import numpy
import pyopencl

SIZE = 1024
ROW_MAJOR, NO_TRANSPOSE = 101, 111


def main() -> None:
    context = pyopencl.Context(pyopencl.get_platforms()[0].get_devices()[:1])
    queue = pyopencl.CommandQueue(context)
    a, b, c = numpy.random.default_rng(1).random((3, SIZE, SIZE), numpy.float32)
    buffers = [pyopencl.Buffer(context, pyopencl.mem_flags.COPY_HOST_PTR, hostbuf=each)
               for each in (a, b, c)]
    size = ctypes.c_size_t(SIZE)
    a_place, b_place, c_place = (
        (ctypes.c_void_p(each.int_ptr), ctypes.c_size_t(0), size) for each in buffers)
    sgemm = ctypes.CDLL("libclblast.so.1").CLBlastSgemm

    def seconds() -> float:
        start = time.perf_counter()
        status = sgemm(ROW_MAJOR, NO_TRANSPOSE, NO_TRANSPOSE, size, size, size, ctypes.c_float(1),
                       *a_place, *b_place, ctypes.c_float(0), *c_place,
                       ctypes.byref(ctypes.c_void_p(queue.int_ptr)), None)
        if status != 0:
            sys.exit(f"CLBlastSgemm gave {status}")
        queue.finish()
        return time.perf_counter() - start

    best = min(seconds() for _ in range(6))
    pyopencl.enqueue_copy(queue, c, buffers[2])
    if not numpy.allclose(c[::61], a[::61] @ b, rtol=1e-4):
        sys.exit("wrong result")
    print(2e-9 * SIZE**3 / best)


if __name__ == "__main__":
    main()
