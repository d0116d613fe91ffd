"""Checks OpenMM's forces and dynamics for a box of water against its reference platform.

The argument is the precision: single, mixed or double.
"""

import sys
from typing import Any

import numpy as np
import openmm
from openmm import app, unit


def make_context(water: Any, system: Any, platform: str, properties: dict[str, str]) -> Any:
    context = openmm.Context(system, openmm.VerletIntegrator(0.001),
                             openmm.Platform.getPlatformByName(platform), properties)
    context.setPositions(water.positions)
    return context


def forces_and_later_positions(context: Any) -> tuple[Any, Any]:
    forces = context.getState(getForces=True).getForces(asNumpy=True)
    context.getIntegrator().step(10)
    positions = context.getState(getPositions=True).getPositions(asNumpy=True)
    return forces.value_in_unit(forces.unit), positions.value_in_unit(unit.nanometer)


def main(precision: str) -> None:
    field = app.ForceField("tip3p.xml")
    water = app.Modeller(app.Topology(), [])
    water.addSolvent(field, boxSize=openmm.Vec3(2.2, 2.2, 2.2))
    system = field.createSystem(water.topology, nonbondedMethod=app.PME,
                                nonbondedCutoff=1 * unit.nanometer, ewaldErrorTolerance=1e-5)
    forces, positions = forces_and_later_positions(
        make_context(water, system, "OpenCL", {"Precision": precision}))
    true_forces, true_positions = forces_and_later_positions(
        make_context(water, system, "Reference", {}))
    error = np.linalg.norm(forces - true_forces) / np.linalg.norm(true_forces)
    drift = np.abs(positions - true_positions).max()
    if not (error < 1e-4 and drift < 1e-4):
        sys.exit(f"the forces are off by a factor of {error}, and positions by {drift} nm")


if __name__ == "__main__":
    main(sys.argv[1])
