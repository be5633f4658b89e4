"""An agent learns from recorded drives, whoever drove."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.bags.drive import Drive, critic_steps
from cbrl_ros.bags.steps import Steps
from cbrl_ros.bags.usability import missing_experience, range_faults
from cbrl_ros.control.agent import Agent
from cbrl_ros.control.esn import EsnActorCritic
from cbrl_ros.control.pilot import NO_GOAL, Pilot
from cbrl_ros.control.topics import Given
from cbrl_ros.errors import UserError
from cbrl_ros.progress import progress_bar
from cbrl_ros.robot.profile import Profile
from cbrl_ros.tasks.episodes import RobotState

STRETCH = 200  # steps


def usable_steps(drives: Sequence[Drive], new: bool) -> tuple[Profile, tuple[Steps, ...]]:
    """Refuses drives that cannot teach; a `new` agent asks more of them."""
    profiles, recordings = zip(*map(critic_steps, drives), strict=True)
    profile = profiles[0]
    for drive, other in zip(drives, profiles, strict=True):
        if other != profile:
            raise UserError(
                f"{drives[0].path} and {drive.path} are from different robots: learn from one "
                "robot's bags, or give --robot."
            )
    recordings = tuple(recording.without_standstill() for recording in recordings)
    _refuse_unusable(drives, recordings, profile, new)
    return profile, recordings


def learn_from(agent: Agent, recordings: Sequence[Steps], done: int = 0) -> Iterator[int]:
    """Skips the first `done` steps. Yields how many are done, after each stretch."""
    agent.prepare_to_learn_online()
    agent.set_up()
    total, first = sum(map(len, recordings)), 0
    with agent.computing(), progress_bar("Learning", total - done) as advance:
        for steps in recordings:
            show = _to_critic(agent) if isinstance(agent, EsnActorCritic) else _to_pilot(agent)
            for start in range(max(done - first, 0), len(steps), STRETCH):
                agent.schedule(first + start, total)
                for step in (stretch := range(start, min(start + STRETCH, len(steps)))):
                    show(*steps[step])
                advance(len(stretch))
                yield first + stretch.stop
            first += len(steps)


def _refuse_unusable(
    drives: Sequence[Drive], recordings: Sequence[Steps], profile: Profile, new: bool
) -> None:
    ranges, wheels = [], []
    for drive, steps in zip(drives, recordings, strict=True):
        used = steps.given["follows"] > 0
        ranges.append(steps.ranges[used])
        wheels.append(np.column_stack([steps.given["left"], steps.given["right"]])[used])
        faults = range_faults(ranges[-1], profile) if used.any() else iter(())
        if fault := drive.profile_fault or next(faults, ""):
            raise UserError(f"{drive.path}: {fault}")
    if not sum(map(len, ranges)):
        raise UserError("The robot never moved, so there is nothing to learn: record a drive.")
    if new and (
        lack := next(missing_experience(np.vstack(ranges), np.vstack(wheels), profile), "")
    ):
        raise UserError(lack)


def _to_critic(agent: EsnActorCritic) -> Callable[[Given, Floats], object]:
    agent.critic.interrupt()
    return lambda given, ranges: agent.critic.observe(ranges[None], given.pose, given.executed)


def _to_pilot(agent: Agent) -> Callable[[Given, Floats], object]:
    """The agent acts as ever, but learns from the action that was recorded."""
    pilot = Pilot(agent)

    def show(given: Given, ranges: Floats) -> None:
        wheels = np.array([[given.left, given.right]])
        stopped, overridden = np.array([[given.stopped], [given.overridden]]) > 0
        now = RobotState(ranges[None], given.pose, wheels, stopped, overridden, NO_GOAL[None])
        action = agent.task.action_of(wheels).clip(-1, 1)
        pilot.close_step(now, learn=bool(given.follows), action=action)
        pilot.wheels(now, learning=True)

    return show
