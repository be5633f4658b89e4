"""Unfinished work of releases up to 0.3.0, brought to the present format of checkpoints."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from cbrl_ros.arrays import grouped, npz_bytes, parts_of
from cbrl_ros.control.task_settings import AgentSettings, RobotSettings
from cbrl_ros.control.td3 import Td3Cbrl
from cbrl_ros.experiments.block import VERSION, Run
from cbrl_ros.files import share_folder, write_atomically
from cbrl_ros.learning.td3.settings import Additions
from cbrl_ros.robot.profile import Profile
from cbrl_ros.settings import Settings, given_values

PROFILE_KEYS = """name body_diameter wheel_radius wheel_separation max_wheel_speed
max_wheel_acceleration control_rate sensor_bearings sensor_width sensor_reach penalty_distance
range_noise wheel_noise range_topics range_type range_reliability sensor_rate sensor_insets
sensor_min_range sensor_max_range nothing_seen too_near invalid_readings scan_position scan_yaw
scan_upside_down scan_ignore_within calibration sensor_indices sensor_frames odometry_topic
odometry_rate command_topic command_type command_timeout"""
# The shipped worlds have since got higher walls, with the same outlines.
WORLD_CHECKSUMS = {
    "arena.sdf": 2100736558,
    "corridor.sdf": 2576427449,
    "corridor_large.sdf": 1045218097,
    "corridor_small.sdf": 2749023733,
    "dead_end.sdf": 2634614784,
}
GUARD_KEYS = {"speed_limit", "stop_margin", "reaction_time"}
GYM_DEFAULTS = {"actor_decay": 3e-3, "discount": 0.98}  # those that have changed since
GYM_LEAST_SPREAD = 1 / 8
REACH_SPREADS = (0.5, 1, 1, 2, 2)


def old_gym_run(run: Run, training: dict[str, Any]) -> tuple[Run, list[object]]:
    """The run that the same `cbrl gym` made then, and what named its work folder."""
    if type(run.agent) is not Td3Cbrl:
        return run, []
    agent, task = run.agent.for_seeds(run.agent.seeds), copy(run.agent.task)
    agent.task, agent.memory, task.least_spread = task, None, GYM_LEAST_SPREAD
    agent.settings = AgentSettings.checked(
        Additions().model_dump() | GYM_DEFAULTS | given_values(agent.settings)
    )
    command = [{"env": task.name}, _old_settings(agent.settings), training, agent.seeds]
    return replace(run, agent=agent), [*command, task.scaling.spread.tolist(), not agent.has_policy]


def old_reach_run(
    run: Run, training: dict[str, Any], inputs: list[int]
) -> tuple[Run, list[object]]:
    """The same for `cbrl reach train`."""
    agent, profile = run.agent.for_seeds(run.agent.seeds), run.agent.task.profile
    if not agent.origin:
        agent.task = agent.task.adapted(None, {})
        agent.task.spreads = REACH_SPREADS
        agent.settings = RobotSettings.checked(given_values(agent.settings))
    assert isinstance(profile, Profile)
    bearings = ", ".join(f"{round(bearing) % 360}" for bearing in profile.sensor_bearings)
    sensors = f"bearings {bearings}; reach {profile.sensor_reach:g} m"
    task, settings = {"robot": profile.name, "sensors": sensors}, _old_settings(agent.settings)
    robot = profile.model_dump(include=set(PROFILE_KEYS.split()))
    guard = agent.task.guard.model_dump(include=GUARD_KEYS)
    if (path := agent.task.world.path) and path.parent == share_folder() / "worlds":
        inputs = [WORLD_CHECKSUMS.get(path.name, 0), *inputs[1:]]
    command = [task, settings, training, agent.seeds, inputs, robot, guard, False]
    return replace(run, agent=agent), command


def migrate_training(work: Path, run: Run) -> None:
    """Of `cbrl gym` and `cbrl reach train`."""
    for path in work.glob("from-*.npz"):
        old = dict(np.load(path))
        rows = [run.agent.seeds.index(seed) for seed in old.pop("seeds")]
        actions, columns = old.pop("actions"), old.pop("tests").reshape(-1, 2 + len(rows)).T
        new = {name: old.pop(name) for name in ("observation", "spent")}
        tests = {
            f"{place}.{name}": columns[column]
            for place in range(len(rows))
            for name, column in (("wall_s", 0), ("cpu_s", 1), ("score", 2 + place))
        }
        new |= grouped(agent=old, history={"actions": actions}, tests=tests)
        _replace(path, 0, new | {"rows": rows, "step": len(actions), "done": False})


def migrate_sweep(work: Path, name: str, index: int, agents: Sequence[tuple[int, float]]) -> None:
    """Of the goal task, whose finished blocks were saved under `name`; `index` is the run's."""
    for path in work.glob(f"{name}-*.npz"):
        old = dict(np.load(path))
        count = sum(key.endswith(".seed") for key in old)
        rows: list[int] = []
        tests: dict[str, Any] = {}
        for place in range(count):
            own = parts_of(old, place)
            rows.append(agents.index((own.pop("seed").item(), own.pop("g").item())))
            own["wall_s"] = np.zeros(len(own.pop("tests")))
            own |= {"readout": own["readout"][None]} if "readout" in own else {}
            tests |= grouped(**{str(place): own})
        _replace(path, index, {"rows": rows, "done": True} | grouped(tests=tests))


def _old_settings(settings: Settings) -> dict[str, Any]:
    """An addition that is turned on stays in, so that no old work matches."""
    off = Additions().model_dump().items()
    return dict(pair for pair in settings.model_dump().items() if pair not in off)


def _replace(path: Path, index: int, arrays: dict[str, Any]) -> None:
    content = npz_bytes(arrays | {"version": VERSION})
    write_atomically(path.with_name(f"run{index}-{arrays['rows'][0]}.npz"), content)
    path.unlink()
