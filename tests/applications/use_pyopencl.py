"""Checks one of PyOpenCL's algorithms, named on the command line, against NumPy."""

import sys
from typing import Any

import numpy as np
import pyopencl as cl
from numpy.testing import assert_allclose, assert_array_equal
from pyopencl import algorithm, array, bitonic_sort, clmath, clrandom, scan

COUNT = 100_003
RANDOM = np.random.default_rng(1)


def arrays(queue: Any) -> None:
    for dtype, tolerance in ((np.float32, 1e-5), (np.float64, 1e-13), (np.complex64, 1e-5)):
        host = RANDOM.uniform(0.1, 3, COUNT).astype(dtype)
        device = array.to_device(queue, host)
        result = clmath.exp(device) * device + 2 * clmath.sqrt(device)
        assert_allclose(result.get(), np.exp(host) * host + 2 * np.sqrt(host), rtol=tolerance)
    places = RANDOM.integers(0, COUNT, COUNT, np.int32)
    assert_array_equal(array.take(device, array.to_device(queue, places)).get(), host[places])


def reductions(queue: Any) -> None:
    host = RANDOM.integers(-1000, 1000, COUNT, np.int64)
    device = array.to_device(queue, host)
    assert_array_equal(array.sum(device).get(), host.sum())
    assert_array_equal(array.dot(device, device).get(), host @ host)
    assert_array_equal(array.max(device.astype(np.float32)).get(), host.max())


def scans(queue: Any) -> None:
    host = RANDOM.integers(0, 100, COUNT, np.int32)
    device = array.to_device(queue, host)
    kept, count, _ = algorithm.copy_if(device, "ary[i] > 70")
    assert_array_equal(kept.get()[:count.get()], host[host > 70])
    scan.InclusiveScanKernel(queue.context, np.int32, "a + b", "0")(device)
    assert_array_equal(device.get(), host.cumsum())


def sorts(queue: Any) -> None:
    host = RANDOM.integers(0, 1 << 16, 1 << 16, np.int32)
    radix = algorithm.RadixSort(queue.context, "int *keys", "keys[i]", ["keys"])
    [result], _ = radix(array.to_device(queue, host), key_bits=16)
    assert_array_equal(result.get(), np.sort(host))
    result, _ = bitonic_sort.BitonicSort(queue.context)(array.to_device(queue, host[:2048]))
    assert_array_equal(result.get(), np.sort(host[:2048]))


def random_numbers(queue: Any) -> None:
    for generator in (clrandom.PhiloxGenerator, clrandom.ThreefryGenerator):
        source = generator(queue.context, seed=1)
        uniform = source.uniform(queue, COUNT, np.float32).get()
        assert_allclose(np.histogram(uniform, 10, (0, 1))[0], COUNT / 10, rtol=0.05)
        normal = source.normal(queue, COUNT, np.float64).get()
        assert_allclose([normal.mean(), normal.std()], [0, 1], atol=0.02)


def clfft(queue: Any) -> None:
    from gpyfft.fft import FFT

    for shape in ((4096,), (3 * 5 * 7 * 8,), (64, 96)):
        for dtype, tolerance in ((np.complex64, 1e-3), (np.complex128, 1e-10)):
            host = (RANDOM.normal(size=shape) + 1j * RANDOM.normal(size=shape)).astype(dtype)
            device = array.to_device(queue, host)
            [done] = FFT(queue.context, queue, device).enqueue()
            done.wait()
            assert_allclose(device.get(), np.fft.fftn(host), atol=tolerance)


if __name__ == "__main__":
    context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
    globals()[sys.argv[1]](cl.CommandQueue(context))
