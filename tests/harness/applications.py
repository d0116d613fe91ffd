"""Runs real applications and libraries, each checked against its own non-OpenCL result."""

import dataclasses
import re
import sys

from . import ROOT, runner
from .devices import ENVIRONMENTS, add_device_options, expectations_for
from .expectations import matches
from .job import Job, Outcome, Result, Status, by_exit_code

# What bin/test runs. It needs no package beyond bin/test's own.
QUICK = ["pyopencl@reductions", "pyopencl@scans", "pyopencl@random_numbers", "clblast@xaxpy"]

PYOPENCL = ["arrays", "reductions", "scans", "sorts", "random_numbers"]
CLBLAST = """
    amax asum axpy axpybatched col2im convgemm copy dot dotc dotu gbmv gemm gemmbatched
    gemmstridedbatched gemv ger gerc geru had hbmv hemm hemv her her2 her2k herk hpmv hpr hpr2
    im2col nrm2 omatcopy sbmv scal spmv spr spr2 swap symm symv syr syr2 syr2k syrk tbmv tpmv trmm
    trmv trsm trsv""".split()
HASHCAT = {
    "md5": 0, "sha1": 100, "md5crypt": 500, "ntlm": 1000, "sha256": 1400, "sha512": 1700,
    "sha512crypt": 1800, "bcrypt": 3200, "pbkdf2-sha256": 10900, "wpa": 22000,
}
FFMPEG = {
    "avgblur": "3",
    "boxblur": "2:1",
    "convolution": "1 2 1 2 4 2 1 2 1:0rdiv=1/16",
    "dilation": "",
    "erosion": "",
    "nlmeans": "s=3:p=3:r=5",
    "prewitt": "",
    "sobel": "",
    "transpose": "clock",
    "unsharp": "",
}
OPENCV = """
    add_weighted convert_colour gaussian_blur median_blur bilateral sobel canny dilate resize warp
    equalize integral""".split()
OPENMM = ["single", "mixed", "double"]
PYFAI = ["histogram", "lut", "csr"]
HALIDE = ["blur", "product"]
SYCL = sorted(path.stem for path in (ROOT / "tests/applications/sycl").glob("*.cpp"))


def interpret_clblast(outcome: Outcome) -> list[Result]:
    """A result for each precision. CLBlast skips what it cannot compile, and calls that success."""
    results = []
    text = re.sub("\x1b\\[\\d+m", "", outcome.output)
    for part in text.split("* Starting tests for the '")[1:]:
        counts = re.search(r"(\d+) test\(s\) passed\s+.*\s+(\d+) test\(s\) failed", part)
        if counts and "OpenCL compiler error" not in part and counts[2] == "0":
            status = Status.SKIP if counts[1] == "0" else Status.PASS
        else:
            status = Status.FAIL
        name = outcome.name + "/" + part.partition("'")[0]
        results.append(Result(name, status, log=part))
    # It exits with 1 after any wrong result.
    ran = any(result.status == Status.PASS for result in results)
    if not ran or outcome.code not in (0, 1):
        return [outcome.result(Status.FAIL)]
    share = outcome.seconds / len(results)
    return [dataclasses.replace(result, seconds=share) for result in results]


def interpret_clpeak(outcome: Outcome) -> list[Result]:
    """clpeak checks no value, and goes on after an error."""
    whole = "Kernel launch latency" in outcome.output and "Tests skipped" not in outcome.output
    return [outcome.result(Status.PASS if whole else Status.FAIL)]


def interpret_opencv(outcome: Outcome) -> list[Result]:
    """When a build or a launch fails, OpenCV says so and computes the result without OpenCL."""
    fell_back = re.search("OpenCL (program build log|error)", outcome.output)
    return [outcome.result(Status.FAIL if fell_back else Status.PASS)]


def interpret_sycl(outcome: Outcome) -> list[Result]:
    """77 says that there is no SYCL compiler, or that the device lacks what the program needs."""
    if outcome.code == 77:
        return [Result(outcome.name, Status.SKIP, outcome.seconds, outcome.output)]
    return by_exit_code(outcome)


def script(name: str, *arguments: str) -> list[str]:
    return [sys.executable, str(ROOT / f"tests/applications/use_{name}.py"), *arguments]


def make_jobs(device: str, quick: bool) -> list[Job]:
    commands = {
        **{f"pyopencl@{name}": script("pyopencl", name) for name in PYOPENCL},
        "clfft@transforms": script("pyopencl", "clfft"),
        **{f"clblast@x{name}": [f"clblast_test_x{name}", "-q"] for name in CLBLAST},
        **{f"hashcat@{name}": script("hashcat", str(mode)) for name, mode in HASHCAT.items()},
        **{f"ffmpeg@{name}": script("ffmpeg", name, options) for name, options in FFMPEG.items()},
        **{f"opencv@{name}": script("opencv", name) for name in OPENCV},
        "darktable@export": script("darktable"),
        **{f"openmm@{name}": script("openmm", name) for name in OPENMM},
        **{f"pyfai@{name}": script("pyfai", name) for name in PYFAI},
        **{f"halide@{name}": script("halide", name) for name in HALIDE},
        "viennacl@algebra": script("compiled", "viennacl"),
        "boost-compute@algorithms": script("compiled", "boost_compute"),
        **{f"sycl@{name}": script("compiled", f"sycl/{name}") for name in SYCL},
        "clpeak@all": ["clpeak"],
        **{f"neighbours@{first}": script("neighbours", first) for first in ("trefoil", "others")},
    }
    interpreters = {
        "clblast": interpret_clblast, "clpeak": interpret_clpeak, "opencv": interpret_opencv,
        "sycl": interpret_sycl,
    }
    environment = {
        **ENVIRONMENTS[device],
        "PYOPENCL_NO_CACHE": "1",
        "OPENCV_OPENCL_CACHE_DIR": ".",
        # By default OpenCV takes only a GPU.
        "OPENCV_OPENCL_DEVICE": ":CPU:0" if device in ("lanepipe", "llvmpipe") else ":ALL:0",
        "OPENCV_OPENCL_RAISE_ERROR": "1",
        # By default DPC++ takes only Intel's drivers.
        "SYCL_DEVICE_ALLOWLIST": "BackendName:opencl",
    }
    return [
        Job(name, command, 1800, interpreters.get(name.split("@")[0], by_exit_code), environment)
        for name, command in commands.items()
        if not quick or matches(name, QUICK)
    ]


def main(arguments: list[str]) -> int:
    parser = runner.make_parser("applications", __doc__)
    add_device_options(parser)
    options = parser.parse_intermixed_args(arguments)
    return runner.run(
        f"applications-{options.device}",
        make_jobs(options.device, quick=False),
        options,
        expectations_for("applications", options.device, options.expectations),
    )
