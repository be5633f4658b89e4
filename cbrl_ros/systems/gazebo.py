"""Gazebo's part of a system: its server, its window and the bridge."""

import json
from dataclasses import replace

from cbrl_ros.arrays import Floats
from cbrl_ros.nodes.settings import GazeboSettings
from cbrl_ros.robot.profile import Profile
from cbrl_ros.sim.gazebo.installation import (
    INSTALL_HINT,
    Installation,
    find_gazebo,
    require_gazebo,
)
from cbrl_ros.sim.gazebo.readings import CRASH_HINT
from cbrl_ros.sim.gazebo.stage import BRIDGE_FILE, Stage, has_display, set_stage
from cbrl_ros.sim.sdf import Scene
from cbrl_ros.systems.system import Process, System

FALLBACK = f"Gazebo is not installed, so this run uses the built-in simulator. {INSTALL_HINT}"


def choose_gazebo(sim: str) -> Installation | None:
    if sim == "auto":
        return find_gazebo()
    return require_gazebo() if sim == "gazebo" else None


def with_gazebo(
    system: System,
    gazebo: Installation,
    settings: GazeboSettings,
    scene: Scene,
    profile: Profile,
    start: Floats,
) -> System:
    """Adds Gazebo to a system that has the node `gazebo_sim`. Gazebo then sets the time."""
    assert system.folder is not None
    shared = system.parameters["**"]
    has_window = has_display() and not settings.headless
    # The Gazebo that comes with ROS may have no Python, in which the waiting is written.
    waits = settings.gazebo_waits and gazebo.ros_gz_bridge is None
    factor = shared["real_time_factor"] or float(has_window or not waits)
    stage = set_stage(
        gazebo,
        system.folder / "gazebo",
        scene,
        profile,
        start,
        real_time_factor=factor,
        lockstep=waits,
    )
    table = str(stage.folder / BRIDGE_FILE)
    server = _gazebo(stage, "gazebo", stage.server_arguments, stage.server_environment)
    processes = [replace(server, serves=True, failure_hint=CRASH_HINT), _bridge(stage, table)]
    if has_window:
        processes.append(_gazebo(stage, "gazebo_window", stage.window_arguments, stage.environment))
    parameters = {"**": {**shared, "real_time_factor": 0.0}, "bridge": {"config_file": table}}
    return replace(
        system,
        processes=[*processes, *system.processes],
        parameters={**system.parameters, **parameters},
        announcement=f"{system.announcement}\nFor gz commands: GZ_PARTITION={stage.partition}",
    )


def _gazebo(stage: Stage, label: str, arguments: list[str], environment: dict[str, str]) -> Process:
    """Not through ros_gz_sim's launch file, whose shell hides a crash and swallows signals."""
    return Process(
        command=stage.command(arguments),
        label=label,
        environment=environment,
        takes_ros_arguments=False,
    )


def _bridge(stage: Stage, table: str) -> Process:
    if stage.gazebo.ros_gz_bridge is None:
        return Process(["bridge"], environment=stage.environment)
    parameter = f"config_file:={json.dumps(table, ensure_ascii=False)}"
    command = [str(stage.gazebo.ros_gz_bridge), "--ros-args", "-p", parameter]
    return Process(
        command=command, label="ros_gz_bridge", environment=stage.environment, serves=True
    )
