"""Prints the milliseconds that OpenMM takes for a step of a protein in water, with PME."""

import argparse
import importlib
import math
import sys
import time


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pdb", help="such as input.pdb, from OpenMM's examples")
    parser.add_argument("platform", help="such as OpenCL or CPU")
    parser.add_argument("-s", "--steps", type=int, default=20, help="steps in a batch")
    parser.add_argument("-r", "--rounds", type=int, default=3, help="take the best of so many")
    options = parser.parse_args()
    if min(options.steps, options.rounds) < 1:
        parser.error("steps and rounds must be at least 1")

    # OpenMM has no type annotations, and is rarely in the Python that checks them.
    openmm, app, unit = map(importlib.import_module, ["openmm", "openmm.app", "openmm.unit"])
    protein = app.PDBFile(options.pdb)
    system = app.ForceField("amber14-all.xml", "amber14/tip3pfb.xml").createSystem(
        protein.topology, nonbondedMethod=app.PME, nonbondedCutoff=1 * unit.nanometer,
        constraints=app.HBonds)
    integrator = openmm.LangevinMiddleIntegrator(
        300 * unit.kelvin, 1 / unit.picosecond, 0.002 * unit.picoseconds)
    integrator.setRandomNumberSeed(1)
    context = openmm.Context(
        system, integrator, openmm.Platform.getPlatformByName(options.platform))
    context.setPositions(protein.positions)

    def seconds(steps: int) -> float:
        start = time.perf_counter()
        integrator.step(steps)
        # Reading the positions waits for the device.
        state = context.getState(getPositions=True)
        elapsed = time.perf_counter() - start
        if not math.isfinite(state.getPositions(asNumpy=True).value_in_unit(unit.nanometer).sum()):
            sys.exit("wrong result")
        return elapsed

    seconds(2)  # The first steps build the kernels.
    best = min(seconds(options.steps) for _ in range(options.rounds))
    print(f"{1e3 * best / options.steps:.2f}")


if __name__ == "__main__":
    main()
