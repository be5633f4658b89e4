"""Follows a run, shows its progress, ends it when its time is up, and writes its results."""

from collections import deque
from contextlib import ExitStack
from itertools import takewhile
from pathlib import Path
from typing import Any

from cbrl_ros.control import topics
from cbrl_ros.control.controllers import esn_agent
from cbrl_ros.control.schedule import MAX_MINUTES, Schedule
from cbrl_ros.control.settings import LearnerSettings
from cbrl_ros.control.topics import CriticStep, SimState
from cbrl_ros.nodes.base import HISTORY_QOS, BaseNode
from cbrl_ros.nodes.settings import RobotChoice, Wiring
from cbrl_ros.nodes.trace_log import TraceLog
from cbrl_ros.progress import progress_bar
from cbrl_ros.results import REPORT, claim_folder
from cbrl_ros.robot.guard import GuardSettings
from cbrl_ros.robot.profile import load_profile


class ScorerNode(BaseNode):
    """In a simulated world it goes by the true pose; on a robot, by the odometry."""

    def __init__(self, **options: Any) -> None:
        groups = (RobotChoice, Wiring, Schedule, LearnerSettings, GuardSettings)
        super().__init__("scorer", *groups, **options)
        schedule, wiring = self.settings(Schedule), self.settings(Wiring)
        self._profile = profile = load_profile(self.settings(RobotChoice).robot)
        self._folder = Path(wiring.out) if wiring.out else claim_folder(None, "run")
        self._log = TraceLog(str(self._folder), profile)
        learning = profile.steps_in(schedule.learn_minutes)
        self._total = learning + profile.steps_in(schedule.drive_minutes)
        self._steps: deque[CriticStep] = deque(maxlen=HISTORY_QOS.depth)
        self._states: deque[SimState] = deque(maxlen=HISTORY_QOS.depth)
        self._end_run = self.run_ender()
        self.on_record(topics.CRITIC_STEP, self._on_step, HISTORY_QOS)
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
        if not self._log.rows:
            return
        # Late, so that their memory is not taken while the robot drives.
        from cbrl_ros.report.run_page import describe, write_run_results
        from cbrl_ros.sim.sdf import load_world

        choice, wiring = self.settings(RobotChoice), self.settings(Wiring)
        learner = esn_agent(choice.policy, self._profile, self.settings(LearnerSettings)).settings
        speed_limit = self.settings(GuardSettings).speed_limit
        summary = write_run_results(
            self._folder,
            load_world(wiring.world) if wiring.world else None,
            self._profile,
            {choice.seed: self._log.trace()},
            self._log.learning_rows,
            learner.discount,
            {
                "sim": wiring.simulator or None,
                "policy": choice.policy or "new",
                "folder": str(self._folder),
                "top_speed_mps": speed_limit * self._profile.driving_speed,
                **({} if self.finished or self._open_ended else {"interrupted": True}),
            },
        )
        self._bar.close()
        print(f"{describe(summary, self._profile)}\nReport: {self._folder / REPORT}", flush=True)

    def _on_step(self, data: Any) -> None:
        step = CriticStep.unpack(data)
        if self.settings(Wiring).world:
            self._steps.append(step)
            self._pair()
        else:
            given = step.given
            self._add(step, SimState(given.stamp, given.x, given.y, given.yaw, touching=0.0))

    def _on_state(self, data: Any) -> None:
        self._states.append(SimState(*data))
        self._pair()

    def _pair(self) -> None:
        """Both come in order; one that has lost its partner is dropped, but its contact is not."""
        while self._steps and self._states:
            step, state = self._steps[0], self._states[0]
            if step.given.stamp <= state.stamp:
                self._steps.popleft()
            if state.stamp <= step.given.stamp:
                self._states.popleft()
            if step.given.stamp == state.stamp:
                self._add(step, state)
            elif state.stamp < step.given.stamp:
                self._log.touching |= bool(state.touching)

    def _add(self, step: CriticStep, state: SimState) -> None:
        self._log.add(step, state)
        self._show_progress()
        if self._log.rows >= self._total:
            self._end_run()

    def _show_progress(self) -> None:
        rows = self._log.rows
        while self._phases and rows >= self._phases[0][2]:
            self._bar.close()
            self._phases, self._shown = self._phases[1:], None
        if self._phases and rows:
            name, first, last = self._phases[0]
            if self._shown is None:
                self._advance = self._bar.enter_context(progress_bar(name, last - first))
                self._shown = first
            self._advance(rows - self._shown)
            self._shown = rows
