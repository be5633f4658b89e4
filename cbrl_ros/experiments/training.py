"""Many seeds in the built-in simulator, spread over the cores, with their results on disk."""

import multiprocessing
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from cbrl_ros.control.controllers import BRAITENBERG, make_critic
from cbrl_ros.control.policy import Policy
from cbrl_ros.control.schedule import Schedule
from cbrl_ros.control.settings import LearnerSettings
from cbrl_ros.errors import UserError
from cbrl_ros.experiments.driving import Fleet
from cbrl_ros.progress import progress_bar
from cbrl_ros.report.run_page import write_run_results
from cbrl_ros.results import POLICY, claim_folder, write_settings
from cbrl_ros.robot.guard import GuardSettings
from cbrl_ros.robot.profile import Profile
from cbrl_ros.sim.drive import DriveSimulator
from cbrl_ros.sim.scoring import Trace
from cbrl_ros.sim.world import World


@dataclass(frozen=True)
class Job:
    world: World
    profile: Profile
    schedule: Schedule = field(default_factory=Schedule)
    learner: LearnerSettings = field(default_factory=LearnerSettings)
    guard: GuardSettings = field(default_factory=GuardSettings)
    policy: str = ""


def train(job: Job, seeds: Sequence[int], folder: Path) -> dict[str, Any]:
    profile = job.profile
    fleet = Fleet(
        DriveSimulator(job.world, profile, seeds), seeds, job.learner, job.guard, job.policy
    )
    learning = profile.steps_in(job.schedule.learn_minutes)
    traces = fleet.run(learning + profile.steps_in(job.schedule.drive_minutes), learning)
    write_settings(folder, job.schedule, job.learner, job.guard)
    if learning:
        fleet.critic.policy().save(folder / POLICY)
    return write_run_results(
        folder,
        job.world,
        profile,
        dict(zip(seeds, traces, strict=True)),
        learning,
        job.learner.discount,
        {},
    )
