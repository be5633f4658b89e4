"""The topics between the nodes, and the layout of those that carry a Float64MultiArray.

Each record opens with the stamp, in seconds, of the readings that began its control step.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from typing_extensions import Self

from cbrl_ros.arrays import Floats
from cbrl_ros.robot.guard import Executed

CRITIC_STEP = "critic/step"  # CriticStep
CRITIC_OUTPUT = "critic/outlook"  # the stamp, then CriticOutput.pack()
PLAYED_STEP = "player/step"  # CriticStep
GOAL_STATE, GOAL_ACTION = "goal_sim/state", "goal_agent/action"  # of the goal task
GOAL_VIEW = "goal_sim/view"  # MarkerArray
WANTED = "actor/wanted"  # Wanted
ACTOR_STEP = "actor/step"  # ActorStep, then the ranges
NEXT_GOAL = "scorer/goal"  # x, y and yaw by odometry; the yaw may be NaN, or left out
GOAL_POSE = "goal_pose"  # PoseStamped
GOAL_PATH = "goal_path"  # Path, from somebody else's planner
GOAL_RESULT = "goal_result"  # String: an Ending in small letters, or 'refused'
MAP = "map"  # OccupancyGrid
ROUTE, OBSTACLES = "actor/route", "actor/obstacles"  # Path, PointCloud2
NAVIGATE_TO_POSE = "navigate_to_pose"  # Nav2's action
WORLD_FRAME = "world"
EXECUTED = "guard/executed"  # GuardStep
MOTION = "guard/motion"  # Motion
SIM_STATE = "sim/state"  # SimState
WHEEL_SPEEDS = "wheel_speeds"  # left and right in rad/s, for a joint velocity controller
SIGNAL_TOPICS = {  # Float64
    name: f"critic/{name}" for name in ("value", "td_error", "penalty", "exploration")
}
GUARD_EVENTS = "guard/events"  # String
HEARTBEAT = "guard/heartbeat"  # Empty
WATCHDOG_READY = "watchdog/ready"  # Empty
DIAGNOSTICS = "diagnostics"  # DiagnosticArray
EMERGENCY_STOP = "emergency_stop"  # Bool
TELEOP = "cmd_vel_teleop"  # Twist
TELEOP_STAMPED = "cmd_vel_teleop_stamped"  # TwistStamped


class Wanted(NamedTuple):
    """Wheel speeds in m/s."""

    stamp: float
    left: float
    right: float


class Mode(IntEnum):
    HELD = 0
    LEARNER = 1
    TELEOP = 2


class GuardStep(NamedTuple):
    """What went to the wheels. A second record for a stamp means that its step was cut short."""

    stamp: float
    mode: float  # a Mode
    left: float = 0.0
    right: float = 0.0
    stopped: float = 0.0
    overridden: float = 0.0
    expected_left: float = 0.0  # the speeds that the motion model expects of these commands
    expected_right: float = 0.0
    delay: float = 0.0  # from the ranges to the wheels, beyond the control period


class SimState(NamedTuple):
    """The true pose, and whether the move that led to it touched an obstacle."""

    stamp: float
    x: float
    y: float
    yaw: float
    touching: float


class ActorStep(NamedTuple):
    """How the step that ends at `stamp` went. Places are by odometry."""

    stamp: float
    elapsed: float  # steps in which the guard has let the actor drive
    learning: float
    driving: float  # whether this was one
    x: float
    y: float
    yaw: float
    goal_x: float  # NaN if there was no goal
    goal_y: float
    reward: float
    ending: float  # an Ending; a guard stop or an odometry jump is told even if it ends nothing
    idle: float  # whether there is no goal now


class Given(NamedTuple):
    """What the critic was given in a step, besides the ranges."""

    stamp: float
    elapsed: float  # control periods that the learner has driven before this step
    learning: float
    follows: float  # 0 after a break, when what was executed since the last step is unknown
    left: float
    right: float
    stopped: float
    overridden: float
    x: float
    y: float
    yaw: float
    delay: float = 0.0

    @property
    def pose(self) -> Floats:
        return np.array([[self.x, self.y, self.yaw]])

    @property
    def executed(self) -> Executed | None:
        if not self.follows:
            return None
        wheels = np.array([[self.left, self.right]])
        flags = np.array([[self.stopped], [self.overridden]]) > 0
        return Executed(wheels, flags[0], flags[1], self.delay)


class Signals(NamedTuple):
    """What the critic made of it, as in `CriticOutput`."""

    value: float
    td_error: float
    penalty: float
    reward: float
    exploration: float
    faulty: float


@dataclass(frozen=True)
class CriticStep:
    """All that is needed to repeat a step: `observe(ranges[None], given.pose, given.executed)`."""

    given: Given
    signals: Signals
    ranges: Floats

    def pack(self) -> list[float]:
        return [*self.given, *self.signals, *self.ranges.tolist()]

    @classmethod
    def unpack(cls, data: Sequence[float]) -> Self:
        middle = len(Given._fields)
        end = middle + len(Signals._fields)
        return cls(Given(*data[:middle]), Signals(*data[middle:end]), np.array(data[end:], float))
