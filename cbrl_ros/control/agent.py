"""What every agent is, and the one loop in which it learns."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from copy import copy
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import Any, ClassVar

from numpy.typing import ArrayLike, NDArray
from threadpoolctl import threadpool_limits
from typing_extensions import Self

from cbrl_ros.arrays import Floats, checked_array
from cbrl_ros.control.policy import Policy, blaming, describe_robot
from cbrl_ros.errors import Notice, UserError
from cbrl_ros.robot.profile import Profile, load_profile
from cbrl_ros.seeds import checked_seeds
from cbrl_ros.settings import Settings, setting
from cbrl_ros.sim.environment import Outcome
from cbrl_ros.tasks.episodes import RobotState
from cbrl_ros.tasks.history import StepHistory
from cbrl_ros.tasks.robot import RobotTask
from cbrl_ros.tasks.task import Task

STRETCH = 100  # steps between looks at the schedule, the clock and the signals


class Duration(Settings):
    steps: int = setting(..., "Length of training.", low=0, high=100_000_000)


class Agent(ABC):
    """Independent learners, one for each of `seeds`; arrays have a row for each.

    To write one, subclass this. Fill `arrays` in `setup`, read them in `act`, and change them in
    `update`. Whatever is in `arrays` is saved, resumed and tested. Give it options by naming a
    subclass of `Settings` as its `settings_type`; those are saved too.
    """

    kinds: ClassVar[dict[str, type["Agent"]]] = {}
    kind: ClassVar[str]  # its name in policy files
    settings_type: ClassVar[type[Settings]] = Settings
    structure: ClassVar[tuple[str, ...]] = ()  # settings that cannot change once a policy exists

    def __init_subclass__(cls) -> None:
        cls.kind = vars(cls).get("kind", cls.__name__)
        Agent.kinds[cls.kind] = cls

    def __init__(
        self, robot: str | Path | Profile | None = None, seed: int = 0, **settings: Any
    ) -> None:
        """Without `robot`, it takes the task's."""
        self.profile = None if robot is None else load_profile(robot)
        self.seeds = checked_seeds([seed])
        self.settings: Any = self.settings_type.checked(settings)
        self.origin: Policy | None = None
        self.task: Any = None
        self.arrays: dict[str, NDArray] = {}
        self.learning = self._is_set_up = False

    @classmethod
    def from_policy(cls, policy: Policy, seed: int = 0, **settings: Any) -> Self:
        """Goes on from `policy`. A setting that is given wins over the stored one."""
        agent = cls(robot=policy.profile, seed=seed, **settings)
        with blaming(policy.source):
            stored = agent._stored_settings(policy)
        agent.origin, agent.settings = policy, stored.of_policy_with(agent.settings, cls.structure)
        return agent

    def learn(self, task: Task, steps: int) -> Self:
        """Learns in `task` for so many steps. A later call goes on from there."""
        steps = Duration.checked({"steps": steps}).steps
        self.attach(task)
        with Rollout.of(self) as rollout:
            rollout.run(steps, learning_steps=steps)
        self.learning = False
        return self

    def save(self, path: str | Path) -> None:
        """Writes a policy file, which `cbrl_ros.load` and every command's --policy read."""
        self.policies()[0].save(path)

    def __call__(self, observation: ArrayLike) -> Floats:
        """The action for one observation, as a Gymnasium task gives it. Nothing is learned."""
        self.set_up()
        size = (self.task.description() if self.task else self._origin.task)["observation_size"]
        self.learning = False
        action: Floats = self.act(checked_array(observation, (size,), "The observation")[None])[0]
        return action

    def setup(self) -> None:  # noqa: B027
        """Builds what it learns in, from `task`, `settings` and `seeds`."""

    @abstractmethod
    def act(self, observation: Floats) -> Floats:
        """Actions for the task's observations. It may explore while `learning` is set."""

    def act_in(self, state: RobotState) -> Floats:
        """For a host that has a robot's state, of which the observation shows only a part."""
        return self.act(self.task.observe(state))

    def update(self, action: Floats, outcome: Outcome) -> None:  # noqa: B027
        """Learns from the step that followed the last `act`, in which `action` was carried out."""

    def interrupt(self) -> None:  # noqa: B027
        """The next observation does not follow from the last step."""

    def schedule(self, step: int, steps: int) -> None:  # noqa: B027
        """Training has come to `step` of `steps`."""

    def prepare_to_learn_online(self) -> None:  # noqa: B027
        """It will learn beside a control loop, which nothing may hold up once the robot moves."""

    def step(self, environment: Any) -> Floats:
        observation = environment.observe()
        shape = len(observation), self.task.action_size
        action = checked_array(self.act(observation), shape, f"The actions of {self.kind}")
        outcome = environment.step(action)
        if self.learning:
            self.update(action, outcome)
        return action

    def attach(self, task: Task) -> Self:
        """Takes `task` as its own, or says why it does not fit."""
        if not isinstance(task, Task):
            raise UserError(f"{task!r} is no task; make one with cbrl_ros.make.")
        known = self.policies()[0] if self._is_set_up and self.has_policy else self.origin
        task = task.adapted(self.profile, known.task if known else {})
        if known:
            _check_fit(known, task)
        if isinstance(task, RobotTask) and task.profile != self.profile:
            self.origin, self.profile, self._is_set_up = known, task.profile, False
        self.task = task
        for notice in self.notices():
            warnings.warn(notice, Notice, stacklevel=3)
        return self

    def notices(self) -> list[str]:
        return self.origin.body_notices(self.profile) if self.origin and self.profile else []

    def set_up(self) -> None:
        if not self._is_set_up:
            if self.task is None:
                self._assume_task()
            self.discard()
            self._is_set_up = True
            self.setup()
            for name in self.arrays if self.origin else ():
                self.arrays[name] = self._origin.arrays[name][None].repeat(len(self.seeds), axis=0)

    def discard(self) -> None:
        """Drops what it has built, which includes each `cached_property`."""
        self.arrays = {}
        for name in [*vars(self)]:
            if isinstance(getattr(type(self), name, None), cached_property):
                delattr(self, name)

    def for_seeds(self, seeds: Sequence[int]) -> Self:
        """A population that starts where this agent now is."""
        other = copy(self)
        other.origin = self.policies()[0] if self._is_set_up else self.origin
        other.seeds, other._is_set_up, other.learning = list(seeds), False, False
        other.discard()
        return other

    def for_rows(self, rows: Sequence[int]) -> Self:
        return self.for_seeds([self.seeds[row] for row in rows])

    def frozen(self, seeds: Sequence[int]) -> Self:
        """Copies that do not learn: of each of its rows, one for each of `seeds`."""
        self.set_up()
        other = copy(self)
        other.seeds, other._is_set_up, other.origin = [*seeds] * len(self.seeds), False, None
        other.learning = False
        other.set_up()
        other.arrays = {name: rows.repeat(len(seeds), 0) for name, rows in self.arrays.items()}
        return other

    @property
    def has_policy(self) -> bool:
        return True

    def policies(self) -> list[Policy]:
        """A copy of what each seed has learned."""
        self.set_up()
        rows = range(len(self.seeds))
        return [self._policy({k: v[row].copy() for k, v in self.arrays.items()}) for row in rows]

    def state(self) -> dict[str, NDArray]:
        """All that training has changed, for a checkpoint."""
        return self.arrays

    def restore(self, state: Mapping[str, NDArray]) -> None:
        self.arrays = dict(state)

    def identity(self) -> list[object]:
        """All that decides a run's results but the policy that it starts from, as JSON."""
        return [self.kind, self.settings.model_dump(), self.seeds]

    def largest_block(self, steps: int) -> int:
        """The most seeds that are worth training side by side."""
        return 64

    def computing(self) -> AbstractContextManager[object]:
        """Its matrices are small: threads inside one product cost more than they give."""
        return threadpool_limits(1)

    @property
    def _origin(self) -> Policy:
        if self.origin is None:
            raise UserError("The agent has no task yet; let it learn first.")
        return self.origin

    def _assume_task(self) -> None:
        """With no task attached, the policy file's description of one stands in."""
        described = self._origin.task
        self.task = SimpleNamespace(**described, description=lambda: dict(described))

    def _stored_settings(self, policy: Policy) -> Settings:
        return self.settings_type.checked(policy.settings)

    def _policy(self, arrays: Mapping[str, NDArray], tuning: Settings | None = None) -> Policy:
        task = self.task.description() if self.task else self._origin.task
        robot = describe_robot(self.profile) if self.profile and "turn_share" in task else {}
        robot = robot or (dict(self.origin.robot) if self.origin else {})
        numbers = tuning.model_dump() if tuning else {}
        return Policy(self.kind, task, robot, self.settings.model_dump(), numbers, arrays)


class Rollout:
    """An agent at work in its task."""

    def __init__(self, agent: Agent, environment: Any, history: StepHistory | None = None) -> None:
        self.agent, self.environment, self.history, self.step = agent, environment, history, 0
        agent.set_up()
        agent.interrupt()

    @classmethod
    @contextmanager
    def of(cls, agent: Agent) -> Iterator[Self]:
        with agent.computing(), closing(agent.task.begin(agent.seeds)) as environment:
            yield cls(agent, environment)

    def advance(self, end: int, learning_steps: int) -> None:
        """One stretch toward step `end`. The agent learns in the first `learning_steps`."""
        agent, environment, history = self.agent, self.environment, self.history
        agent.learning = self.step < learning_steps
        end = min(end, (self.step // STRETCH + 1) * STRETCH)
        if agent.learning:
            end = min(end, learning_steps)
            agent.schedule(self.step, learning_steps)
        for step in range(self.step, end):
            action = agent.step(environment)
            if history:
                history.add(step, action)
        self.step = end

    def run(self, steps: int, learning_steps: int) -> Any:
        while self.step < steps:
            self.advance(steps, learning_steps)


def _check_fit(policy: Policy, task: Task) -> None:
    made_for, wanted = policy.task, task.description()
    if policy.robot and isinstance(task, RobotTask):
        policy.check_sensors(task.profile)
    if any(made_for.get(size) != wanted[size] for size in ("observation_size", "action_size")):
        raise UserError(
            f"{policy.source} holds the {policy.kind.upper()} policy of the task "
            f"'{made_for.get('name')}', which does not fit '{task.name}'; learn one for that."
        )
