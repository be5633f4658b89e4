"""`cbrl gym`, from Python."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from cbrl_ros.control.agent import Agent
from cbrl_ros.control.task_policy import TaskPolicy
from cbrl_ros.control.task_settings import AgentSettings
from cbrl_ros.control.td3 import Td3Cbrl
from cbrl_ros.experiments.block import Run
from cbrl_ros.experiments.old_checkpoints import old_gym_run
from cbrl_ros.experiments.resuming import find_work
from cbrl_ros.experiments.running import Result, execute
from cbrl_ros.experiments.tasks.gym_testing import add_animation
from cbrl_ros.experiments.tasks.settings import GymTraining
from cbrl_ros.experiments.tasks.training import best, report_scores, tested_run, train_into
from cbrl_ros.learning.td3.layers import LayerMaker, standard_layer
from cbrl_ros.learning.td3.networks import Network
from cbrl_ros.report.page import Page
from cbrl_ros.seeds import checked_seeds
from cbrl_ros.settings import given_values, split_settings
from cbrl_ros.tasks.gym import Gym, MakeEnv


def train_gym(
    env: str | MakeEnv,
    seeds: Iterable[int] = (0,),
    *,
    out: str | Path | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    layer: LayerMaker = standard_layer,
    network: Network | None = None,
    **settings: Any,
) -> list[Result]:
    """Trains one agent for each seed. A result's `score` is the mean return of its last test.

    `env` is an id, or a function that makes the environment. `settings` are those of `cbrl gym`.
    With `out`, the results are also written there, and after a kill the same call carries on.
    `layer(settings, seeds, inputs, g)` builds the reservoirs, and `network` replaces the readout.
    """
    training, learner = split_settings(settings, [GymTraining, AgentSettings])
    agent = Td3Cbrl(layer=layer, network=network, **given_values(learner))
    run = gym_run(env, agent, seeds, training)
    if out is None:
        [results] = execute([run], None, workers, scheduler)
    else:
        results, _ = train_gym_into(out, run, training, workers=workers, scheduler=scheduler)
    return [replace(r, policy=r.policy and TaskPolicy.of(r.policy)) for r in results]


def gym_run(env: str | MakeEnv, agent: Agent, seeds: Iterable[int], training: GymTraining) -> Run:
    population = agent.attach(Gym(env)).for_seeds(checked_seeds(seeds))
    return tested_run(population, training, training.episodes_after)


def train_gym_into(
    out: str | Path | None, run: Run, training: GymTraining, **pool: Any
) -> tuple[list[Result], dict[str, Any]]:
    old_run, old_command = old_gym_run(run, training.model_dump())
    if find_work(out, "gym", old_command):
        run = old_run
    return train_into(out, run, training, report=_report, old_command=old_command, **pool)


def _report(folder: Path, run: Run, results: Sequence[Result]) -> tuple[Page, dict[str, Any]]:
    page, summary = report_scores(folder, run, results)
    if isinstance(run.agent, Td3Cbrl):
        size = summary["memory"] = run.agent.memory.size if run.agent.memory else 0
        page.text(f"The agents remember {size} numbers." if size else "The agents have no memory.")
    if (chosen := best(results)).policy is not None:
        agent = type(run.agent).from_policy(chosen.policy).attach(run.agent.task)
        add_animation(page, agent, f"The best seed, {chosen.seed}, in the first test episode.")
    return page, summary
