"""The node `actor` for any agent that is one piece. With no critic node, it begins each step."""

import math
from contextlib import ExitStack
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Odometry

from cbrl_ros.arrays import Floats
from cbrl_ros.control import topics
from cbrl_ros.control.agent import STRETCH, Agent
from cbrl_ros.control.pilot import NO_GOAL, Pilot
from cbrl_ros.control.schedule import Schedule
from cbrl_ros.control.settings import AgentChoice, LearnerSettings
from cbrl_ros.control.topics import (
    ACTOR_STEP,
    GOAL_POSE,
    NEXT_GOAL,
    WORLD_FRAME,
    ActorStep,
    Mode,
    Wanted,
)
from cbrl_ros.nodes.agents.policy_keeper import PolicyKeeper
from cbrl_ros.nodes.base import HISTORY_QOS, LOOP_QOS
from cbrl_ros.nodes.settings import Goals, Saving, Wiring
from cbrl_ros.nodes.stepping import LONGEST_STEP, SteppingNode
from cbrl_ros.robot.jumps import jumped
from cbrl_ros.robot.kinematics import carried
from cbrl_ros.tasks.episodes import Ending, RobotState

FARTHEST_GOAL_M = 100.0
LONGEST_GAP_S = 1.0


class PilotNode(SteppingNode):
    def __init__(self, **options: Any) -> None:
        super().__init__("actor", Schedule, Goals, Saving, AgentChoice, LearnerSettings, **options)
        schedule = self.settings(Schedule)
        self._learning_steps = self.profile.steps_in(schedule.learn_minutes)
        self._last_step = self._learning_steps + self.profile.steps_in(schedule.drive_minutes)
        self._awaits_goals = self.lockstep and self.settings(Goals).goals == "random"
        self._closing = ExitStack()
        self._agent = self._prepare(self.make_agent())
        # A new agent follows its schedule, as in training; one with a policy learns on gently.
        self._schedules = self._agent.origin is None
        self._pilot = Pilot(self._agent, persists=not self._awaits_goals)
        self._keeper = PolicyKeeper(self.settings(Wiring).out, self.get_logger())
        self._frames: tuple[str, str] | None = None
        self._new_goal: Floats | None = None
        self._unanswered: RobotState | None = None
        self._elapsed = self._saved_steps = 0
        self._odometry: tuple[float, Floats] | None = None
        self._jumped = False

        self._publish_wanted = self.record_publisher(topics.WANTED, LOOP_QOS)
        self._publish_step = self.record_publisher(ACTOR_STEP, HISTORY_QOS)
        if self._agent.task.has_goals:
            self.on_record(NEXT_GOAL, lambda data: self._take_goal(np.array(data)), LOOP_QOS)
            self.create_subscription(PoseStamped, GOAL_POSE, self._on_goal_pose, 10)
        self.every(self.settings(Saving).save_interval, self._save_progress)

    def close(self) -> None:
        self._save_progress()
        self._keeper.wait()
        self._closing.close()

    def on_reading(self) -> None:
        self._watch_odometry()
        if self._elapsed >= self._last_step:
            return
        if (stamp := self._next_stamp()) is not None and self._frames:
            self._step(stamp)

    def _watch_odometry(self) -> None:
        stamp, pose, profile = self.readings.odometry.stamp, self.readings.pose, self.profile
        if not (math.isfinite(stamp) and self.readings.odometry.valid):
            return
        if self._odometry and pose is not self._odometry[1]:
            # The guard stops a silent robot, so a long silence does not explain a long move.
            seconds = max(min(stamp - self._odometry[0], LONGEST_GAP_S), profile.odometry_period)
            move = pose - self._odometry[1]
            if jumped(move, seconds, profile.max_wheel_speed, profile.wheel_separation):
                self._jumped = True
        self._odometry = stamp, pose

    def _step(self, stamp: float) -> None:
        gap = stamp - (self._stamp or stamp)
        answers = self._begin(stamp)
        # After a jump of the clock or a long silence, the odometry may have begun anew.
        broken = not 0 <= gap <= LONGEST_GAP_S + self.profile.period
        driven = answers[0].mode == Mode.LEARNER
        whole = driven and len(answers) == 1 and 0 < gap <= LONGEST_STEP * self.profile.period
        learning, goal = self._elapsed < self._learning_steps, self._pilot.goal
        wheels = np.array([[answers[-1].left, answers[-1].right]])
        stopped = any(answer.stopped and answer.mode == Mode.LEARNER for answer in answers)
        flags = np.array([[stopped], [answers[-1].overridden > 0]])
        sensed = self.readings.ranges[None].copy(), self.readings.pose[None]
        now = RobotState(*sensed, wheels, flags[0], flags[1], NO_GOAL[None])
        reward, ending = self._pilot.close_step(
            now,
            driven=driven,
            learn=learning and whole,
            give_up=broken or self._new_goal is not None,
            jumped=self._jumped,
        )
        self._elapsed += driven
        if broken or self._jumped:
            self._new_goal, self._jumped = None, False
        if ending and not (self._awaits_goals or math.isnan(goal[0])):
            self._tell(ending, goal)
        if stopped and not self._agent.task.has_goals:
            ending = Ending.GUARD_STOP
        idle = self._pilot.idle and self._new_goal is None
        record = ActorStep._make(
            [stamp, self._elapsed, learning, driven, *now.pose[0], *goal, reward, ending, idle]
        )
        self._publish_step([*record, *now.ranges[0]])
        if self._elapsed < self._last_step:
            self._unanswered = now
            self._answer()

    def _answer(self) -> None:
        if (now := self._unanswered) is None or self._stamp is None:
            return
        if self._new_goal is not None:
            self._pilot.aim(self._new_goal, now)
            self._new_goal = None
        if not (self._pilot.idle and self._awaits_goals):
            self._unanswered = None
            if (
                not self._elapsed % STRETCH
                and self._schedules
                and self._elapsed < self._learning_steps
            ):
                self._agent.schedule(self._elapsed, self._learning_steps)
            wheels = self._pilot.wheels(now, self._elapsed < self._learning_steps)
            self._publish_wanted(Wanted(self._stamp, *wheels.tolist()))

    def _on_odometry(self, message: Odometry) -> None:
        self._frames = message.header.frame_id.strip("/"), message.child_frame_id.strip("/")
        super()._on_odometry(message)

    def _on_goal_pose(self, message: PoseStamped) -> None:
        frame, place = message.header.frame_id.strip("/"), message.pose.position
        goal, warn = np.array([place.x, place.y]), self.get_logger().warning
        if frame == WORLD_FRAME and self.settings(Wiring).world:
            return  # the scorer knows the true pose, and passes it on
        if self._frames is None or self._stamp is None:
            warn("Goal ignored: the robot's readings have not arrived yet.")
        elif frame in ("", "odom", self._frames[0]):
            self._take_goal(goal)
        elif frame == self._frames[1]:
            self._take_goal(carried(goal, np.zeros(3), self.readings.pose))
        else:
            own = " or ".join(f"'{name}'" for name in self._frames)
            warn(f"Goal ignored: it is in the frame '{frame}'; give it in {own}.")

    def _take_goal(self, goal: Floats) -> None:
        if math.dist(goal, self.readings.pose[:2]) <= FARTHEST_GOAL_M:
            self._new_goal = goal
            self._answer()
        else:
            self.get_logger().warning(f"Goal ignored: it is not within {FARTHEST_GOAL_M:g} m.")

    def _tell(self, ending: Ending, goal: Floats) -> None:
        news = {
            Ending.REACHED: "reached",
            Ending.GUARD_STOP: "the guard stopped the robot",
            Ending.TIMEOUT: "not reached in time",
            Ending.GIVEN_UP: "dropped for a new one, or because the robot was held",
            Ending.ODOMETRY_JUMP: "dropped, because the odometry jumped",
        }
        self.get_logger().info(f"Goal ({goal[0]:.2f}, {goal[1]:.2f}): {news[ending]}.")

    def _prepare(self, agent: Agent) -> Agent:
        if self._learning_steps:
            self._closing.enter_context(agent.computing())
            agent.prepare_to_learn_online()
        agent.set_up()
        return agent

    def _save_progress(self) -> None:
        if self._pilot.learned_steps > self._saved_steps or self._keeper.failing:
            self._saved_steps = self._pilot.learned_steps
            self._keeper.save_soon(self._agent.policies()[0])
