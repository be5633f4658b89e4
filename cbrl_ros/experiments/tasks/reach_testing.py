"""`cbrl reach evaluate`, from Python. It needs no torch."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.control.reach_policy import BASELINES, reach_controller
from cbrl_ros.control.repeating import robot_and_policy
from cbrl_ros.control.task_policy import TaskPolicy
from cbrl_ros.experiments.tasks.settings import FIRST_UNSEEN_SEED, ReachTest
from cbrl_ros.progress import Advance, progress_bar
from cbrl_ros.report.page import Page
from cbrl_ros.report.reach_page import describe_score, write_attempts
from cbrl_ros.results import REPORT, claim_folder, write_settings, write_summary
from cbrl_ros.robot.guard import GuardSettings
from cbrl_ros.robot.profile import Profile, load_profile
from cbrl_ros.settings import split_settings
from cbrl_ros.sim.attempts import Attempt, attempt_goals, score_attempts
from cbrl_ros.sim.drive import DriveSimulator
from cbrl_ros.sim.gazebo.installation import require_bindings
from cbrl_ros.sim.gazebo.simulator import GazeboSimulator
from cbrl_ros.sim.reach_task import ReachTask
from cbrl_ros.sim.sdf import Scene, load_scene
from cbrl_ros.worlds.world import World

Driver = Callable[[Floats], Floats]
GOALS_A_ROBOT, MAX_ROBOTS = 10, 100


def evaluate_reach(
    policy: str | Path,
    world: str = "arena",
    *,
    robot: str = "khepera",
    out: str | Path | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """The summary of a policy file's score on random goals, beside those of the baselines.

    `settings` are those of `cbrl reach evaluate`. Files are written only with `out`; if that is
    empty, into a new folder.
    """
    test, guard = split_settings(settings, [ReachTest, GuardSettings])
    scene, profile = load_scene(world), load_profile(robot)
    own = str(policy) if policy in BASELINES else "Policy"
    choices = {own: str(policy)} | {name: name for name in BASELINES}
    drivers = {name: reach_controller(choice, profile) for name, choice in choices.items()}
    # These refuse a world or a folder that will not do, before the long part.
    built_in_task(scene.world, profile, guard, [0])
    if test.sim == "gazebo":
        require_bindings()
    folder = None if out is None else claim_folder(out, "reach")
    with progress_bar("Driving", len(drivers) * test.goals) as advance:
        rest = (profile, guard, test.goals, test.seed, advance)
        groups = {
            name: drive_in_gazebo(driver, scene, *rest)
            if test.sim == "gazebo"
            else drive_built_in(driver, scene.world, *rest)
            for name, driver in drivers.items()
        }
    scores = {name: score_attempts(attempts, profile.period) for name, attempts in groups.items()}
    summary: dict[str, Any] = {"world": scene.world.name, "robot": profile.name, "sim": test.sim}
    summary |= {"policy": str(policy), "runs": [{"seed": test.seed, **scores[own]}]}
    summary |= {name: scores[name] for name in BASELINES}
    summary["left_out_of_world"] = list(scene.world.unused)
    if folder:
        summary["folder"] = str(folder)
        page = Page(f"{profile.name} drives to goals in {scene.world.name} ({test.sim})")
        page.text(describe_score(scores[own]))
        write_attempts(folder, page, groups, scene.world, profile)
        page.write(folder / REPORT)
        write_settings(folder, test, guard, **robot_and_policy(folder, profile, policy))
        write_summary(folder, summary)
    return summary


def drive_built_in(
    driver: Driver,
    world: World,
    profile: Profile,
    guard: GuardSettings,
    goals: int,
    seed: int = 0,
    advance: Advance = lambda _: None,
) -> list[Attempt]:
    first, shares = FIRST_UNSEEN_SEED + seed * MAX_ROBOTS, goals_by_robot(goals)
    task = built_in_task(world, profile, guard, range(first, first + len(shares)))
    return [*chain(*attempt_goals(task, _each_alone(driver, len(shares)), shares, advance))]


def drive_in_gazebo(
    driver: Driver,
    scene: Scene,
    profile: Profile,
    guard: GuardSettings,
    goals: int,
    seed: int,
    advance: Advance,
) -> list[Attempt]:
    own_seed = FIRST_UNSEEN_SEED + seed * MAX_ROBOTS
    with GazeboSimulator(scene, profile, own_seed) as simulator:
        task = ReachTask(simulator, [own_seed], guard)
        return attempt_goals(task, _each_alone(driver, 1), [goals], advance)[0]


def built_in_task(
    world: World, profile: Profile, guard: GuardSettings, seeds: Sequence[int]
) -> ReachTask:
    return ReachTask(DriveSimulator(world, profile, seeds), seeds, guard)


def goals_by_robot(goals: int) -> list[int]:
    robots = min(MAX_ROBOTS, -(-goals // GOALS_A_ROBOT))
    return [len(range(robot, goals, robots)) for robot in range(robots)]


def _each_alone(driver: Driver, robots: int) -> Callable[[Floats], Floats]:
    """Each robot has a reservoir of its own."""
    lean = replace(driver, training={}) if isinstance(driver, TaskPolicy) else driver
    copies = [deepcopy(lean) for _ in range(robots)]
    return lambda seen: np.array([copy(row) for copy, row in zip(copies, seen, strict=True)])
