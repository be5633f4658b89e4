"""Gives the actor its goals, follows each attempt, ends the run and writes its results."""

import math
from collections import deque
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped

from cbrl_ros.arrays import Floats
from cbrl_ros.control import topics
from cbrl_ros.control.pilot import NO_GOAL
from cbrl_ros.control.schedule import MAX_MINUTES, Schedule
from cbrl_ros.control.topics import (
    ACTOR_STEP,
    GOAL_POSE,
    NEXT_GOAL,
    WORLD_FRAME,
    ActorStep,
    SimState,
)
from cbrl_ros.nodes.base import HISTORY_QOS, LOOP_QOS, BaseNode
from cbrl_ros.nodes.settings import Goals, RobotChoice, Wiring
from cbrl_ros.progress import progress_bar
from cbrl_ros.results import REPORT, claim_folder, write_summary
from cbrl_ros.robot.kinematics import carried
from cbrl_ros.robot.profile import load_profile
from cbrl_ros.sim.random_goals import RandomGoals
from cbrl_ros.sim.sdf import load_world
from cbrl_ros.tasks.attempts import Attempt, Route, score_attempts
from cbrl_ros.tasks.episodes import Ending, true_endings
from cbrl_ros.tasks.reach import Reach
from cbrl_ros.worlds.floor import Floor

DELIVERY_S = 1.0  # a goal that is on its way to the actor must not be taken for done


class ReachScorerNode(BaseNode):
    """In a simulated world it goes by the true pose; on a robot, by the odometry."""

    def __init__(self, **options: Any) -> None:
        super().__init__("scorer", RobotChoice, Wiring, Schedule, Goals, **options)
        choice, wiring = self.settings(RobotChoice), self.settings(Wiring)
        goals = self.settings(Goals)
        self._profile = profile = load_profile(choice.robot)
        self._folder = Path(wiring.out) if wiring.out else claim_folder(None, "reach")
        self._world = world = load_world(wiring.world) if wiring.world else None
        self._random = None
        if world and goals.goals == "random":
            self._random = RandomGoals(world, Floor(world, profile.radius), profile, choice.seed)
        self._rules = Reach(robot=profile)
        self._route = Route(goals.route, self._rules.tolerance)
        self._phases: dict[str, list[Attempt]] = {"learning": [], "driving": []}
        self._steps: deque[ActorStep] = deque(maxlen=HISTORY_QOS.depth)
        self._states: dict[float, SimState] = {}
        self._poses: tuple[Floats, Floats] | None = None  # the true one, and by odometry
        self._path: list[Floats] = []
        self._true_goal = self._goal = NO_GOAL
        self._given = NO_GOAL, NO_GOAL  # the last goal from here: by odometry, and in truth
        self._touched = self._scored = False
        self._sent_at = -math.inf

        schedule = self.settings(Schedule)
        minutes = (schedule.learn_minutes, schedule.drive_minutes)
        self._total, self._elapsed = sum(map(profile.steps_in, minutes)), 0.0
        self._open_ended, self._bar = MAX_MINUTES in minutes, ExitStack()
        if not self._open_ended:
            self._advance = self._bar.enter_context(progress_bar("Driving", self._total))
        self._end_run = self.run_ender()
        self._publish_goal = self.record_publisher(NEXT_GOAL, LOOP_QOS)
        self.on_record(ACTOR_STEP, self._on_step, HISTORY_QOS)
        if world:
            self.create_subscription(PoseStamped, GOAL_POSE, self._on_goal_pose, 10)
            self.on_record(topics.SIM_STATE, self._on_state, HISTORY_QOS)

    def close(self) -> None:
        self._bar.close()
        if self._poses is None:
            return
        # Late, so that their memory is not taken while the robot drives.
        from cbrl_ros.report.page import Page
        from cbrl_ros.report.reach_page import describe_score, write_attempts

        choice, profile, world = self.settings(RobotChoice), self._profile, self._world
        scores = {name: score_attempts(own, profile.period) for name, own in self._phases.items()}
        shown = [name for name in scores if scores[name]["goals"]] or ["driving"]
        lines = [f"{name.capitalize()}: {describe_score(scores[name])}" for name in shown]
        page = Page(f"{profile.name} drives to goals{f' in {world.name}' if world else ''}")
        for line in lines:
            page.text(line)
        groups = {name.capitalize(): attempts for name, attempts in self._phases.items()}
        write_attempts(self._folder, page, groups, world, profile)
        page.write(self._folder / REPORT)
        summary = {
            "world": world.name if world else None,
            "robot": profile.name,
            "sim": self.settings(Wiring).simulator or None,
            "policy": choice.policy,
            "runs": [{"seed": choice.seed, **scores}],
            **({} if self.finished or self._open_ended else {"interrupted": True}),
        }
        write_summary(self._folder, summary)
        print(*lines, f"Report: {self._folder / REPORT}", sep="\n", flush=True)

    def _on_step(self, data: Any) -> None:
        self._steps.append(ActorStep(*data[: len(ActorStep._fields)]))
        self._pair()

    def _on_state(self, data: Any) -> None:
        self._states[data[0]] = SimState(*data)
        self._pair()

    def _pair(self) -> None:
        while self._steps and (not self._world or self._steps[0].stamp in self._states):
            step = self._steps.popleft()
            passed = [self._states.pop(t) for t in list(self._states) if t <= step.stamp]
            self._touched |= any(state.touching for state in passed)
            self._poses = _pose(passed[-1] if passed else step), _pose(step)
            self._follow(step, *self._poses)
            self._supply(step, self._poses[0])
            self._count(step)

    def _follow(self, step: ActorStep, pose: Floats, odometry: Floats) -> None:
        place = pose[:2]
        goal, ending = np.array([step.goal_x, step.goal_y]), Ending(round(step.ending))
        has_goal = not math.isnan(step.goal_x)
        if has_goal:
            self._path.append(place)
            given = np.array_equal(goal, self._given[0])
            if given:
                self._route.taken()
            if not np.array_equal(goal, self._goal):
                self._goal, self._scored = goal, False
                self._true_goal = self._given[1] if given else carried(goal, odometry, pose)
        if ending == Ending.ODOMETRY_JUMP and not self._world:
            self._path[-1:] = self._path[-2:-1] or [place]
            if self._route.drop():
                self.get_logger().warning("The odometry jumped, so the route ends here.")
        if ending and has_goal and not self._scored:
            miss = math.dist(place, self._true_goal)
            truth = Ending(
                int(true_endings(ending, miss > self._rules.true_tolerance, self._touched))
            )
            attempt = Attempt(self._true_goal, np.array(self._path), truth)
            self._phases["learning" if step.learning else "driving"].append(attempt)
        if ending or not has_goal:
            self._path, self._touched = [place], False
            # After a guard stop the robot tries on, but that goal has had its attempt.
            self._scored = ending == Ending.GUARD_STOP and not step.idle

    def _supply(self, step: ActorStep, pose: Floats) -> None:
        if step.idle and self._random:
            self._give(self._random.draw(pose))
        elif step.idle and step.driving and abs(step.stamp - self._sent_at) > DELIVERY_S:
            point = self._route.next_point(pose[:2])
            if point is not None:
                self._sent_at = step.stamp
                self._give(point)

    def _on_goal_pose(self, message: PoseStamped) -> None:
        if message.header.frame_id.strip("/") == WORLD_FRAME:
            self._give(np.array([message.pose.position.x, message.pose.position.y]))

    def _give(self, true_goal: Floats) -> None:
        if self._poses:
            self._given = carried(true_goal, *self._poses), true_goal
            self._publish_goal(self._given[0].tolist())

    def _count(self, step: ActorStep) -> None:
        if not self._open_ended:
            self._advance(step.elapsed - self._elapsed)
        self._elapsed = step.elapsed
        if step.elapsed >= self._total:
            self._end_run()


def _pose(record: ActorStep | SimState) -> Floats:
    return np.array([record.x, record.y, record.yaw])
