"""Scoring an agent, and training many seeds of it into a result folder."""

from collections.abc import Iterable
from copy import copy
from pathlib import Path
from typing import Any
from uuid import uuid4

from threadpoolctl import threadpool_limits

from cbrl_ros.control.agent import Agent, Duration
from cbrl_ros.errors import UserError
from cbrl_ros.seeds import checked_seeds
from cbrl_ros.settings import Settings, setting
from cbrl_ros.tasks.task import Task


class Evaluation(Settings):
    episodes: int = setting(..., "Robots, goals or episodes.", low=1, high=100_000)


def evaluate(agent: Agent, task: Task, episodes: int | None = None) -> dict[str, Any]:
    """The scores of frozen copies of `agent` in `task`, as the commands report them.

    For 'avoid' they are means over 10 robots that drive for two minutes; for 'reach', over 200
    goals; for a Gymnasium task, over 20 episodes. `episodes` replaces that number.
    """
    agent = _attached(agent, task)
    task = agent.task
    count = Evaluation.checked({"episodes": task.episodes if episodes is None else episodes})
    with threadpool_limits(1):
        return task.score(agent, count.episodes, task.evaluation_seed)[0]


def train(
    agent: Agent,
    task: Task,
    steps: int,
    seeds: Iterable[int] = (0,),
    *,
    out: str | Path | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> dict[str, Any]:
    """Trains a copy of `agent` for each seed, on all cores or on a Dask cluster.

    It writes the policies and report.html into `out`, or else into a new folder under results/,
    and gives the summary. After Ctrl-C or a kill, the same call carries on.
    """
    from cbrl_ros.experiments.block import Run
    from cbrl_ros.experiments.tasks.settings import Training
    from cbrl_ros.experiments.tasks.training import tested_run, train_into
    from cbrl_ros.experiments.training import drive
    from cbrl_ros.tasks.robot import TEST_MINUTES, RobotTask

    steps = Duration.checked({"steps": steps}).steps
    agent = _attached(agent, task).for_seeds(checked_seeds(seeds))
    own_code = {type(part).__module__.partition(".")[0] for part in (agent, task)} != {"cbrl_ros"}
    # Code of the user's may have changed since a kill, so its work is never resumed.
    inputs = [agent.origin and agent.origin.checksum(), own_code and uuid4().hex]
    if isinstance(task, RobotTask) and not task.has_goals:
        run = Run(agent, steps + agent.task.profile.steps_in(TEST_MINUTES), steps)
        return drive(run, out, workers, scheduler, inputs=inputs)
    training, pool = Training(steps=steps), {"workers": workers, "scheduler": scheduler}
    run = tested_run(agent, training, lambda done: task.episodes // (1 if done == steps else 4))
    return train_into(out, run, training, name="train", inputs=inputs, **pool)[1]  # type: ignore[arg-type]


def _attached(agent: Agent, task: Task) -> Agent:
    """A copy, so that the caller's agent keeps its own task and robot."""
    if not isinstance(agent, Agent):
        raise UserError(f"{agent!r:.60} is no agent; open a policy file with cbrl_ros.load.")
    return copy(agent).attach(task)
