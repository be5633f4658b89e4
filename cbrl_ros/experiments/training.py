"""Many seeds in the built-in simulator, spread over the cores, with their results on disk."""

import multiprocessing
import os
import signal
from collections.abc import Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor, wait
from ctypes import c_bool, c_int64
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from cbrl_ros.control.critic import seeds_in_cache
from cbrl_ros.control.policy import Policy
from cbrl_ros.control.repeating import robot_and_policy
from cbrl_ros.control.schedule import Schedule
from cbrl_ros.control.settings import LearnerSettings
from cbrl_ros.errors import UserError
from cbrl_ros.experiments.driving import Fleet
from cbrl_ros.experiments.workers import block_count, local_cores
from cbrl_ros.progress import progress_bar
from cbrl_ros.report.run_page import write_run_results
from cbrl_ros.results import POLICY, claim_folder, write_settings
from cbrl_ros.robot.guard import GuardSettings
from cbrl_ros.robot.profile import Profile
from cbrl_ros.seeds import checked_seeds
from cbrl_ros.sim.faults import Faults, FaultySimulator
from cbrl_ros.sim.scoring import Trace
from cbrl_ros.worlds.world import World

MAX_STEPS = 100_000_000


@dataclass(frozen=True)
class Job:
    world: World
    profile: Profile
    schedule: Schedule = field(default_factory=Schedule)
    learner: LearnerSettings = field(default_factory=LearnerSettings)
    guard: GuardSettings = field(default_factory=GuardSettings)
    faults: Faults = field(default_factory=Faults)
    policy: str = ""  # a file, 'braitenberg' or 'untrained'

    @property
    def learning_steps(self) -> int:
        return self.profile.steps_in(self.schedule.learn_minutes)

    @property
    def steps(self) -> int:
        return self.learning_steps + self.profile.steps_in(self.schedule.drive_minutes)

    def fleet(self, seeds: Sequence[int]) -> Fleet:
        simulator = FaultySimulator(self.world, self.profile, seeds, self.faults)
        return Fleet(simulator, seeds, self.learner, self.guard, self.policy)


def train(job: Job, seeds: Iterable[int], out: str | Path | None = None) -> dict[str, Any]:
    """Runs the job for each seed, writes a result folder, and gives its summary.

    After Ctrl-C, what was learned so far is kept, and the summary says `interrupted`.
    """
    seeds = checked_seeds(seeds)
    if job.steps * len(seeds) > MAX_STEPS:
        raise UserError(
            f"That is {job.steps * len(seeds):,} control steps, and the limit is {MAX_STEPS:,}; "
            "give fewer seeds or minutes."
        )
    # This refuses a world or a policy that does not suit the robot, before a folder is made.
    learner = job.fleet(seeds[:1]).critic.settings
    folder = claim_folder(out, "train" if job.learning_steps else "evaluate")
    files = robot_and_policy(folder, job.profile, job.policy)
    write_settings(folder, job.schedule, learner, job.guard, job.faults, **files)
    traces = simulate(job, seeds, folder if job.learning_steps else None)
    facts: dict[str, Any] = {"sim": "builtin", "policy": job.policy or "new", "folder": str(folder)}
    if job.world.unused:
        facts["left_out_of_world"] = list(job.world.unused)
    if min(map(len, traces.values())) < job.steps or len(traces) < len(seeds):
        facts["interrupted"] = True
    return write_run_results(
        folder, job.world, job.profile, traces, job.learning_steps, learner.discount, facts
    )


def simulate(job: Job, seeds: Sequence[int], policy_folder: Path | None = None) -> dict[int, Trace]:
    """Each seed's trace, which is the same whichever seeds run beside it."""
    workers = min(local_cores(), len(seeds))
    count = block_count(len(seeds), seeds_in_cache(job.learner), workers)
    blocks = [block.tolist() for block in np.array_split(np.array(seeds), count)]
    # Forked workers start at once, and a user's script needs no __main__ guard.
    context = multiprocessing.get_context("fork")
    done, stopping = context.Value(c_int64), context.Value(c_bool)
    with ProcessPoolExecutor(workers, context, _start_worker, (done, stopping)) as pool:
        futures = [pool.submit(_run_block, job, b, seeds, policy_folder) for b in blocks]
        try:
            with progress_bar("Driving", job.steps * len(seeds)) as advance:
                shown = 0
                while wait(futures, timeout=0.2).not_done:
                    steps = done.value
                    advance(steps - shown)
                    shown = steps
        except KeyboardInterrupt:
            stopping.value = True
            futures[1:] = [future for future in futures[1:] if not future.cancel()]
        return {seed: trace for future in futures for seed, trace in future.result().items()}


_shared: dict[str, Any] = {}


def _start_worker(done: Any, stopping: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threadpool_limits(1)
    _shared.update(done=done, stopping=stopping, parent=os.getppid())


def _report(steps: int) -> bool:
    if os.getppid() != _shared["parent"]:
        os._exit(1)
    with _shared["done"].get_lock():
        _shared["done"].value += steps
    return not _shared["stopping"].value


def _run_block(
    job: Job, block: list[int], seeds: Sequence[int], policy_folder: Path | None
) -> dict[int, Trace]:
    fleet = job.fleet(block)
    traces = fleet.run(job.steps, job.learning_steps, _report)
    if policy_folder:
        for index, seed in enumerate(block):
            _save(fleet.critic.policy(index), seed, seeds, policy_folder)
    return dict(zip(block, traces, strict=True))


def _save(policy: Policy, seed: int, seeds: Sequence[int], folder: Path) -> None:
    if seed == seeds[0]:
        policy.save(folder / POLICY)
    if len(seeds) > 1:
        policy.save(folder / f"policy_{seed}.npz")
