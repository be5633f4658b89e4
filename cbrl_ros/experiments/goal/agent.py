"""The agent's end of the exchange: the learner and the tests of `cbrl goal`, a state at a time."""

from pathlib import Path

from cbrl_ros.arrays import Floats
from cbrl_ros.experiments.goal.exchange import Action, State
from cbrl_ros.experiments.goal.results import describe, write_goal_results
from cbrl_ros.experiments.goal.runs import Job
from cbrl_ros.experiments.goal.training import Record, make_learner


class Agent:
    def __init__(self, job: Job) -> None:
        self._job, self._tests = job, set(job.tests)
        self.learner = make_learner(job)
        self.record = Record(job, self.learner)
        self._last: tuple[State, Action] | None = None
        self._ended_runs: set[float] = set()
        self._goals: dict[int, Floats] = {}

    @property
    def done(self) -> bool:
        return self._last is not None and self.learner.steps >= self._job.task.steps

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
            self.learner.learn(state.action, *state.outcome)
        else:
            self.learner.start(state.outcome.observation)
        if self.learner.steps in self._tests:
            self._test(state.goal, self.learner.steps in self._job.paths_at)
        action = Action(state.run, state.step, *self.learner.act()[0].tolist())
        self._last = state, action
        return action

    def write_results(self, folder: Path) -> str:
        """Gives the result in words. A run that was cut short is tested where it stands."""
        if self._last is None:
            return "No state came from goal_sim, so there are no results."
        self._test(self._last[0].goal, with_paths=True)
        job, runs = self._job, self.record.runs()
        write_goal_results(folder, job, runs, {k: v.tolist() for k, v in self._goals.items()})
        return describe(job, runs)[0]

    def _test(self, goal: Floats, with_paths: bool) -> None:
        if self.learner.steps not in self.record.tests[-1:]:
            self.record.test(goal, with_paths)
            if with_paths:
                self._goals[self.learner.steps] = goal
