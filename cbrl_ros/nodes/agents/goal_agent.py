"""TD3-CBRL as a node. It answers goal_sim, ends the run after its last step, and writes results."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

from rclpy.qos import QoSProfile

from cbrl_ros.control import topics
from cbrl_ros.experiments.goal.agent import Responder
from cbrl_ros.experiments.goal.exchange import State
from cbrl_ros.experiments.goal.runs import Sweep
from cbrl_ros.experiments.goal.settings import GoalSettings, with_preset
from cbrl_ros.learning.td3.kernels import one_core
from cbrl_ros.learning.td3.settings import Td3Settings
from cbrl_ros.nodes.base import HISTORY_QOS, BaseNode
from cbrl_ros.nodes.settings import GOAL_NODE_GROUPS, GoalRun, Wiring
from cbrl_ros.progress import progress_bar
from cbrl_ros.results import REPORT, SETTINGS, SUMMARY, claim_folder


class GoalAgentNode(BaseNode):
    def __init__(self, **options: Any) -> None:
        super().__init__("goal_agent", *GOAL_NODE_GROUPS, **options)
        task, learner = with_preset(self.settings(GoalSettings), self.settings(Td3Settings))
        seed = self.settings(GoalRun).seed
        out = self.settings(Wiring).out
        self._running = ExitStack()
        self._running.enter_context(one_core())
        self._agent = Responder(Sweep.of(task, learner, [(seed, learner.g)]))
        self._folder = _own_folder(out)
        self._advance = self._running.enter_context(progress_bar("Training", task.steps or 1))
        self._publish = self.record_publisher(topics.GOAL_ACTION, HISTORY_QOS)
        self.on_record(topics.GOAL_STATE, self._on_state, QoSProfile(depth=10))

    def close(self) -> None:
        with self._running:
            result = self._agent.write_results(self._folder)
        report = self._folder / REPORT
        print(f"{result}\nReport: {report}" if report.exists() else result, flush=True)

    def _on_state(self, data: Any) -> None:
        before, state = self._agent.learner.steps, State.unpack(data)
        if action := self._agent.answer(state):
            self._publish(action)
        self._advance(self._agent.learner.steps - before)
        if self._agent.done:
            self.finish()


def _own_folder(out: str) -> Path:
    """The folder that the system claimed for this run; a node started by hand claims its own."""
    claimed = out and Path(out, SETTINGS).exists() and not Path(out, SUMMARY).exists()
    return Path(out) if claimed else claim_folder(out, "goal")
