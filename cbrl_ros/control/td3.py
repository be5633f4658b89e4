"""TD3-CBRL as an agent. Learning needs torch; driving by a policy does not."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from copy import copy
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any
from uuid import uuid4

import numpy as np
from numpy.typing import NDArray
from typing_extensions import Self

from cbrl_ros.arrays import Floats, grouped, parts_of
from cbrl_ros.control.agent import Agent
from cbrl_ros.control.policy import Policy
from cbrl_ros.control.task_policy import TaskPolicy
from cbrl_ros.control.task_settings import (
    STRUCTURE,
    AgentSettings,
    ReachSettings,
    RobotSettings,
    ScaledSettings,
)
from cbrl_ros.errors import UserError
from cbrl_ros.learning.td3.layers import Layer, LayerMaker, Reservoir, standard_layer
from cbrl_ros.learning.td3.memory import Memory
from cbrl_ros.learning.td3.scaling import Scaling
from cbrl_ros.learning.td3.settings import Td3Settings
from cbrl_ros.learning.td3.size import largest_block, thinned
from cbrl_ros.learning.td3.slow_chaos import SlowChaos
from cbrl_ros.learning.td3.trained import ActorCopies
from cbrl_ros.robot.profile import Profile
from cbrl_ros.sim.environment import Outcome
from cbrl_ros.tasks.reach import Reach
from cbrl_ros.tasks.robot import RobotTask
from cbrl_ros.tasks.survey import needed_memory
from cbrl_ros.tasks.task import Task

if TYPE_CHECKING:
    from cbrl_ros.learning.td3.actors import Actors
    from cbrl_ros.learning.td3.learner import Learner
    from cbrl_ros.learning.td3.networks import Network

STORED_STEPS = 2000  # of experience, in the policy of a robot
ONLINE_BUFFER = 20_000  # a save copies it, between two control steps
GOING_ON_SHARE, LAST_SHARE = 0.2, 0.05  # of the learning rates: from a policy, and at the end
SECTORS = 18  # more ranges would drown the rest of the observation
EXPLORING_SHARE = 0.4  # of the training, over which the slow chaos fades


class Td3Cbrl(Agent):
    """a = tanh(R [x; u]),  x ← tanh(g W x + V u),  with R trained by TD3

    The actor reads out a chaotic reservoir x and the observation u, and draws no noise. Where the
    past helps to predict a task, u also holds a memory of it. Its settings are those of `cbrl gym`,
    with defaults that suit the task.
    `layer(settings, seeds, inputs, g)` builds reservoirs of your own; `network` replaces R.
    """

    kind, settings_type, structure = "td3", AgentSettings, STRUCTURE
    warmup_steps = 1000  # in which only the critics learn; at most a fifth of the training

    def __init__(
        self,
        robot: str | Path | Profile | None = None,
        seed: int = 0,
        *,
        layer: LayerMaker = standard_layer,
        network: "Network | None" = None,
        **settings: Any,
    ) -> None:
        super().__init__(robot, seed, **settings)
        self.layer, self.network = layer, network
        self.radii: Sequence[float] = ()  # one g for each seed, in place of the setting
        self.memory: Memory | None = None

    def attach(self, task: Task) -> Self:
        first = self.task is None and self.origin is None
        super().attach(task)
        if isinstance(self.task, Reach) and self.origin is None:
            self.task.sectors = SECTORS
        if first:
            of_robot = ReachSettings if isinstance(task, Reach) else RobotSettings
            usual = of_robot if isinstance(task, RobotTask) else AgentSettings
            given = self.settings.model_dump(exclude_unset=True)
            if self.network and self.task.scaling:  # it has a fixed number of inputs
                given.setdefault("memory", 0)
            self.settings = (usual if self.task.scaling else Td3Settings).checked(given)
            if self.settings.additions.memory:
                self.memory = needed_memory(self.task, self.settings.memory)
        return self

    def setup(self) -> None:
        if self.task and not self.origin:
            self._scaling = self.task.scaling
        else:
            self._scaling, self.memory = self._stored.scaling, self._stored.actor.memory
        self._action: tuple[Floats, Floats] = np.empty(0), np.empty(0)
        self._has_seen = False

    @cached_property
    def _stored(self) -> TaskPolicy:
        return TaskPolicy.of(self._origin)

    @cached_property
    def _actors(self) -> "Actors | ActorCopies":
        return self._frozen_actors(1)

    @cached_property
    def learner(self) -> "Learner":
        from cbrl_ros.learning.td3.learner import Learner

        settings, inputs = self.settings, self.task.observation_size + bool(self._scaling)
        actions = self.task.action_size
        explores = settings.additions.slow_chaos and settings.actor == "reservoir"
        learner = Learner(
            settings,
            self.seeds,
            inputs,
            actions,
            layer=self._layer(inputs + (self.memory.size if self.memory else 0)),
            actor=self.network,
            memory=self.memory,
            chaos=SlowChaos(self.seeds, actions, self._radii) if explores else None,
        )
        learner.update.actor.decay = getattr(settings, "actor_decay", 0.0)
        if self.origin:
            state = parts_of(self.origin.arrays, "training")
            if not state:
                raise UserError(f"{self.origin.source} holds no critics, so it cannot learn on.")
            rows = thinned(state, settings.buffer_size).items()
            learner.restore({k: v.repeat(len(self.seeds), 0) if v.ndim else v for k, v in rows})
            self._set_rates(learner, GOING_ON_SHARE, GOING_ON_SHARE)
        return learner

    def act(self, observation: Floats) -> Floats:
        if not self.learning:
            own = self._actors(self._scaled(observation).reshape(*self._actors.shape, -1))
            return self._unscaled(own.reshape(len(observation), -1))
        if not self._has_seen:
            self.learner.start(self._scaled(observation))
        vars(self).pop("_actors", None)  # they are about to be out of date
        self._has_seen, own = False, self.learner.act()
        self._action = own, self._unscaled(own)
        return self._action[1]

    def update(self, action: Floats, outcome: Outcome) -> None:
        reward, observation, terminated, truncated, final = outcome
        seen = self._scaled(observation)
        final = self._scaled(final) if truncated.any() else seen
        if self._scaling:
            reward = reward / self._scaling.reward_unit
        own, given = self._action  # a recording gives other actions, of a robot, which are unscaled
        self.learner.learn(
            own if action is given else action, reward, seen, terminated, truncated, final
        )
        self._has_seen = True

    def interrupt(self) -> None:
        self._has_seen = False
        if self.memory and "_actors" in vars(self):
            self._actors.reset()

    def schedule(self, step: int, steps: int) -> None:
        """The slow chaos fades, and then the learning rates. On the paper's task they stay."""
        if self._scaling:
            share = min(1.0, LAST_SHARE + 2 * (1 - step / steps))
            share *= GOING_ON_SHARE if self.origin else 1.0
            self._set_rates(
                self.learner, share * (step >= min(self.warmup_steps, steps // 5)), share
            )
            strength = self.settings.slow_chaos * (GOING_ON_SHARE if self.origin else 1.0)
            self.learner.exploration = (
                strength * max(0.0, 1 - step / (EXPLORING_SHARE * steps)) ** 2
            )

    def prepare_to_learn_online(self) -> None:
        size = max(min(self.settings.buffer_size, ONLINE_BUFFER), self.settings.batch_size)
        self.settings = self.settings.changed(buffer_size=size)
        self.set_up()
        self.learner  # noqa: B018 (builds it)

    def for_rows(self, rows: Sequence[int]) -> Self:
        other = super().for_rows(rows)
        other.radii = [self.radii[row] for row in rows if self.radii]
        return other

    def frozen(self, seeds: Sequence[int]) -> Self:
        self.set_up()
        other = copy(self)
        other.seeds, other.learning = [*seeds] * len(self.seeds), False
        other._actors = self._frozen_actors(len(seeds))
        return other

    @property
    def has_policy(self) -> bool:
        return self.layer is standard_layer and self.network is None

    def policies(self) -> list[Policy]:
        """That of a robot also holds the critics and some experience, to go on learning from."""
        if not self.has_policy:
            raise UserError("A policy file holds no code, so none holds your layer or network.")
        self.set_up()
        if self.origin and "learner" not in vars(self):
            return [self.origin] * len(self.seeds)
        state, most = {}, max(STORED_STEPS, self.settings.batch_size)
        if isinstance(self.task, RobotTask):
            state = thinned(self.learner.state(), most)
        scaling = vars(self._scaling) if self._scaling else {}
        return [
            self._policy(
                grouped(
                    scaling=scaling,
                    actor=self.learner.trained(row).arrays(),
                    training={k: v[[row]] if v.ndim else v for k, v in state.items()},
                )
            )
            for row in range(len(self.seeds))
        ]

    def state(self) -> dict[str, NDArray]:
        """With what was measured of the task, which another survey might find otherwise."""
        measured = {"scaling": self._scaling, "memory": self.memory}
        return self.learner.state() | grouped(**{k: vars(v) for k, v in measured.items() if v})

    def restore(self, state: Mapping[str, NDArray]) -> None:
        if scaling := parts_of(state, "scaling"):
            memory = parts_of(state, "memory")
            self._scaling = Scaling(**scaling)  # type: ignore[arg-type]
            self.memory = Memory(**memory) if memory else None
            self.discard()
        self.learner.restore(state)
        self._has_seen = True

    def identity(self) -> list[object]:
        """A user's own code may have changed since a kill, so its work is never resumed."""
        return [*super().identity(), self.radii, self.warmup_steps, self.has_policy or uuid4().hex]

    def largest_block(self, steps: int) -> int:
        import_module("cbrl_ros.learning.td3.learner").check_device(self.settings)
        return largest_block(
            self.settings, self.task.observation_size, self.task.action_size, steps
        )

    def computing(self) -> AbstractContextManager[object]:
        context: Any = import_module("cbrl_ros.learning.td3.kernels").one_core()
        return context

    @property
    def _radii(self) -> Sequence[float]:
        return self.radii or [self.settings.g] * len(self.seeds)

    def _scaled(self, observation: Floats) -> Floats:
        return self._scaling.observation(observation) if self._scaling else observation

    def _unscaled(self, action: Floats) -> Floats:
        return self._scaling.action(action) if self._scaling else action

    def _frozen_actors(self, copies: int) -> "Actors | ActorCopies":
        if self.origin and "learner" not in vars(self):
            return ActorCopies(self._stored.actor, copies * len(self.seeds))
        return self.learner.policy(copies)

    def _layer(self, inputs: int) -> Layer:
        settings, count = self.settings, len(self.seeds)
        if self.origin and "recurrent" in (arrays := parts_of(self.origin.arrays, "actor")):
            return Reservoir(
                arrays["recurrent"].repeat(count, 0), arrays["inputs"].repeat(count, 0)
            )
        if self._scaling:  # input_weight is then the deviation of a unit's input
            bound = settings.input_weight * (3 / inputs) ** 0.5
            settings = settings.model_copy(update={"input_weight": bound})
        return self.layer(settings, self.seeds, inputs, self._radii)

    def _set_rates(self, learner: "Learner", actor_share: float, critic_share: float) -> None:
        learner.update.actor.rate = actor_share * self.settings.actor_rate
        learner.update.critics.rate = critic_share * self.settings.critic_rate

    def _assume_task(self) -> None:
        """Its policy file holds all that acting needs."""

    def _stored_settings(self, policy: Policy) -> Td3Settings:
        """On the user's device, whichever it was trained on."""
        self.origin = policy
        group = ScaledSettings if self._stored.scaling else Td3Settings
        return group.checked({**policy.settings, "device": "cpu"})
