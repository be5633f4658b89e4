"""The TD3 learner, fitted to a task: it works in the task's units, and ends as policy files."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cbrl_ros.arrays import Flags, Floats
from cbrl_ros.control.task_policy import TaskPolicy
from cbrl_ros.control.task_settings import AgentSettings
from cbrl_ros.learning.td3.layers import Layer, LayerMaker, Reservoir, standard_layer
from cbrl_ros.learning.td3.learner import Learner
from cbrl_ros.learning.td3.networks import Network
from cbrl_ros.learning.td3.scaling import Scaling

REMEMBERED_STEPS = 2000
GOING_ON_PACE = 0.2  # of the learning rates, for an agent that starts from a policy


@dataclass(frozen=True)
class Design:
    """All that makes an agent, but for its seed. With `start`, it goes on from that policy."""

    task: Mapping[str, Any]
    settings: AgentSettings
    scaling: Scaling
    layer: LayerMaker = standard_layer
    network: Network | None = None
    start: TaskPolicy | None = None

    @property
    def has_own_code(self) -> bool:
        return self.layer is not standard_layer or self.network is not None


class TaskAgents:
    """One independent agent for each seed. Call `start`, then `act` and `learn` in turn."""

    def __init__(self, design: Design, seeds: Sequence[int]) -> None:
        self._design, self._scaling = design, design.scaling
        sizes = design.scaling.inputs, design.scaling.lowest_action.size
        self.learner = Learner(
            design.settings, seeds, *sizes, layer=self._layer(seeds), actor=design.network
        )
        self.learner.update.actor.decay = design.settings.actor_decay
        if design.start:
            state = _thinned(design.start.training, design.settings.buffer_size).items()
            self.learner.restore({k: v.repeat(len(seeds), 0) if v.ndim else v for k, v in state})

    def set_pace(self, share: float, critics_only: bool = False) -> None:
        """Learns at this share of the learning rates."""
        update, settings = self.learner.update, self._design.settings
        update.actor.rate = 0.0 if critics_only else share * settings.actor_rate
        update.critics.rate = share * settings.critic_rate

    def start(self, observation: Floats) -> None:
        self.learner.start(self._scaling.observation(observation))

    def act(self) -> Floats:
        self._action = self.learner.act()
        return self._scaling.action(self._action)

    def learn(
        self,
        reward: Floats,
        observation: Floats,
        terminated: Flags,
        truncated: Flags,
        final_observation: Floats,
    ) -> None:
        """As `Learner.learn`, for the last action."""
        seen = self._scaling.observation(observation)
        final = self._scaling.observation(final_observation) if truncated.any() else seen
        reward = reward / self._scaling.reward_unit
        self.learner.learn(self._action, reward, seen, terminated, truncated, final)

    def frozen(self, episodes: int) -> Callable[[Floats], Floats]:
        """Copies that map observations (agents × episodes, n) to actions, and do not learn."""
        policy, scaling = self.learner.policy(episodes), self._scaling

        def act(observation: Floats) -> Floats:
            seen = scaling.observation(observation).reshape(-1, episodes, scaling.inputs)
            return scaling.action(policy(seen).reshape(len(observation), -1))

        return act

    def brief_state(self) -> dict[str, NDArray]:
        """The learner's state, with only an even sample of its experience."""
        return _thinned(
            self.learner.state(), max(REMEMBERED_STEPS, self._design.settings.batch_size)
        )

    def policies(self, with_training: bool) -> list[TaskPolicy]:
        design, state = self._design, self.brief_state() if with_training else {}
        return [
            TaskPolicy(
                design.task,
                design.settings,
                design.scaling,
                self.learner.trained(agent),
                {name: part[[agent]] if part.ndim else part for name, part in state.items()},
            )
            for agent in range(len(self.learner.seeds))
        ]

    def _layer(self, seeds: Sequence[int]) -> Layer:
        design, inputs = self._design, self._scaling.inputs
        if design.start and "recurrent" in (arrays := design.start.actor.arrays()):
            count = len(seeds)
            return Reservoir(
                arrays["recurrent"].repeat(count, 0), arrays["inputs"].repeat(count, 0)
            )
        bound = design.settings.input_weight * (3 / inputs) ** 0.5
        settings = design.settings.model_copy(update={"input_weight": bound})
        return design.layer(settings, seeds, inputs, [settings.g] * len(seeds))


def _thinned(state: Mapping[str, NDArray], most: int) -> dict[str, NDArray]:
    stored = state["records"].shape[1]
    sample = state["records"][:, np.linspace(0, stored - 1, min(stored, most)).astype(int)]
    return {**state, "records": sample, "steps": np.array(sample.shape[1])}
