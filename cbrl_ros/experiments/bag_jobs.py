"""Analysing bags and learning from them, with the results on disk. Each gives lines to print."""

import time
from collections.abc import Sequence
from pathlib import Path
from zlib import crc32

import numpy as np

from cbrl_ros.bags.analysis import analyse
from cbrl_ros.bags.drive import Drive, read_drive
from cbrl_ros.bags.offline_learning import learn_from, usable_steps
from cbrl_ros.bags.settings import BagChoice, Nearness, Start
from cbrl_ros.bags.steps import Steps
from cbrl_ros.control.agent import Agent
from cbrl_ros.control.controllers import is_file, make_agent
from cbrl_ros.control.esn import EsnActorCritic
from cbrl_ros.control.policy import load_policy
from cbrl_ros.control.repeating import agent_and_task
from cbrl_ros.control.settings import AgentChoice, LearnerSettings
from cbrl_ros.errors import UserError
from cbrl_ros.experiments.block import CHECKPOINT_S
from cbrl_ros.experiments.resuming import resumable_folder
from cbrl_ros.files import checksums
from cbrl_ros.plugins import plugin_checksums
from cbrl_ros.report.bag_page import MAX_BAGS, describe_bag, write_bag_results
from cbrl_ros.results import POLICY, REPORT, claim_folder, write_settings
from cbrl_ros.settings import all_values, given_values
from cbrl_ros.sim.scoring import nearness_penalty
from cbrl_ros.stopping import Stopped, on_stop
from cbrl_ros.tasks.catalogue import make_robot_task


def analyse_bags(
    bags: Sequence[str], out: Path | None, choice: BagChoice, nearness: Nearness
) -> str:
    analyses = [analyse(drive, choice.policy, nearness.near) for drive in _read(bags, choice)]
    folder = claim_folder(out, "analyze")
    write_settings(folder, choice, nearness)
    write_bag_results(folder, analyses)
    return "\n".join([*map(describe_bag, analyses), f"Report: {folder / REPORT}"])


def learn_from_bags(
    bags: Sequence[str],
    out: Path | None,
    choice: BagChoice,
    start: Start,
    learner: LearnerSettings,
    names: AgentChoice | None = None,
) -> str:
    """The report shows the drives, and what a new critic predicts in them.

    After Ctrl-C or a kill, the same call carries on.
    """
    drives, names = _read(bags, choice), names or AgentChoice()
    profile, recordings = usable_steps(drives, new=not choice.policy)
    task = make_robot_task(names.task, robot=profile)
    if task.has_goals:
        raise UserError("A bag teaches only a task without goals; use cbrl reach train.")
    agent = make_agent(choice.policy, names.agent, start.seed, **given_values(learner)).attach(task)
    inputs = [crc32(steps.ranges.tobytes()) for steps in recordings]
    inputs += checksums([choice.policy] * is_file(choice.policy))
    command = [
        agent.identity(),
        profile.model_dump(),
        inputs,
        plugin_checksums(names.agent, names.task),
    ]
    with resumable_folder(out, "learn", command) as (folder, work):
        stored = all_values(agent.settings) if agent.kind == "esn" else given_values(learner)
        write_settings(folder, choice, start, **stored, **agent_and_task(names.agent, names.task))
        _learn(agent, recordings, folder / POLICY, work)
        critic = str(folder / POLICY) if isinstance(agent, EsnActorCritic) else ""
        analyses = [analyse(drive, critic) for drive in drives]
        ranges = np.vstack([steps.ranges[steps.given["follows"] > 0] for steps in recordings])
        minutes, penalised = (
            len(ranges) * profile.period / 60,
            nearness_penalty(ranges, profile) < 0,
        )
        learning = {"minutes": minutes, "penalised_fraction": float(penalised.mean())}
        write_bag_results(folder, analyses, {"learning": learning})
    learned = f"Learned from {minutes:.1f} minutes: {folder / POLICY}"
    return "\n".join([*map(describe_bag, analyses), learned, f"Report: {folder / REPORT}"])


def _learn(agent: Agent, recordings: Sequence[Steps], policy: Path, work: Path) -> None:
    """`work` holds a copy of the policy, named for the steps that it has learned from."""
    done = max((int(path.stem) for path in work.glob("*.npz")), default=0)
    if done:
        agent = type(agent).from_policy(load_policy(work / f"{done}.npz")).attach(agent.task)
    signals: list[int] = []
    due = time.monotonic() + CHECKPOINT_S
    with on_stop(signals.append):
        for steps in learn_from(agent, recordings, done):
            if signals or time.monotonic() > due:
                agent.save(policy)
                agent.save(work / f"{steps}.npz")
                (work / f"{done}.npz").unlink(missing_ok=True)
                done, due = steps, time.monotonic() + CHECKPOINT_S
            if signals:
                raise Stopped(signals[0])
        agent.save(policy)


def _read(bags: Sequence[str], choice: BagChoice) -> list[Drive]:
    if len(bags) > MAX_BAGS:
        raise UserError(f"{len(bags)} bags are more than the limit of {MAX_BAGS}; give fewer.")
    return [read_drive(bag, choice) for bag in bags]
