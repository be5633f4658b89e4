"""The settings of the nodes and of the systems made of them. Nothing here needs rclpy."""

import math
import re
from contextlib import suppress
from typing import Literal

from pydantic import model_validator
from typing_extensions import Self

from cbrl_ros.control.schedule import MAX_MINUTES, Schedule
from cbrl_ros.control.settings import AgentChoice, LearnerSettings
from cbrl_ros.experiments.goal.settings import GoalSettings
from cbrl_ros.learning.td3.settings import Td3Settings
from cbrl_ros.robot.guard import GuardSettings
from cbrl_ros.seeds import seed_setting
from cbrl_ros.settings import Settings, inherited, setting
from cbrl_ros.tasks.routes import SimulatedRoute
from cbrl_ros.worlds.settings import WorldSettings

SPARE_PERIODS = 1.2
RATE_TO_WATCH = 100.0


class RobotChoice(Settings):
    robot: str = setting("khepera", "A shipped robot, or a profile file.")
    seed: int = seed_setting("Seed of the reservoir, the chaos and the simulator.")
    policy: str = setting(
        "",
        "A policy file, 'braitenberg' or 'untrained' to start from. It then only drives, unless "
        "a learning time is given.",
    )


class Wiring(Settings):
    """What a system tells its nodes, so that they work together."""

    lockstep: bool = setting(
        False,
        "The simulator waits for each command, so nothing times out. Never for a physical robot.",
    )
    world: str = setting(
        "", "The simulated world: a shipped name, an SDF file, a map, or generated."
    )
    simulator: str = setting("", "The simulator's name, for the results.")
    out: str = setting("", "Folder for the results; by default a new one under results/.")
    wait_for: str = setting(
        "", "Nodes, with commas between, that must be ready before the robot moves."
    )
    has_critic: bool = setting(True, "Whether a critic node begins each step, and not the actor.")
    steps_topic: str = setting(
        "", "If set, the critic repeats the recorded steps on this topic, and reads no sensors."
    )

    @property
    def awaited(self) -> set[str]:
        return set(filter(None, self.wait_for.split(",")))


class RealTime(Settings):
    real_time_factor: float = setting(
        0.0,
        "Robot seconds for each real second, at most; 0 is as fast as possible, or 1 with RViz.",
        low=0,
        high=1000,
    )


class Saving(Settings):
    save_interval: float = setting(
        30.0, "Real time between saves of the policy while learning.", unit="s", low=0.1, high=86400
    )


class Safety(Settings):
    arm: bool = setting(False, "Start armed. Otherwise the robot stands until guard/arm is called.")
    timeout: float = setting(
        0.23,
        "Silence of a sensor or the actor that stops the robot on a good link; at least 1.2 of its "
        "periods. The jitter and the losses that the guard measures make it longer.",
        unit="s",
        low=0.02,
        high=10,
    )
    max_delay: float = setting(
        0.8,
        "A reading that is older than this on arrival is stale, and stops the robot. Below it, the "
        "guard measures the delay and allows for it.",
        unit="s",
        low=0.01,
        high=10,
    )
    max_outage: float = setting(
        3.0,
        "A robot that any fault has held for longer than this must be armed again.",
        unit="s",
        low=0.1,
        high=3600,
    )
    needs_odometry: bool = setting(True, "Whether a fault of the odometry stops the robot too.")
    disarm_on_clock_jump: bool = setting(
        True, "Whether the robot must be armed again after the clock jumps, as in a reset."
    )
    teleop_priority: float = setting(
        2.0,
        "How long after a teleoperation command the learner stays shut out, even if guard/arm "
        "hands the robot back.",
        unit="s",
        low=0.5,
        high=3600,
    )

    def timeout_for(self, period: float) -> float:
        """For messages that come once a `period`, which may be longer than the timeout."""
        return max(self.timeout, SPARE_PERIODS * period)


class Hosting(Settings):
    namespace: str = setting(
        "", "Namespace of all nodes and topics. A simulated run takes a new one by default."
    )
    rviz: bool = setting(False, "Show the run in RViz.")


class Isolation(Settings):
    localhost_only: bool = setting(True, "Keep the run's topics off the network.")
    separate_processes: bool = setting(
        False, "Give each node a process of its own, as on a robot, for twice the CPU."
    )


class Simulation(Isolation):
    sim: Literal["auto", "builtin", "gazebo"] = setting(
        "builtin", "The simulator; auto is Gazebo where that is installed."
    )


class GazeboSettings(Settings):
    headless: bool = setting(False, "Open no Gazebo window, even where there is a display.")
    gazebo_waits: bool = setting(
        True,
        "Gazebo waits for each command, so a busy computer changes no result. With "
        "ros_gz_bridge it never does.",
    )


class Deployment(Settings):
    use_sim_time: bool = setting(False, "Take the time from /clock, as for a simulated robot.")


class OpenSchedule(Schedule):
    """On a robot, learning goes on until somebody ends it."""

    learn_minutes: float = setting(
        float(MAX_MINUTES),
        "Robot time spent learning, unless the run is stopped sooner.",
        unit="min",
        low=0,
        high=MAX_MINUTES,
    )
    drive_minutes: float = setting(
        float(MAX_MINUTES),
        "Robot time then spent driving, frozen, unless the run is stopped sooner.",
        unit="min",
        low=0,
        high=MAX_MINUTES,
    )


class Goals(Settings):
    goals: str = setting(
        "goal_pose",
        "Goals besides those on goal_pose: 'random', in a simulator, or a route to repeat, such "
        "as '0.5,0 0,0.5' in metres.",
    )

    @property
    def route(self) -> list[tuple[float, float]]:
        if self.goals in ("goal_pose", "random"):
            return []
        places = [place.partition(",") for place in re.sub(r"\s*,\s*", ",", self.goals).split()]
        return [(float(x), float(y)) for x, _, y in places]

    @model_validator(mode="after")
    def _route_is_readable(self) -> Self:
        with suppress(ValueError):
            if all(math.isfinite(x + y) for x, y in self.route):
                return self
        raise ValueError(f"goals is '{self.goals}': give goal_pose, random, or '0.5,0 0,0.5'")


class GoalRun(Settings):
    seed: int = seed_setting("Seed of the agent and of its starts.")
    rate: float = setting(
        0.0,
        f"Steps a second, at most; 0 is as fast as possible, or {RATE_TO_WATCH:g} with RViz.",
        low=0,
        high=10_000,
    )


class Venue(Settings):
    deploy: bool = setting(False, "Drive the physical robot, and start no simulator.")
    robot: str = setting(
        "", "A shipped robot, or a profile file; in a simulator, khepera if empty."
    )
    world: str = setting("dead_end", "A simulated world whose start faces the end of an alley.")
    seed: int = seed_setting("Seed of the reservoir and the simulator.")
    namespace: str = inherited(Hosting, "namespace", "")


GOAL_NODE_GROUPS = (GoalRun, Wiring, GoalSettings, Td3Settings)
# One parameter file may serve all nodes, so each lets these pass even if it does not use them.
SHARED = (
    AgentChoice,
    WorldSettings,
    Goals,
    SimulatedRoute,
    RobotChoice,
    Wiring,
    RealTime,
    Saving,
    Safety,
    Schedule,
    LearnerSettings,
    GuardSettings,
)
