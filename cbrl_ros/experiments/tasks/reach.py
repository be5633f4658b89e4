"""`cbrl reach train`, from Python."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from cbrl_ros.control.controllers import is_file, make_agent
from cbrl_ros.control.repeating import robot_and_policy
from cbrl_ros.control.task_settings import ReachSettings
from cbrl_ros.experiments.block import Run
from cbrl_ros.experiments.old_checkpoints import old_reach_run
from cbrl_ros.experiments.resuming import find_work
from cbrl_ros.experiments.running import Result
from cbrl_ros.experiments.tasks.reach_testing import compare_with_baselines, last_world
from cbrl_ros.experiments.tasks.settings import ReachTraining
from cbrl_ros.experiments.tasks.training import best, over_seeds, tested_run, train_into
from cbrl_ros.files import checksums
from cbrl_ros.report.page import Page
from cbrl_ros.report.reach_page import describe_baselines, describe_score, write_attempts
from cbrl_ros.results import POLICY
from cbrl_ros.robot.guard import GuardSettings
from cbrl_ros.seeds import checked_seeds
from cbrl_ros.settings import all_values, given_values, split_settings
from cbrl_ros.sim.flaws import Imperfection
from cbrl_ros.tasks.reach import Reach
from cbrl_ros.tasks.routes import SimulatedRoute
from cbrl_ros.worlds.settings import WorldSettings

GROUPS = (ReachTraining, ReachSettings, GuardSettings, WorldSettings, Imperfection, SimulatedRoute)


def train_reach(
    world: str = "arena",
    seeds: Iterable[int] = (0,),
    *,
    robot: str = "khepera",
    policy: str | Path = "",
    out: str | Path | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """Trains one agent for each seed, writes the results, and gives their summary.

    `settings` are those of `cbrl reach train`. With `policy`, each goes on from that file. After a
    kill, the same call carries on.
    """
    training, learner, *of_task = split_settings(settings, GROUPS)
    task = Reach(world, robot, **given_values(*of_task))
    agent = make_agent(
        str(policy), "" if is_file(str(policy)) else "td3", **given_values(learner)
    ).attach(task)
    run = tested_run(agent.for_seeds(checked_seeds(seeds)), training, lambda _: training.goals)
    task.check()
    inputs = checksums([*task.world.files, *filter(None, [policy])])
    old_run, old_command = old_reach_run(run, training.model_dump(), inputs)
    run = old_run if find_work(out, "reach", old_command) else run

    def report(folder: Path, run: Run, results: Sequence[Result]) -> tuple[Page, dict[str, Any]]:
        chosen = best(results)
        trained = type(agent).from_policy(chosen.policy).attach(task)
        groups, scores, summary = compare_with_baselines(trained, "Policy", training.goals)
        summary["runs"] = [{"seed": result.seed, "success": result.score} for result in results]
        summary |= {"best": {"seed": chosen.seed, **scores}, "steps": run.steps}
        page = Page(f"{task.profile.name} learns to reach goals in {task.world.name}")
        for line in [*describe(summary), *summary["world_notices"], *agent.notices()]:
            page.text(line)
        shown = last_world(task, training.goals)
        summary["verdict"] = write_attempts(folder, page, groups, shown, task.profile)._asdict()
        return page, summary

    return train_into(
        out,
        run,
        training,
        workers=workers,
        scheduler=scheduler,
        name="reach",
        report=report,
        more_settings=lambda to: all_values(*of_task) | robot_and_policy(to, task.profile, policy),
        inputs=inputs,
        old_command=old_command,
    )[1]


def describe(summary: dict[str, Any]) -> list[str]:
    shares = over_seeds([run["success"] for run in summary["runs"]], ".1%")
    chosen = summary["best"]
    return [
        f"Goals reached after {summary['steps']:,} steps: {shares}.",
        f"{POLICY} (seed {chosen['seed']}), on new goals: {describe_score(chosen)}",
        *describe_baselines(summary),
    ]
