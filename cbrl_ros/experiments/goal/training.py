"""Training one block of agents on the goal task, with its tests."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.experiments.goal.exponents import closed_loop_exponent, reservoir_exponent
from cbrl_ros.experiments.goal.runs import Job, Run
from cbrl_ros.experiments.goal.testing import Episodes, run_test
from cbrl_ros.learning.td3.draws import Draws, Purpose
from cbrl_ros.learning.td3.kernels import one_core
from cbrl_ros.learning.td3.learner import Learner
from cbrl_ros.progress import Advance
from cbrl_ros.sim.goal_task import ACTION_SIZE, OBSERVATION_SIZE, TEST_STARTS, GoalTask

STEPS_PER_REPORT = 250


def train_block(job: Job, advance: Advance) -> list[Run]:
    """`advance` is told of the agent steps that have been done."""
    with one_core():
        learner = make_learner(job)
        record, task = Record(job, learner), GoalTask(learner.seeds, job.task.goal_at(0))
        learner.start(task.observe())
        for test in job.tests:
            task.goal[:] = job.task.goal_at(learner.steps + 1)
            while stretch := min(STEPS_PER_REPORT, test - learner.steps):
                for _ in range(stretch):
                    action = learner.act()
                    learner.learn(action, *task.step(action))
                advance(stretch * len(job.agents))
            record.test(np.array(job.task.goal_at(test)), with_paths=test in job.paths_at)
        return record.runs()


def make_learner(job: Job) -> Learner:
    seeds, g = zip(*job.agents, strict=True)
    layer = job.layer(job.learner, seeds, OBSERVATION_SIZE, g)
    return Learner(
        job.learner, seeds, OBSERVATION_SIZE, ACTION_SIZE, layer=layer, actor=job.network
    )


class Record:
    """The tests of a learner's agents. They run on copies, so training goes on undisturbed."""

    def __init__(self, job: Job, learner: Learner) -> None:
        self._job, self._learner = job, learner
        self._has_readout = job.learner.has_readout and job.network is None
        self._shown = [row for row, seed in enumerate(learner.seeds) if seed == job.shown]
        self.tests: list[int] = []
        self._measures: dict[str, list[Any]] = defaultdict(list)
        self._paths: dict[str, list[Floats]] = defaultdict(list)
        if job.task.lyapunov:
            self._reservoir_exponent = reservoir_exponent(learner.layer, len(job.agents))

    def test(self, goal: Floats, with_paths: bool) -> None:
        learner, agents = self._learner, len(self._job.agents)
        episodes = run_test(learner.policy(len(TEST_STARTS)), agents, goal)
        paths = {"paths": episodes.paths}
        measures = {
            "reached": episodes.reached.sum(axis=1),
            "steps": episodes.steps.mean(axis=1),
            "separation": episodes.separation,
            "cells": episodes.cells,
        }
        if self._has_readout:
            measures["bypass"] = learner.readout()[..., learner.layer.size :].copy()
        if self._job.task.lyapunov:
            measures["reservoir_exponent"] = self._reservoir_exponent
            measures["loop_exponent"] = closed_loop_exponent(learner, goal)
        if learner.settings.actor == "mlp-noise":
            noisy = self._test_with_noise(goal)
            measures["noisy_steps"], paths["noisy_paths"] = noisy.steps.mean(axis=1), noisy.paths
        self.tests.append(learner.steps)
        for name, values in measures.items():
            self._measures[name].append(values)
        for name in paths if with_paths else ():
            self._paths[name].append(paths[name][self._shown])

    def runs(self) -> list[Run]:
        arrays = {name: np.stack(values, axis=1) for name, values in self._measures.items()}
        if self._has_readout:
            arrays["readout"] = self._learner.readout()[..., : self._learner.layer.size]
        runs = [
            Run(seed, g, np.array(self.tests), **{k: v[row] for k, v in arrays.items()})
            for row, (seed, g) in enumerate(self._job.agents)
        ]
        for place, row in enumerate(self._shown):
            paths: dict[str, Any] = {k: np.stack(v)[:, place] for k, v in self._paths.items()}
            runs[row] = replace(runs[row], **paths)
        return runs

    def _test_with_noise(self, goal: Floats) -> Episodes:
        learner, shape = self._learner, (len(TEST_STARTS), ACTION_SIZE)
        policy = learner.policy(len(TEST_STARTS))
        noise = Draws(learner.seeds, Purpose.TEST_NOISE, shape, normal=True)
        return run_test(
            lambda seen: policy(seen) + learner.settings.action_noise * noise.at(policy.tick),
            len(learner.seeds),
            goal,
        )
