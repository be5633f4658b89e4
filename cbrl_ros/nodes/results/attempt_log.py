"""Gives the pilot its goals, and follows each attempt to reach one."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.control.agent import Agent
from cbrl_ros.control.pilot import NO_GOAL
from cbrl_ros.control.topics import ActorStep, SimState
from cbrl_ros.nodes.results.steps import Step
from cbrl_ros.nodes.settings import Goals
from cbrl_ros.results import REPORT, write_summary
from cbrl_ros.robot.kinematics import carried
from cbrl_ros.sim.random_goals import RandomGoals
from cbrl_ros.tasks.attempts import Attempt, Route, score_attempts
from cbrl_ros.tasks.episodes import Ending, true_endings
from cbrl_ros.tasks.robot import RobotTask
from cbrl_ros.worlds.floor import floor_of
from cbrl_ros.worlds.notices import world_notices
from cbrl_ros.worlds.world import World

DELIVERY_S = 1.0  # a goal that is on its way to the pilot must not be taken for done


class AttemptLog:
    def __init__(
        self,
        task: RobotTask,
        world: World | None,
        goals: Goals,
        seed: int,
        publish_goal: Callable[[list[float]], None],
        warn: Callable[[str], object],
    ) -> None:
        self._task, self._world, self._publish_goal, self._warn = task, world, publish_goal, warn
        self._random = None
        if world and goals.goals == "random":
            floor = floor_of(world, task.profile.radius)
            self._random = RandomGoals(world, floor, task.profile, seed)
        self._route = Route(goals.route, task.tolerance)
        self._phases: dict[str, list[Attempt]] = {"learning": [], "driving": []}
        self._poses: tuple[Floats, Floats] | None = None  # the true one, and by odometry
        self._path: list[Floats] = []
        self._true_goal = self._goal = NO_GOAL
        self._given = NO_GOAL, NO_GOAL  # the last goal from here: by odometry, and in truth
        self.touching = self._scored = False
        self._sent_at = -math.inf

    @property
    def has_begun(self) -> bool:
        return self._poses is not None

    def add(self, step: Step, state: SimState) -> None:
        self.touching |= bool(state.touching)
        self._poses = np.array([state.x, state.y, state.yaw]), step.pose
        if step.pilot:
            self._follow(step.pilot, *self._poses)
            self._supply(step.pilot, self._poses[0])

    def give(self, true_goal: Floats, heading: float = math.nan) -> None:
        if self._poses:
            self._given = carried(true_goal, *self._poses), true_goal
            heading += self._poses[1][2] - self._poses[0][2]
            self._publish_goal([*self._given[0].tolist(), heading])

    def write(
        self,
        folder: Path,
        agent: Agent,
        world: World | None,
        facts: dict[str, Any],
        walls: Any = None,
    ) -> str:
        """Gives the result in words."""
        # Late, so that their memory is not taken while the robot drives.
        from cbrl_ros.report.page import Page
        from cbrl_ros.report.reach_page import describe_score, write_attempts

        profile = self._task.profile
        scores = {name: score_attempts(own, profile.period) for name, own in self._phases.items()}
        shown = [name for name in scores if scores[name]["goals"]] or ["driving"]
        lines = [f"{name.capitalize()}: {describe_score(scores[name])}" for name in shown]
        page = Page(f"{profile.name} drives to goals{f' in {world.name}' if world else ''}")
        notices = world_notices(world, profile) if world else []
        for line in [*lines, *notices, *agent.notices()]:
            page.text(line)
        groups = {name.capitalize(): attempts for name, attempts in self._phases.items()}
        verdict = write_attempts(folder, page, groups, world, profile, facts, walls)
        facts = facts | {"verdict": verdict._asdict()}
        page.write(folder / REPORT)
        names = {"world": world and world.name, "robot": profile.name, "world_notices": notices}
        write_summary(folder, names | facts | {"runs": [{"seed": agent.seeds[0], **scores}]})
        return "\n".join([*lines, *verdict.causes])

    def _follow(self, step: ActorStep, pose: Floats, odometry: Floats) -> None:
        place = pose[:2]
        goal, ending = np.array([step.goal_x, step.goal_y]), Ending(round(step.ending))
        has_goal = not math.isnan(step.goal_x)
        if has_goal:
            self._path.append(place)
            # A localiser moves a goal a little in each step, as the odometry drifts.
            given = math.dist(goal, self._given[0]) < self._task.tolerance
            if given:
                self._route.taken()
            if math.isnan(self._goal[0]):
                self._true_goal = self._given[1] if given else carried(goal, odometry, pose)
            self._goal = goal
            if not self._world:
                self._true_goal = goal
        if ending == Ending.CANCELLED:
            self._route.drop()
        if ending == Ending.ODOMETRY_JUMP and not self._world:
            self._path[-1:] = self._path[-2:-1] or [place]
            if self._route.drop():
                self._warn("The odometry jumped, so the route ends here.")
        if ending and has_goal and not self._scored:
            miss = math.dist(place, self._true_goal)
            truth = Ending(
                int(true_endings(ending, miss > self._task.true_tolerance, self.touching))
            )
            attempt = Attempt(self._true_goal, np.array(self._path), truth)
            self._phases["learning" if step.learning else "driving"].append(attempt)
        if ending or not has_goal:
            self._path, self.touching = [place], False
            # After a guard stop the robot tries on, but that goal has had its attempt.
            self._scored = ending == Ending.GUARD_STOP and not step.idle
            self._goal = self._goal if self._scored else NO_GOAL

    def _supply(self, step: ActorStep, pose: Floats) -> None:
        if step.idle and self._random:
            self.give(self._random.draw(pose))
        elif step.idle and step.driving and abs(step.stamp - self._sent_at) > DELIVERY_S:
            point = self._route.next_point(pose[:2])
            if point is not None:
                self._sent_at = step.stamp
                self.give(point)
