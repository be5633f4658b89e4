"""A control step as the scorer and the view need it, whichever node began it."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.control import topics
from cbrl_ros.control.topics import ActorStep, CriticStep, Signals
from cbrl_ros.robot.profile import Profile
from cbrl_ros.sim.scoring import nearness_penalty
from cbrl_ros.tasks.episodes import Ending

if TYPE_CHECKING:
    from cbrl_ros.nodes.base import BaseNode


class Step(NamedTuple):
    """A critic's `learning` and `signals` are of the step that begins at `stamp`. Those of a
    pilot, which also gives its own record as `pilot`, are of the one that ends there.
    """

    stamp: float
    elapsed: float
    learning: bool
    stopped: bool
    pose: Floats  # by odometry
    ranges: Floats
    signals: Signals
    pilot: ActorStep | None = None


def on_steps(
    node: "BaseNode", profile: Profile, callback: Callable[[Step], None], qos: Any
) -> None:
    def from_critic(data: Any) -> None:
        step = CriticStep.unpack(data)
        given = step.given
        flags = bool(given.learning), bool(given.stopped)
        callback(Step(given.stamp, given.elapsed, *flags, given.pose[0], step.ranges, step.signals))

    def from_pilot(data: Any) -> None:
        step, ranges = (
            ActorStep(*data[: -profile.sensor_count]),
            np.array(data[-profile.sensor_count :]),
        )
        signals = Signals(0, 0, float(nearness_penalty(ranges, profile)), step.reward, 0, 0)
        flags = bool(step.learning), step.ending == Ending.GUARD_STOP
        pose = np.array([step.x, step.y, step.yaw])
        callback(Step(step.stamp, step.elapsed, *flags, pose, ranges, signals, step))

    node.on_record(topics.CRITIC_STEP, from_critic, qos)
    node.on_record(topics.ACTOR_STEP, from_pilot, qos)
