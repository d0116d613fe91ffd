"""Checks a Halide pipeline, named on the command line, with a GPU schedule against NumPy."""

import sys
from typing import Any

import halide as hl
import numpy as np
from numpy.testing import assert_allclose

SIDE = 256
x, y, inner_x, inner_y = map(hl.Var, ["x", "y", "inner_x", "inner_y"])


def blur(image: Any, source: Any) -> tuple[Any, Any]:
    """Its first stage is in local memory."""
    across, down = hl.Func("across"), hl.Func("down")
    across[x, y] = source[x, y] + source[x + 1, y] + source[x + 2, y]
    down[x, y] = across[x, y] + across[x, y + 1] + across[x, y + 2]
    down.gpu_tile(x, y, inner_x, inner_y, 16, 8)
    across.compute_at(down, x).gpu_threads(x, y)
    return down, sum(image[i:i + SIDE, j:j + SIDE] for i in range(3) for j in range(3))


def product(image: Any, source: Any) -> tuple[Any, Any]:
    k, total = hl.RDom([(0, SIDE)]), hl.Func("total")
    total[x, y] = hl.sum(source[x, k.x] * source[k.x, y])
    total.gpu_tile(x, y, inner_x, inner_y, 32, 8).vectorize(inner_x, 4)
    return total, image[:SIDE, :SIDE] @ image[:SIDE, :SIDE]


def main(name: str) -> None:
    image = np.asfortranarray(np.random.default_rng(1).random((SIDE + 2, SIDE + 2), np.float32))
    pipeline, expected = {"blur": blur, "product": product}[name](image, hl.Buffer(image))
    result = pipeline.realize([SIDE, SIDE], hl.get_host_target().with_feature(
        hl.TargetFeature.OpenCL))
    if not result.has_device_allocation():
        sys.exit("Halide did not use the device")
    result.copy_to_host()
    assert_allclose(np.array(result), expected, rtol=1e-5)


if __name__ == "__main__":
    main(sys.argv[1])
