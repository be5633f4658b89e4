"""The agent's end of the exchange: the learner and the tests of `cbrl goal`, a state at a time."""

from collections import defaultdict
from pathlib import Path
from typing import Any, cast

from cbrl_ros.arrays import Floats
from cbrl_ros.control.td3 import Td3Cbrl
from cbrl_ros.experiments.goal.exchange import Action, State
from cbrl_ros.experiments.goal.results import describe, write_goal_results
from cbrl_ros.experiments.goal.runs import GoalResult, Sweep
from cbrl_ros.experiments.goal.training import measure, run_of


class Responder:
    def __init__(self, sweep: Sweep) -> None:
        self._sweep, self._tests = sweep, set(sweep.tests)
        self._agent = cast(Td3Cbrl, run_of(sweep).agent)
        self._agent.set_up()
        self._agent.learning, self.learner = True, self._agent.learner
        self._tested: list[int] = []
        self._measures: dict[str, list[Any]] = defaultdict(list)
        self._last: tuple[State, Action] | None = None
        self._ended_runs: set[float] = set()
        self._goals: dict[int, Floats] = {}

    @property
    def done(self) -> bool:
        return self._last is not None and self.learner.steps >= self._sweep.task.steps

    def answer(self, state: State) -> Action | None:
        """The same state gets the same action again, and an older one gets none."""
        if self.done or state.run in self._ended_runs:
            return None
        follows = False
        if self._last:
            last, action = self._last
            if state.run != last.run:
                self._ended_runs.add(last.run)
            elif state.step <= last.step:
                return action if state.step == last.step else None
            follows = (state.run, state.step) == (last.run, last.step + 1)
        if follows:
            self._agent.update(state.action, state.outcome)
        if self.learner.steps in self._tests:
            self._test(state.goal, self.learner.steps in self._sweep.paths_at)
        action = Action(
            state.run, state.step, *self._agent.act(state.outcome.observation)[0].tolist()
        )
        self._last = state, action
        return action

    def write_results(self, folder: Path) -> str:
        """Gives the result in words. A run that was cut short is tested where it stands."""
        if self._last is None:
            return "No state came from goal_sim, so there are no results."
        self._test(self._last[0].goal, with_paths=True)
        sweep, runs = self._sweep, [self.result()]
        write_goal_results(folder, sweep, runs, {k: v.tolist() for k, v in self._goals.items()})
        return describe(sweep, runs)[0]

    def result(self) -> GoalResult:
        return GoalResult.of(*self._sweep.agents[0], self._tested, self._measures)

    def _test(self, goal: Floats, with_paths: bool) -> None:
        if (steps := self.learner.steps) not in self._tested[-1:]:
            self._tested.append(steps)
            for name, value in measure(self._sweep, self._agent, goal, with_paths, True)[0].items():
                self._measures[name].append(value)
            if with_paths:
                self._goals[steps] = goal
