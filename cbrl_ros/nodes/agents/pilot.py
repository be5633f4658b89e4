"""The node `actor` for any agent that is one piece. With no critic node, it begins each step."""

import math
from contextlib import ExitStack, closing
from importlib.util import find_spec
from typing import Any

import numpy as np
from nav_msgs.msg import Odometry

from cbrl_ros.arrays import Floats
from cbrl_ros.control import topics
from cbrl_ros.control.agent import STRETCH, Agent
from cbrl_ros.control.pilot import NO_GOAL, Pilot
from cbrl_ros.control.schedule import Schedule
from cbrl_ros.control.settings import AgentChoice, LearnerSettings
from cbrl_ros.control.topics import ACTOR_STEP, ActorStep, Mode, Wanted
from cbrl_ros.navigation.background import BackgroundPlanner, plan_now
from cbrl_ros.navigation.navigator import Planner
from cbrl_ros.nodes.agents.goal_inputs import GoalInputs
from cbrl_ros.nodes.agents.localisation import Localisation
from cbrl_ros.nodes.agents.policy_keeper import PolicyKeeper
from cbrl_ros.nodes.agents.route_display import RouteDisplay
from cbrl_ros.nodes.base import HISTORY_QOS, LOOP_QOS
from cbrl_ros.nodes.frames import Frames, stamped
from cbrl_ros.nodes.settings import Goals, Saving, Wiring
from cbrl_ros.nodes.stepping import LONGEST_STEP, SteppingNode
from cbrl_ros.robot.jumps import jumped
from cbrl_ros.robot.motion import pose_of
from cbrl_ros.robot.ranges import stamp_seconds
from cbrl_ros.tasks.episodes import Ending, RobotState
from cbrl_ros.tasks.routes import SimulatedRoute

SHOW_S = 0.5
LONGEST_GAP_S = 1.0


class PilotNode(SteppingNode):
    def __init__(self, **options: Any) -> None:
        groups = Schedule, Goals, SimulatedRoute, Saving, AgentChoice, LearnerSettings
        super().__init__("actor", *groups, **options)
        schedule = self.settings(Schedule)
        self._learning_steps = self.profile.steps_in(schedule.learn_minutes)
        self._last_step = self._learning_steps + self.profile.steps_in(schedule.drive_minutes)
        self._awaits_goals = self.lockstep and self.settings(Goals).goals == "random"
        self._closing = ExitStack()
        self._agent = self._prepare(self.make_agent())
        # A new agent follows its schedule, as in training; one with a policy learns on gently.
        self._schedules = self._agent.origin is None
        self._pilot = Pilot(self._agent, not self._awaits_goals, self._planner())
        self._keeper = PolicyKeeper(self.settings(Wiring).out, self.get_logger())
        self._has_odometry = False
        self._unanswered: RobotState | None = None
        self._steps = self._elapsed = self._saved_steps = 0
        self._odometry: tuple[float, Floats] | None = None
        self._jumped = False

        self._publish_wanted = self.record_publisher(topics.WANTED, LOOP_QOS)
        self._publish_step = self.record_publisher(ACTOR_STEP, HISTORY_QOS)
        self._goals: GoalInputs | None = None
        if self._agent.task.has_goals:
            self._take_goals()
        self.every(self.settings(Saving).save_interval, self._save_progress)

    def close(self) -> None:
        self._save_progress()
        self._keeper.wait()
        self._closing.close()

    def on_reading(self) -> None:
        self._watch_odometry()
        if self._elapsed >= self._last_step:
            return
        if (stamp := self._next_stamp()) is not None and self._has_odometry:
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
        wheels = np.array([[answers[-1].expected_left, answers[-1].expected_right]])
        stopped = any(answer.stopped and answer.mode == Mode.LEARNER for answer in answers)
        flags = np.array([[stopped], [answers[-1].overridden > 0]])
        sensed = self.readings.ranges[None].copy(), self.readings.pose[None]
        now = RobotState(
            *sensed, wheels, flags[0], flags[1], NO_GOAL[None], delay=answers[-1].delay
        )
        goals = self._goals
        if goals:
            self._localisation.locate(now.pose[0])
        reward, ending = self._pilot.close_step(
            now,
            driven=driven,
            learn=learning and whole,
            give_up=broken or bool(goals and goals.waiting),
            jumped=self._jumped,
            cancel=bool(goals and goals.cancelled),
        )
        self._elapsed += driven
        if goals:
            self._follow_goal(goals, ending, now, broken or self._jumped)
        self._jumped = False
        if stopped and not goals:
            ending = Ending.GUARD_STOP
        idle = self._pilot.idle and not (goals and goals.waiting)
        record = ActorStep._make(
            [stamp, self._elapsed, learning, driven, *now.pose[0], *goal, reward, ending, idle]
        )
        self._publish_step([*record, *now.ranges[0]])
        if self._elapsed < self._last_step:
            self._unanswered = now
            self._answer()
        self._steps += 1
        if goals and not self._steps % math.ceil(SHOW_S / self.profile.period):
            self._show(now)  # after the command, so that it delays none

    def _answer(self) -> None:
        if (now := self._unanswered) is None or self._stamp is None:
            return
        if self._goals and (request := self._goals.begin()):
            path = self._localisation.from_odometry(request.path)
            self._pilot.aim(request.pose[:2], now, request.pose[2], path)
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
        self._has_odometry = True
        if self._goals:
            self._frames.on_odometry(message)
            if self.lockstep:
                self._frames.note(stamp_seconds(message) or 0.0, odometry=pose_of(message))
        super()._on_odometry(message)

    def _planner(self) -> Planner:
        """A simulator in lockstep waits for the plan, so that its runs repeat."""
        if self.lockstep or not getattr(self._agent.task, "plans_route", False):
            return plan_now
        return self._closing.enter_context(closing(BackgroundPlanner()))

    def _take_goals(self) -> None:
        self._frames = Frames(self)
        self._goals = GoalInputs(self, self._frames, self._answer)
        self._goals.is_quiet = self._awaits_goals
        self._localisation = Localisation(self, self._frames, self._pilot)
        self._display = RouteDisplay(self, self._pilot.navigator)
        self._action: Any = None
        if find_spec("nav2_msgs"):
            from cbrl_ros.nodes.agents.navigate_action import NavigateAction

            self._action = NavigateAction(self, self._goals)

    def _follow_goal(self, goals: GoalInputs, ending: Ending, now: RobotState, lost: bool) -> None:
        goals.is_ready, goals.cancelled = True, False
        if self._pilot.idle:
            goals.end(ending)
        elif ending and goals.active:
            goals.active.stops += 1
            goals.tell(goals.active, ending)
        if lost:
            goals.drop_waiting(Ending.ODOMETRY_JUMP if self._jumped else Ending.GIVEN_UP)
        self._localisation.settle(now)

    def _show(self, now: RobotState) -> None:
        frame, located = self._localisation.frame or self._frames.odometry, self._pilot.located
        self._display.show(frame)
        if self._action and not self._pilot.idle:
            pose = (now.pose if located is None else located)[0]
            left = self._pilot.navigator.distance_left(complex(*pose[:2]))
            self._action.report(stamped(frame, *pose), left)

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
