"""Runs the API tests on a driver whose own code is built with sanitizers."""

import subprocess

from . import BUILD, googletest, runner
from .instrument import instrument
from .job import Job

# For each kind: the sanitizers, their runtime, and the tests that cannot run under them. All count
# the threads, the handlers or the heap of their process, or fork it while it has threads.
OBSERVERS = "*.LeavesHandlers*:*.ItsThreads*:Endurance.*"
FORKERS = "*.AForkedChild*:*.CallbacksGoOnAfterTheMainThread*"
KINDS = {
    "address": ("address,undefined", "libasan.so", OBSERVERS),
    "thread": ("thread", "libtsan.so", f"{OBSERVERS}:{FORKERS}:*.AChainOfAMillion*"),
}
# All but the passes and the code generator, which work on one thread's own shader.
FOLDERS = [
    "src/api/", "src/runtime/", "src/program/", "src/device/", "src/util/", "src/lower/lower",
    "src/lower/built_in_library", "src/drivers/lanepipe/runtime/", "src/drivers/lanepipe/jit",
]
ENVIRONMENT = {
    "TREFOIL_DEVICES": "lanepipe",
    "ASAN_OPTIONS": "detect_container_overflow=0",
    "UBSAN_OPTIONS": "halt_on_error=1:print_stacktrace=1",
    "TSAN_OPTIONS": "halt_on_error=1",
}


def main(arguments: list[str]) -> int:
    parser = runner.make_parser("sanitize", __doc__)
    parser.add_argument("--kind", choices=KINDS, default="address", help="(default: %(default)s)")
    options = parser.parse_intermixed_args(arguments)
    sanitizers, runtime, left_out = KINDS[options.kind]
    driver = instrument(
        "src/api/libTrefoilOpenCL.so.1", options.kind, "g++",
        [f"-fsanitize={sanitizers}", "-O0"], FOLDERS, options.jobs,
    )
    preload = subprocess.check_output(["g++", f"-print-file-name={runtime}"], text=True).strip()
    environment = {
        **ENVIRONMENT,
        "OCL_ICD_VENDORS": str(driver),
        "LD_PRELOAD": preload,
        "GTEST_FILTER": f"-{left_out}",
    }
    jobs = [
        Job(name, [str(BUILD / "tests/api" / name)], 1800, googletest.interpret, environment)
        for name in ("api-tests", "no-compiler-tests")
    ]
    return runner.run(f"sanitize-{options.kind}", jobs, options)
