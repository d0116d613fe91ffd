"""Prints how long the first device takes to upload, work on and download some pieces of data: on
one queue, and on three, where copies can overlap kernels."""

import time
from typing import Any

import numpy
import pyopencl

PIECES = 16
ITEMS = 8 << 20
SOURCE = """
kernel void step(global uint* values, int turns) {
  uint value = values[get_global_id(0)];
  for (int turn = 0; turn < turns; ++turn) value = (value ^ value >> 7) * 5 + 1;
  values[get_global_id(0)] = value;
}"""
# So many that a large GPU takes as long over the kernel as over a copy.
TURNS = 500


def stream(queues: list[Any], kernel: Any, buffers: list[Any], given: Any, results: Any) -> float:
    upload, work, download = queues
    emptied: list[list[Any]] = [[] for _ in buffers]
    start = time.perf_counter()
    for piece in range(PIECES):
        slot = piece % len(buffers)
        filled = pyopencl.enqueue_copy(
            upload, buffers[slot], given[piece], is_blocking=False, wait_for=emptied[slot])
        ran = kernel(work, (ITEMS,), None, buffers[slot], numpy.int32(TURNS), wait_for=[filled])
        emptied[slot].append(pyopencl.enqueue_copy(
            download, results[piece], buffers[slot], is_blocking=False, wait_for=[ran]))
        # PyOpenCL waits for a copy when its event is dropped.
        emptied[slot].append(filled)
        for queue in queues:
            queue.flush()
    download.finish()
    return time.perf_counter() - start


def measure(context: Any, queue_count: int, pinned: bool) -> float:
    queues = [pyopencl.CommandQueue(context) for _ in range(queue_count)] * (3 // queue_count)
    flags, shape = pyopencl.mem_flags, (PIECES, ITEMS)

    def host_array() -> Any:
        if not pinned:
            return numpy.zeros(shape, numpy.uint32)
        buffer = pyopencl.Buffer(context, flags.ALLOC_HOST_PTR, 4 * PIECES * ITEMS)
        access = pyopencl.map_flags.READ | pyopencl.map_flags.WRITE
        return pyopencl.enqueue_map_buffer(queues[0], buffer, access, 0, shape, numpy.uint32)[0]

    given, results = host_array(), host_array()
    given[:] = numpy.random.default_rng(1).integers(1 << 32, size=shape, dtype=numpy.uint32)
    kernel = pyopencl.Program(context, SOURCE).build().step
    buffers = [pyopencl.Buffer(context, flags.READ_WRITE, 4 * ITEMS) for _ in range(3)]
    seconds = min(stream(queues, kernel, buffers, given, results) for _ in range(5))
    expected = given[:, ::9973].copy()
    for _ in range(TURNS):
        expected = (expected ^ expected >> 7) * 5 + 1
    numpy.testing.assert_array_equal(results[:, ::9973], expected)
    return seconds


def main() -> None:
    device = pyopencl.get_platforms()[0].get_devices()[0]
    print(device.name)
    for pinned in (True, False):
        for queue_count in (1, 3):
            seconds = measure(pyopencl.Context([device]), queue_count, pinned)
            memory = "mapped" if pinned else "ordinary"
            print(f"{memory} memory, {queue_count} queues: {seconds * 1e3:.1f} ms")


if __name__ == "__main__":
    main()
