"""`cbrl reach train`, from Python."""

from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.control.reach_policy import BASELINES, load_reach_policy, reach_scaling, reach_task_of
from cbrl_ros.control.repeating import robot_and_policy
from cbrl_ros.control.task_agents import Design, TaskAgents
from cbrl_ros.control.task_settings import ReachSettings
from cbrl_ros.experiments.resuming import resumable_folder
from cbrl_ros.experiments.tasks.reach_testing import (
    built_in_task,
    drive_built_in,
    goals_by_robot,
)
from cbrl_ros.experiments.tasks.results import best, identity, over_seeds, write_training
from cbrl_ros.experiments.tasks.settings import FIRST_TEST_SEED, ReachTraining
from cbrl_ros.experiments.tasks.training import Course, train
from cbrl_ros.report.page import Page
from cbrl_ros.report.reach_page import describe_baselines, describe_score, write_attempts
from cbrl_ros.results import POLICY, REPORT, write_summary
from cbrl_ros.robot.guard import GuardSettings
from cbrl_ros.robot.profile import Profile, load_profile
from cbrl_ros.seeds import checked_seeds
from cbrl_ros.settings import split_settings
from cbrl_ros.sim.attempts import attempt_goals, score_attempts, share_reached
from cbrl_ros.sim.sdf import load_world
from cbrl_ros.worlds.world import World


def train_reach(
    world: str = "arena",
    seeds: Iterable[int] = (0,),
    *,
    robot: str = "khepera",
    policy: str | Path = "",
    out: str | Path | None = None,
    workers: int | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """Trains one agent for each seed, writes the results, and gives their summary.

    `settings` are those of `cbrl reach train`. With `policy`, each goes on from that file. After a
    kill, the same call carries on.
    """
    training, agent, guard = split_settings(settings, [ReachTraining, ReachSettings, GuardSettings])
    seeds, loaded, profile = checked_seeds(seeds), load_world(world), load_profile(robot)
    design = Design(reach_task_of(profile), agent, reach_scaling(profile))
    if policy:
        start = load_reach_policy(str(policy), profile)
        design = replace(design, settings=start.settings.overridden_by(agent), start=start)
    course = _course(design, training, loaded, profile, guard)
    inputs = [crc32(Path(path).expanduser().read_bytes()) for path in (loaded.path, policy) if path]
    command = identity(course, seeds, inputs, profile.model_dump(), guard.model_dump())
    baselines = {
        name: drive_built_in(make(profile), loaded, profile, guard, training.goals)
        for name, make in BASELINES.items()
    }

    with resumable_folder(out, "reach", command) as (folder, work):
        runs = train(course, seeds, work, workers)
        chosen = best(runs)
        assert chosen.policy
        attempts = drive_built_in(chosen.policy, loaded, profile, guard, training.goals)
        summary = {
            "world": loaded.name,
            "left_out_of_world": list(loaded.unused),
            "robot": profile.name,
            "steps": training.steps,
            "folder": str(folder),
            "runs": [{"seed": run.seed, "success": run.score} for run in runs],
            "best": {"seed": chosen.seed, **score_attempts(attempts, profile.period)},
            **{name: score_attempts(own, profile.period) for name, own in baselines.items()},
        }
        page = Page(f"{profile.name} learns to reach goals in {loaded.name}")
        for line in describe(summary):
            page.text(line)
        write_attempts(folder, page, {"Policy": attempts, **baselines}, loaded, profile)
        more = guard.model_dump() | robot_and_policy(folder, profile, policy)
        write_training(folder, page, course, runs, "share of goals reached", **more)
        page.write(folder / REPORT)
        write_summary(folder, summary)
    return summary


def describe(summary: dict[str, Any]) -> list[str]:
    shares = over_seeds([run["success"] for run in summary["runs"]], ".1%")
    chosen = summary["best"]
    return [
        f"Goals reached after {summary['steps']:,} steps: {shares}.",
        f"{POLICY} (seed {chosen['seed']}), on new goals: {describe_score(chosen)}",
        *describe_baselines(summary),
    ]


def _course(
    design: Design, training: ReachTraining, world: World, profile: Profile, guard: GuardSettings
) -> Course:
    begin, goals = partial(built_in_task, world, profile, guard), goals_by_robot(training.goals)
    robots = len(goals)

    def test(agents: TaskAgents, _steps: int) -> Floats:
        count = len(agents.learner.seeds)
        task = begin([*range(FIRST_TEST_SEED, FIRST_TEST_SEED + robots)] * count)
        attempts = attempt_goals(task, agents.frozen(robots), goals * count)
        by_agent = (attempts[first : first + robots] for first in range(0, len(attempts), robots))
        return np.array([share_reached([*chain(*own)]) for own in by_agent])

    return Course(design, training, lambda seeds: nullcontext(begin(seeds)), test, can_go_on=True)
