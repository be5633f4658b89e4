"""What the numbers in each Float64MultiArray between the nodes are, and which arrays are valid."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from cbrl_ros.control import topics
from cbrl_ros.control.critic_output import GAINS, SIGNALS
from cbrl_ros.control.topics import ActorStep, Given, GuardStep, Signals, SimState, Wanted
from cbrl_ros.robot.motion_model import Motion

RANGES = "each range"


@dataclass(frozen=True)
class Layout:
    names: Sequence[str]
    rest: str = ""  # what any further numbers are
    may_be_nan: Sequence[str] = ()
    last_is_optional: bool = False

    @property
    def label(self) -> str:
        """For the message's `layout`, where `ros2 topic echo` shows it."""
        return ", ".join([*self.names, *[f"then {self.rest}"] * bool(self.rest)])

    def fits(self, data: Sequence[float], sensors: int) -> bool:
        further = len(data) - len(self.names)
        if self.rest in ("", RANGES):
            counted = -self.last_is_optional <= further - sensors * bool(self.rest) <= 0
        else:
            counted = further > 1 and further % 4 == 1
        named = zip(self.names, data, strict=False)
        return counted and all(math.isfinite(v) or name in self.may_be_nan for name, v in named)


_STEP = Layout((*Given._fields, *Signals._fields), RANGES, ("x", "y", "yaw", *Signals._fields))
LAYOUTS = {
    topics.CRITIC_STEP: _STEP,
    topics.PLAYED_STEP: _STEP,
    topics.CRITIC_OUTPUT: Layout(
        ("stamp", *SIGNALS, *GAINS), "each neuron's input, action weights and readout", SIGNALS
    ),
    # The guard answers speeds that are no numbers with a stop.
    topics.WANTED: Layout(
        (*Wanted._fields, "unused"), "", (*Wanted._fields[1:], "unused"), last_is_optional=True
    ),
    topics.MOTION: Layout(Motion._fields),
    topics.EXECUTED: Layout(GuardStep._fields),
    topics.SIM_STATE: Layout(SimState._fields),
    topics.ACTOR_STEP: Layout(ActorStep._fields, RANGES, ("x", "y", "yaw", "goal_x", "goal_y")),
    topics.NEXT_GOAL: Layout(("x", "y", "yaw"), may_be_nan=("yaw",), last_is_optional=True),
    topics.GOAL_ACTION: Layout(("run", "step", "x", "y")),
    topics.GOAL_STATE: Layout(
        (
            *("run", "step", "goal_x", "goal_y", "action_x", "action_y", "reward"),
            *(f"observation_{index}" for index in range(5)),
            *("terminated", "truncated"),
            *(f"final_observation_{index}" for index in range(5)),
        )
    ),
}
