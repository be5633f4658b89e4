"""The record of one seed's experiment, and the host that makes many of them without ROS."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from cbrl_ros.arrays import Flags, Floats, wrapped
from cbrl_ros.control.anticipation.episodes import AlleyEpisodes, Moment
from cbrl_ros.control.anticipation.experiments import make_experiment
from cbrl_ros.control.anticipation.settings import AnticipationSettings
from cbrl_ros.robot.profile import Profile
from cbrl_ros.sim.drive import DriveSimulator
from cbrl_ros.tasks.avoid import Avoid
from cbrl_ros.worlds.world import World


@dataclass(frozen=True)
class Truth:
    """What only a simulator knows, for each step and seed."""

    world: World
    pose: Floats
    touching: Flags


@dataclass(frozen=True)
class AlleyRecord:
    """`steps` has a row for each step. In a simulator its pose is the true one."""

    experiment: AlleyEpisodes
    seed: int
    ended: int  # episodes
    steps: Moment
    touching: Flags | None

    @cached_property
    def episodes(self) -> list[slice]:
        """The rows of each episode that came to its end; of several tries, the last."""
        episode = self.steps.episode
        edges = np.flatnonzero(np.diff(episode, prepend=-1))
        tries = {episode[a]: slice(a, b) for a, b in pairwise(edges)}
        return [rows for number, rows in sorted(tries.items()) if 0 <= number < self.ended]

    @property
    def frozen(self) -> list[slice]:
        """The episodes after learning, or none if the run did not get through them all."""
        complete = self.ended == self.experiment.total
        return self.episodes[self.experiment.settings.episodes :] if complete else []


def split_records(
    experiment: AlleyEpisodes, seeds: Sequence[int], moments: Sequence[Moment], truth: Truth | None
) -> list[AlleyRecord]:
    together = Moment(*map(np.stack, zip(*moments, strict=True)))
    result = []
    for index, seed in enumerate(seeds):
        steps, touching = Moment._make(field[:, index] for field in together), None
        if truth:
            pose = _in_alley(truth.pose[:, index], truth.world, experiment.profile.radius)
            steps, touching = steps._replace(pose=pose), truth.touching[:, index]
        result.append(
            AlleyRecord(experiment, seed, int(experiment.episode[index]), steps, touching)
        )
    return result


def drive(experiment: AlleyEpisodes, simulator: DriveSimulator) -> Iterator[Moment]:
    """The node does in each control step what this does. It yields before the robot moves."""
    robots = Avoid(robot=simulator.profile).begin((), simulator)
    stopped = robots.state.stopped
    while not experiment.finished:
        moment = experiment.step(robots.state.ranges, robots.state.pose, stopped)
        yield moment
        robots.drive(moment.wheels)
        assert robots.executed
        stopped = robots.executed.stopped


def simulate(
    world: World,
    profile: Profile,
    settings: AnticipationSettings,
    seeds: Sequence[int],
    advance: Callable[[float], None] = lambda _seeds: None,
) -> list[AlleyRecord]:
    """All seeds at once, in the built-in simulator. `advance` hears of progress, in seeds."""
    experiment = make_experiment(profile, settings, seeds)
    simulator = DriveSimulator(world, profile, seeds)
    moments, poses, touching = [], [], []
    for moment in drive(experiment, simulator):
        moments.append(moment)
        poses.append(simulator.pose)
        touching.append(simulator.touching)
        advance(experiment.transition.last.sum() / experiment.total)
    return split_records(
        experiment, seeds, moments, Truth(world, np.stack(poses), np.stack(touching))
    )


def _in_alley(pose: Floats, world: World, radius: float) -> Floats:
    """A simulated robot begins in the middle, facing the end wall."""
    start = pose[0]
    to_wall = world.cast(start[None, :2], start[None, 2:])[0, 0]
    point = (pose[:, :2] - start[:2]) @ [1, 1j] * np.exp(-1j * start[2])
    x = point.real - (to_wall - radius if np.isfinite(to_wall) else 0)
    return np.stack([x, point.imag, wrapped(pose[:, 2] - start[2])], axis=1)
