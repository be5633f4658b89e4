"""`cbrl gym`, from Python."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from cbrl_ros.arrays import Floats
from cbrl_ros.control.task_agents import Design, TaskAgents
from cbrl_ros.control.task_settings import AgentSettings
from cbrl_ros.experiments.resuming import resumable_folder
from cbrl_ros.experiments.tasks import gym_task
from cbrl_ros.experiments.tasks.gym_task import GymTask, MakeEnv
from cbrl_ros.experiments.tasks.results import identity, over_seeds, write_training
from cbrl_ros.experiments.tasks.settings import GymTraining
from cbrl_ros.experiments.tasks.training import Course, Run, train
from cbrl_ros.learning.td3.layers import LayerMaker, standard_layer
from cbrl_ros.learning.td3.networks import Network
from cbrl_ros.report.page import Page
from cbrl_ros.results import REPORT, write_summary
from cbrl_ros.seeds import checked_seeds
from cbrl_ros.settings import split_settings


def train_gym(
    env: str | MakeEnv,
    seeds: Iterable[int] = (0,),
    *,
    out: str | Path | None = None,
    workers: int | None = None,
    layer: LayerMaker = standard_layer,
    network: Network | None = None,
    **settings: Any,
) -> list[Run]:
    """Trains one agent for each seed. A run's `score` is the mean return of its last test.

    `env` is an id, or a function that makes the environment. `settings` are those of `cbrl gym`.
    With `out`, the results are also written there, and after a kill the same call carries on.
    `layer(settings, seeds, inputs, g)` builds the reservoirs, and `network` replaces the readout.
    """
    training, agent = split_settings(settings, [GymTraining, AgentSettings])
    course, seeds = gym_course(env, training, agent, layer, network), checked_seeds(seeds)
    if out is None:
        return train(course, seeds, None, workers)
    return train_into(out, course, seeds, workers, own_code=not isinstance(env, str))[1]


def gym_course(
    env: str | MakeEnv,
    training: GymTraining,
    agent: AgentSettings,
    layer: LayerMaker = standard_layer,
    network: Network | None = None,
) -> Course:
    def test(agents: TaskAgents, steps: int) -> Floats:
        episodes = training.episodes if steps == training.steps else -(-training.episodes // 4)
        count = len(agents.learner.seeds)
        return gym_task.mean_returns(env, partial(agents.frozen, 1), count, episodes, steps)

    with closing(gym_task.open_env(env)) as sample:
        repeatable = not (sample.spec and sample.spec.nondeterministic)
    design = Design({"env": gym_task.name_of(env)}, agent, gym_task.survey(env), layer, network)
    return Course(design, training, lambda seeds: closing(GymTask(env, seeds)), test, repeatable)


def train_into(
    out: str | Path | None,
    course: Course,
    seeds: Sequence[int],
    workers: int | None,
    own_code: bool = False,
) -> tuple[Path, list[Run]]:
    scales = course.design.scaling.spread.tolist()
    command = identity(course, seeds, scales, own_code=own_code)
    with resumable_folder(out, "gym", command) as (folder, work):
        runs = train(course, seeds, work, workers)
        page = Page(f"TD3-CBRL on {course.design.task['env']}")
        page.text(describe(runs))
        write_training(folder, page, course, runs, "mean return")
        page.heading("The last test")
        page.table(["Seed", "Mean return"], [(run.seed, run.score) for run in runs])
        page.write(folder / REPORT)
        rows = [{"seed": run.seed, "mean_return": run.score} for run in runs]
        write_summary(folder, {**course.design.task, "steps": course.training.steps, "runs": rows})
    return folder, runs


def describe(runs: Sequence[Run]) -> str:
    returns = over_seeds([run.score for run in runs], ".4g")
    return f"Mean return after {runs[0].steps[-1]:,} steps: {returns}."
