"""Runs one of the anticipation paper's experiments, in the place of critic, actor and scorer."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
from std_msgs.msg import Float64

from cbrl_ros.control import topics
from cbrl_ros.control.anticipation.episodes import Moment
from cbrl_ros.control.anticipation.experiments import make_experiment
from cbrl_ros.control.anticipation.settings import AnticipationSettings
from cbrl_ros.control.topics import GuardStep, Mode, SimState, Wanted
from cbrl_ros.errors import UserError
from cbrl_ros.nodes.base import HISTORY_QOS, LOOP_QOS
from cbrl_ros.nodes.settings import RobotChoice, Wiring
from cbrl_ros.nodes.stepping import SteppingNode
from cbrl_ros.progress import progress_bar
from cbrl_ros.results import REPORT, claim_folder
from cbrl_ros.robot.guard import GuardSettings


class AnticipationNode(SteppingNode):
    """The experiment pauses while the guard holds the robot or a person drives it."""

    def __init__(self, **options: Any) -> None:
        super().__init__("anticipation", AnticipationSettings, GuardSettings, **options)
        self._seeds = [self.settings(RobotChoice).seed]
        self.experiment = make_experiment(
            self.profile,
            self.settings(AnticipationSettings),
            self._seeds,
            self.settings(GuardSettings).speed_limit,
        )
        self._moments: list[Moment] = []
        self._true_states: list[SimState] = []
        self._state: SimState | None = None
        self._wheels = [0.0, 0.0]
        self._stopped = False
        self._paused = not self.lockstep  # a robot may still be put in place until it is armed
        self._bar = ExitStack()
        self._advance = self._bar.enter_context(progress_bar("Episodes", self.experiment.total))

        self._publish_wanted = self.record_publisher(topics.WANTED, LOOP_QOS)
        self._signal_publishers = {
            name: self.create_publisher(Float64, topics.SIGNAL_TOPICS[name], 10)
            for name in ("value", "penalty")
        }
        self._end_run = self.run_ender()
        if self.lockstep:
            self.on_record(topics.SIM_STATE, self._on_state, HISTORY_QOS)

    def on_reading(self) -> None:
        stamp = None if self.finished else self._next_stamp()
        if stamp is None:
            return
        self._begin(stamp)
        if not self._paused and np.isfinite(self.readings.ranges).all():
            self._step()
        self._publish_wanted(Wanted(stamp, *self._wheels))
        if self.experiment.finished:
            self._end_run()

    def close(self) -> None:
        self._bar.close()
        if not self._moments:
            return
        # Late, so that their memory is not taken while the robot drives.
        from cbrl_ros.experiments.esn_paper.records import Truth, split_records
        from cbrl_ros.experiments.esn_paper.results import write_results

        wiring, truth = self.settings(Wiring), None
        if self.lockstep and self.world:
            states = np.array(self._true_states)[:, None]
            truth = Truth(self.world, states[..., 1:4], states[..., 4] > 0)
        [record] = split_records(self.experiment, self._seeds, self._moments, truth)
        folder = Path(wiring.out) if wiring.out else claim_folder(None, "anticipation")
        outcome = write_results(folder, record, {"sim": wiring.simulator or None})
        print(f"{outcome}\nReport: {folder / REPORT}", flush=True)
        if problem := self.experiment.problem():
            raise UserError(problem)

    def _next_stamp(self) -> float | None:
        posed = self.readings.odometry.stamp
        if self.lockstep and not (self._state and self._state.stamp >= posed):
            return None
        stamp = super()._next_stamp()
        return stamp if np.isfinite(posed) else None

    def _step(self) -> None:
        ranges, odometry = self.readings.ranges[None].copy(), self.readings.pose[None]
        moment = self.experiment.step(ranges, odometry, np.array([self._stopped]))
        self._moments.append(moment)
        if self._state:
            self._true_states.append(self._state)
        self._wheels, self._stopped = moment.wheels[0].tolist(), False
        for name, publisher in self._signal_publishers.items():
            publisher.publish(Float64(data=float(getattr(moment, name)[0])))
        if self.experiment.transition.last[0]:
            self._advance(1)

    def _on_executed(self, data: Any) -> None:
        answer = GuardStep(*data)
        self._paused = answer.mode != Mode.LEARNER
        self._stopped |= bool(answer.stopped) and not self._paused
        if answer.mode == Mode.TELEOP:
            self.experiment.abandon()
            self._wheels = [0.0, 0.0]
        super()._on_executed(data)

    def _on_state(self, data: Any) -> None:
        self._state = SimState(*data)
        self.on_reading()
