#!/usr/bin/python3
"""Counts bytes with PyOpenCL on Trefoil's first device, and checks the counts with NumPy."""

import sys
import time

import numpy as np
import pyopencl as cl
import pyopencl.array

SOURCE = """
kernel void histogram(global const uchar* data, int n, global uint* counts) {
  local uint bins[256];
  int lane = get_local_id(0);
  for (int bin = lane; bin < 256; bin += get_local_size(0)) bins[bin] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = get_global_id(0); i < n; i += get_global_size(0)) atomic_inc(&bins[data[i]]);
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int bin = lane; bin < 256; bin += get_local_size(0)) atomic_add(&counts[bin], bins[bin]);
}
"""


def main() -> None:
    # Without Trefoil, this takes the first platform.
    platform = max(cl.get_platforms(), key=lambda platform: "Trefoil" in platform.name)
    device = platform.get_devices()[0]
    print(f"Device: {device.name}")
    context = cl.Context([device])
    queue = cl.CommandQueue(context)
    histogram = cl.Program(context, SOURCE).build().histogram

    data = np.random.default_rng(1).integers(0, 256, 4_000_000, dtype=np.uint8)
    device_data = pyopencl.array.to_device(queue, data)
    for _ in range(2):  # The first launch may still compile.
        counts = pyopencl.array.zeros(queue, 256, np.uint32)
        queue.finish()
        start = time.perf_counter()
        histogram(queue, (16384,), (64,), device_data.data, np.int32(data.size), counts.data).wait()
        seconds = time.perf_counter() - start

    if not np.array_equal(counts.get(), np.bincount(data, minlength=256)):
        sys.exit("the counts differ from NumPy's")
    print(f"Histogram of {data.size:,} bytes: correct, in {seconds * 1e3:.2f} ms")


if __name__ == "__main__":
    main()
