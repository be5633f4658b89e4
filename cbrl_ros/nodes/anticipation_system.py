"""The anticipation experiments' system, for `cbrl anticipate` and anticipation.launch.py."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from cbrl_ros.bags.settings import Recording
from cbrl_ros.control.anticipation.settings import AnticipationSettings
from cbrl_ros.control.repeating import robot_and_policy
from cbrl_ros.control.settings import LearnerSettings
from cbrl_ros.errors import UserError
from cbrl_ros.nodes.settings import (
    Deployment,
    GazeboSettings,
    Hosting,
    Pace,
    RobotChoice,
    Safety,
    Simulation,
)
from cbrl_ros.nodes.systems import robot_system, simulated_system
from cbrl_ros.nodes.table import Process, System
from cbrl_ros.results import write_settings
from cbrl_ros.robot.guard import GuardSettings
from cbrl_ros.robot.profile import load_profile
from cbrl_ros.seeds import seed_setting
from cbrl_ros.settings import Settings, setting
from cbrl_ros.sim.sdf import load_world

NODE = "anticipation"
REPLACED = ("critic", "actor", "scorer")


class Venue(Settings):
    deploy: bool = setting(False, "Drive the physical robot, and start no simulator.")
    robot: str = setting(
        "", "A shipped robot, or a profile file; in a simulator, khepera if empty."
    )
    world: str = setting("dead_end", "A simulated world whose start faces the end of an alley.")
    seed: int = seed_setting("Seed of the reservoir and the simulator.")
    namespace: str = setting(
        "", "Namespace of all nodes and topics. A simulated run takes a new one by default."
    )


ANTICIPATION_GROUPS = (
    AnticipationSettings,
    Venue,
    Simulation,
    GazeboSettings,
    Pace,
    Safety,
    Deployment,
    GuardSettings,
    Recording,
)


def anticipation_system(out: str | Path | None, settings: Iterable[Any]) -> System:
    """The system of `cbrl run` or of `cbrl deploy`, with one node in place of three."""
    experiment, venue, *others = settings
    robot = venue.robot or ("" if venue.deploy else RobotChoice().robot)
    chosen = [RobotChoice(robot=robot, seed=venue.seed), Hosting(namespace=venue.namespace)]
    if venue.deploy:
        system = robot_system(out, [*chosen, *others])
    elif load_world(venue.world).start is None:
        raise UserError(
            f"World '{venue.world}' has no start: add a <frame> named start that faces the wall."
        )
    else:
        system = simulated_system(venue.world, out, [*chosen, *others])
    assert system.folder is not None
    guard = next(group for group in others if isinstance(group, GuardSettings))
    files = robot_and_policy(system.folder, load_profile(robot))
    write_settings(system.folder, experiment, guard, seed=venue.seed, world=venue.world, **files)
    shared = {
        k: v for k, v in system.parameters["**"].items() if k not in LearnerSettings.model_fields
    }
    if "wait_for" in shared:
        shared["wait_for"] = shared["wait_for"].replace("scorer", NODE)
    kept = [replace(p, nodes=[n for n in p.nodes if n not in REPLACED]) for p in system.processes]
    return replace(
        system,
        processes=[*(p for p in kept if p.nodes or p.command), Process([NODE])],
        parameters={**system.parameters, "**": shared, NODE: experiment.model_dump()},
    )
