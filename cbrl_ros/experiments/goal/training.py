"""Agents on the goal task as a run, with the paper's measures as its tests."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cbrl_ros.control.td3 import Td3Cbrl
from cbrl_ros.experiments.block import Run
from cbrl_ros.experiments.goal.exponents import closed_loop_exponent, reservoir_exponent
from cbrl_ros.experiments.goal.runs import GoalResult, Sweep
from cbrl_ros.experiments.old_checkpoints import migrate_sweep
from cbrl_ros.experiments.resuming import fingerprint
from cbrl_ros.experiments.running import execute
from cbrl_ros.learning.td3.draws import Draws, Purpose
from cbrl_ros.sim.goal_task import ACTION_SIZE, TEST_STARTS
from cbrl_ros.tasks.goal import paths_of, run_test


def run_sweeps(
    sweeps: Sequence[Sweep], work: Path | None, workers: int | None, scheduler: str | None
) -> list[list[GoalResult]]:
    """The results of each, in the order of its agents. What is found in `work` is not redone."""
    for index, sweep in enumerate(sweeps if work else ()):
        old = [sweep.task.model_dump(), sweep.learner.model_dump(), list(sweep.tests)]
        migrate_sweep(work or Path(), fingerprint(old), index, list(sweep.agents))
    each = execute([run_of(sweep) for sweep in sweeps], work, workers, scheduler)
    return [
        [
            GoalResult.of(*agent, r.steps, r.measures)
            for agent, r in zip(sweep.agents, own, strict=True)
        ]
        for sweep, own in zip(sweeps, each, strict=True)
    ]


def run_of(sweep: Sweep) -> Run:
    seeds, radii = zip(*sweep.agents, strict=True)
    agent = Td3Cbrl(layer=sweep.layer, network=sweep.network, **sweep.learner.model_dump())
    agent = agent.attach(sweep.task.goal).for_seeds(seeds)
    agent.radii, steps = radii, sweep.task.steps
    agent.largest_block(steps)  # refuses one that is too large
    return Run(agent, steps, steps, sweep.tests, partial(_test, sweep), keeps_policies=False)


def _test(sweep: Sweep, agent: Any, steps: int) -> list[dict[str, Any]]:
    return measure(
        sweep, agent, agent.task.goal_at(steps), steps in sweep.paths_at, steps == sweep.tests[-1]
    )


def measure(
    sweep: Sweep, agent: Td3Cbrl, goal: ArrayLike, with_paths: bool, is_last: bool
) -> list[dict[str, Any]]:
    """The tests run on copies, so training goes on undisturbed."""
    learner, count, test = agent.learner, len(agent.seeds), paths_of(agent, goal)
    measures: dict[str, Any] = {}
    paths = {"paths": test.paths}
    if sweep.learner.has_readout and sweep.network is None:
        readout, bypass = np.split(learner.readout(), [learner.layer.size], axis=-1)
        measures |= {"bypass": bypass.copy()} | ({"readout": readout} if is_last else {})
    if sweep.task.lyapunov:
        if not hasattr(agent, "reservoir_exponent"):  # learning cannot change it
            vars(agent)["reservoir_exponent"] = reservoir_exponent(learner.layer, count)
        measures["reservoir_exponent"] = vars(agent)["reservoir_exponent"]
        measures["loop_exponent"] = closed_loop_exponent(learner, np.array(goal))
    if learner.settings.actor == "mlp-noise":
        policy, size = learner.policy(len(TEST_STARTS)), learner.settings.action_noise
        noise = Draws(agent.seeds, Purpose.TEST_NOISE, (len(TEST_STARTS), ACTION_SIZE), normal=True)
        noisy = run_test(lambda seen: policy(seen) + size * noise.at(policy.tick), count, goal)
        measures["noisy_steps"], paths["noisy_paths"] = noisy.steps.mean(axis=1), noisy.paths
    rows = test.scores()
    for row, seed in enumerate(agent.seeds):
        kept = measures | (paths if with_paths and seed == sweep.shown else {})
        rows[row] |= {name: values[row] for name, values in kept.items()}
    return rows
