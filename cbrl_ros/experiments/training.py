"""`cbrl train` and `cbrl evaluate`: a robot learns and then drives, with many seeds at once."""

import signal
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from cbrl_ros.control.agent import Rollout
from cbrl_ros.control.controllers import is_file, make_agent
from cbrl_ros.control.repeating import agent_and_task, robot_and_policy
from cbrl_ros.control.schedule import Schedule
from cbrl_ros.control.settings import LearnerSettings
from cbrl_ros.errors import UserError
from cbrl_ros.experiments.block import Run
from cbrl_ros.experiments.resuming import resumable_folder
from cbrl_ros.experiments.running import Result, StoppedEarly, execute
from cbrl_ros.files import checksums
from cbrl_ros.plugins import plugin_checksums
from cbrl_ros.report.run_page import write_run_results
from cbrl_ros.results import write_settings
from cbrl_ros.robot.guard import Guard, GuardSettings
from cbrl_ros.robot.motion_model import Motion
from cbrl_ros.robot.profile import Profile
from cbrl_ros.seeds import checked_seeds
from cbrl_ros.settings import given_values
from cbrl_ros.sim.faults import Faults
from cbrl_ros.sim.scoring import Trace
from cbrl_ros.tasks.catalogue import make_robot_task
from cbrl_ros.worlds.settings import WorldSettings
from cbrl_ros.worlds.world import World

MAX_STEPS = 100_000_000


class Interrupted(KeyboardInterrupt):
    pass


@dataclass(frozen=True)
class Job:
    world: World | str
    profile: Profile
    schedule: Schedule = field(default_factory=Schedule)
    learner: LearnerSettings = field(default_factory=LearnerSettings)
    guard: GuardSettings = field(default_factory=GuardSettings)
    faults: Faults = field(default_factory=Faults)
    policy: str = ""  # a file, 'braitenberg' or 'untrained'
    agent: str = ""
    task: str = "avoid"
    world_settings: WorldSettings = field(default_factory=WorldSettings)

    def run(self, seeds: Iterable[int]) -> Run:
        settings = given_values(self.guard, self.faults, self.world_settings)
        task = make_robot_task(self.task, world=self.world, robot=self.profile, **settings)
        if task.has_goals:
            raise UserError("For goals, use cbrl reach train and cbrl reach evaluate.")
        agent = make_agent(self.policy, self.agent, **given_values(self.learner)).attach(task)
        learning = self.profile.steps_in(self.schedule.learn_minutes)
        steps = learning + self.profile.steps_in(self.schedule.drive_minutes)
        return Run(
            agent.for_seeds(checked_seeds(seeds)), steps, learning, (), keeps_policies=learning > 0
        )

    def fleet(self, seeds: Sequence[int]) -> "DrivingRollout":
        """The seeds in this process, to be looked into and changed between steps."""
        agent = self.run(seeds).agent
        return DrivingRollout(agent, agent.task.begin(agent.seeds))


class DrivingRollout(Rollout):
    @property
    def critic(self) -> Any:
        return self.agent.critic  # type: ignore[attr-defined]

    def run(self, steps: int, learning_steps: int) -> list[Trace]:
        """Goes on for `steps`, learning in the first `learning_steps`. Gives each seed's trace."""
        rows = len(self.agent.seeds)
        self.step, self.history = 0, self.agent.task.history(self.environment, rows, steps)
        super().run(steps, learning_steps)
        return [self.history.trace[:, row] for row in range(rows)]


def train(
    job: Job,
    seeds: Iterable[int],
    out: str | Path | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> dict[str, Any]:
    """Runs the job for each seed, writes a result folder, and gives its summary.

    After Ctrl-C, what was learned so far is kept, and the summary says `interrupted`. After that
    or a kill, the same call carries on.
    """
    if not isinstance(job, Job):
        raise UserError(f"train takes a Job first, not {job!r:.60}.")
    names = {"agent": job.agent, "task": job.task}
    run = job.run(seeds)
    inputs = checksums([job.policy] * is_file(job.policy)) + plugin_checksums(*names.values())
    return drive(run, out, workers, scheduler, job.policy, names, inputs)


def drive(
    run: Run,
    out: str | Path | None,
    workers: int | None,
    scheduler: str | None,
    policy: str = "",
    names: dict[str, str] | None = None,
    inputs: object = None,
) -> dict[str, Any]:
    """The same for any run of a robot. `inputs` is whatever else decides its results."""
    agent, task = run.agent, run.agent.task
    if (steps := run.steps * len(agent.seeds)) > MAX_STEPS:
        raise UserError(
            f"That is {steps:,} control steps, and the limit is {MAX_STEPS:,}; "
            "give fewer seeds or minutes."
        )
    task.check()
    stop, name = None, "train" if run.learning_steps else "evaluate"
    with (
        suppress(Interrupted),
        resumable_folder(out, name, [run.identity(), inputs]) as (folder, work),
    ):
        minutes = [
            n / task.profile.control_rate / 60 for n in (run.learning_steps, run.driving_steps)
        ]
        schedule = Schedule(learn_minutes=minutes[0], drive_minutes=minutes[1])
        groups = (schedule, task.guard, task.faults, task.world_settings)
        learner = [agent.settings] * isinstance(agent.settings, LearnerSettings)
        more = robot_and_policy(folder, task.profile, policy) | agent_and_task(**names or {})
        write_settings(folder, *groups, *learner, **more)
        facts: dict[str, Any] = {"sim": "builtin", "policy": policy or "new", "folder": str(folder)}
        try:
            [results] = execute([run], work, workers, scheduler)
        except StoppedEarly as error:
            stop, [results], facts["interrupted"] = error, error.results, True
            if not results:
                raise
        facts["top_speed_mps"] = Guard(task.profile, task.guard).top_speed
        facts |= {"notices": agent.notices()} if agent.notices() else {}
        facts |= {"left_out_of_world": list(task.world.unused)} if task.world.unused else {}
        facts["motion"] = [Motion(*r.history["motion"].tolist())._asdict() for r in results]
        scored = (_traces(results), run.learning_steps, getattr(agent.settings, "discount", 0))
        summary = write_run_results(folder, task.world, task.profile, *scored, facts)
        if stop:
            # Either keeps the checkpoints, but only Ctrl-C lets the caller go on.
            raise Interrupted if stop.number == signal.SIGINT else stop
    return summary


def simulate(job: Job, seeds: Iterable[int]) -> dict[int, Trace]:
    """Each seed's trace, which is the same whichever seeds run beside it."""
    return _traces(execute([job.run(seeds)])[0])


def _traces(results: Iterable[Result]) -> dict[int, Trace]:
    names = [field.name for field in fields(Trace)]
    return {result.seed: Trace(*(result.history[name] for name in names)) for result in results}
