"""Follows a run, shows its progress, ends it when its time is up, and writes its results."""

from collections import deque
from contextlib import ExitStack
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped

from cbrl_ros.control import topics
from cbrl_ros.control.schedule import MAX_MINUTES, Schedule
from cbrl_ros.control.settings import AgentChoice, LearnerSettings
from cbrl_ros.control.topics import SimState
from cbrl_ros.nodes.base import HISTORY_QOS, LOOP_QOS
from cbrl_ros.nodes.frames import planar
from cbrl_ros.nodes.results.attempt_log import AttemptLog
from cbrl_ros.nodes.results.robot_log import RobotLog
from cbrl_ros.nodes.results.steps import Step, on_steps
from cbrl_ros.nodes.results.trace_log import TraceLog
from cbrl_ros.nodes.robot_node import RobotNode
from cbrl_ros.nodes.settings import Goals, RobotChoice, Wiring
from cbrl_ros.progress import progress_bar
from cbrl_ros.results import REPORT, claim_folder
from cbrl_ros.robot.guard import Guard, GuardSettings
from cbrl_ros.robot.motion_model import Motion


class ScorerNode(RobotNode):
    """In a simulated world it goes by the true pose; on a robot, by the odometry."""

    def __init__(self, **options: Any) -> None:
        groups = (Schedule, Goals, AgentChoice, LearnerSettings, GuardSettings)
        super().__init__("scorer", *groups, **options)
        schedule, wiring, profile = self.settings(Schedule), self.settings(Wiring), self.profile
        self._folder = Path(wiring.out) if wiring.out else claim_folder(None, "run")
        self._log: TraceLog | AttemptLog = self._open_log()
        learning = profile.steps_in(schedule.learn_minutes)
        self._total = learning + profile.steps_in(schedule.drive_minutes)
        self._steps: deque[Step] = deque(maxlen=HISTORY_QOS.depth)
        self._states: deque[SimState] = deque(maxlen=HISTORY_QOS.depth)
        self._end_run = self.run_ender()
        on_steps(self, profile, self._on_step, HISTORY_QOS)
        self._motion: list[dict[str, float]] = []
        self.on_record(topics.MOTION, self._on_motion, LOOP_QOS)
        self._robot = None if wiring.world else RobotLog(self)
        if wiring.world:
            self.on_record(topics.SIM_STATE, self._on_state, HISTORY_QOS)
        # The longest time stands for 'until stopped', toward which there is no progress to show.
        self._open_ended = MAX_MINUTES in (schedule.learn_minutes, schedule.drive_minutes)
        phases = [("Learning", 0, learning), ("Driving", learning, self._total)]
        endless = profile.steps_in(MAX_MINUTES)
        self._phases = list(takewhile(lambda phase: phase[2] - phase[1] < endless, phases))
        self._bar = ExitStack()
        self._shown: int | None = None

    def close(self) -> None:
        self._bar.close()
        of_robot = self._robot.facts() if self._robot else {}
        holds = [hold for hold in of_robot.get("holds", []) if hold["kind"] != "starting"]
        if not (self._log.has_begun or holds):
            return
        choice, agent = self.settings(RobotChoice), self.make_agent()
        facts: dict[str, Any] = {
            "sim": self.settings(Wiring).simulator or None,
            "policy": choice.policy or "new",
            "top_speed_mps": Guard(self.profile, self.settings(GuardSettings)).top_speed,
        }
        facts |= {"folder": str(self._folder)}
        more: dict[str, Any] = {
            "notices": agent.notices(),
            "interrupted": not (self.finished or self._open_ended),
        }
        more |= {"motion": self._motion * self._log.has_begun, **of_robot}
        facts |= {name: value for name, value in more.items() if value}
        walls = self._robot and self._robot.walls.points
        result = self._log.write(self._folder, agent, self.world, facts, walls)
        print(f"{result}\nReport: {self._folder / REPORT}", flush=True)

    def _open_log(self) -> TraceLog | AttemptLog:
        task = self.make_task()
        if not task.has_goals:
            return TraceLog(str(self._folder), self.profile)
        goals, seed = self.settings(Goals), self.settings(RobotChoice).seed
        give = self.record_publisher(topics.NEXT_GOAL, LOOP_QOS)
        log = AttemptLog(task, self.world, goals, seed, give, self.get_logger().warning)

        def on_goal(message: PoseStamped) -> None:
            if self.world and message.header.frame_id.strip("/") == topics.WORLD_FRAME:
                x, y, heading = planar(message.pose)
                log.give(np.array([x, y]), heading)

        self.create_subscription(PoseStamped, topics.GOAL_POSE, on_goal, 10)
        return log

    def _on_step(self, step: Step) -> None:
        if self.settings(Wiring).world:
            self._steps.append(step)
            self._pair()
        elif self._robot:
            self._robot.add(step)
            self._add(step, SimState._make([step.stamp, *step.pose, 0.0]))

    def _on_motion(self, data: Any) -> None:
        self._motion = [Motion(*data)._asdict()]

    def _on_state(self, data: Any) -> None:
        self._states.append(SimState(*data))
        self._pair()

    def _pair(self) -> None:
        """Both come in order; one that has lost its partner is dropped, but its contact is not."""
        while self._steps and self._states:
            step, state = self._steps[0], self._states[0]
            if step.stamp <= state.stamp:
                self._steps.popleft()
            if state.stamp <= step.stamp:
                self._states.popleft()
            if step.stamp == state.stamp:
                self._add(step, state)
            elif state.stamp < step.stamp:
                self._log.touching |= bool(state.touching)

    def _add(self, step: Step, state: SimState) -> None:
        self._log.add(step, state)
        self._show_progress(round(step.elapsed))
        if round(step.elapsed) >= self._total:
            self._end_run()

    def _show_progress(self, steps: int) -> None:
        while self._phases and steps >= self._phases[0][2]:
            self._bar.close()
            self._phases, self._shown = self._phases[1:], None
        if self._phases and steps:
            name, first, last = self._phases[0]
            if self._shown is None:
                self._advance = self._bar.enter_context(progress_bar(name, last - first))
                self._shown = first
            self._advance(steps - self._shown)
            self._shown = steps
