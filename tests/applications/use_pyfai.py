"""Checks one of pyFAI's azimuthal integrations in OpenCL against the same one in Cython.

The argument is the algorithm: histogram, lut or csr.
"""

import sys

import numpy as np
from numpy.testing import assert_allclose
from pyFAI.azimuthalIntegrator import AzimuthalIntegrator


def main(algorithm: str) -> None:
    image = np.random.default_rng(1).poisson(100, (400, 500)).astype(np.float32)
    geometry = AzimuthalIntegrator(dist=0.1, poni1=0.021, poni2=0.017, pixel1=1e-4, pixel2=1e-4)
    split = "no" if algorithm == "histogram" else "bbox"
    result, expected = (
        geometry.integrate1d_ng(image, 200, unit="2th_deg", error_model="poisson",
                                method=(split, algorithm, implementation))
        for implementation in ("opencl", "cython")
    )
    if result.method.impl_lower != "opencl":
        sys.exit(f"pyFAI fell back to {result.method}")
    # A pixel on the edge of a bin may go to either side.
    tolerance = 1e-2 if algorithm == "histogram" else 1e-4
    assert_allclose(result.intensity, expected.intensity, rtol=tolerance)
    assert_allclose(result.sigma, expected.sigma, rtol=10 * tolerance)


if __name__ == "__main__":
    main(sys.argv[1])
