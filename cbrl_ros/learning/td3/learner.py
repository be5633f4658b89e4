"""One TD3 learner for a population of independent agents; one agent is a population of one."""

from collections.abc import Mapping, Sequence
from math import isfinite

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from cbrl_ros.arrays import Flags, Floats, checked_array
from cbrl_ros.errors import UserError
from cbrl_ros.learning.td3.actors import Actors
from cbrl_ros.learning.td3.draws import Draws, Purpose
from cbrl_ros.learning.td3.layers import Layer, of_one_agent, standard_layer
from cbrl_ros.learning.td3.memory import Memory
from cbrl_ros.learning.td3.networks import Network, Perceptron
from cbrl_ros.learning.td3.replay import Replay
from cbrl_ros.learning.td3.settings import Td3Settings
from cbrl_ros.learning.td3.slow_chaos import SlowChaos
from cbrl_ros.learning.td3.trained import TrainedActor
from cbrl_ros.learning.td3.update import Update

STATE_VERSION = 1
# Above this, the rewards that follow tell of the chaos and not of the actor, so they are left out.
MOST_EXPLORATION_IN_A_RETURN = 0.3


def check_device(settings: Td3Settings) -> None:
    if settings.device == "cuda" and not torch.cuda.is_available():
        raise UserError("device is cuda, but torch finds no CUDA device; use device cpu.")


class Learner:
    """Call `start` once, then `act` and `learn` in turn.

    Arrays are numpy's, with one row for each seed. Actions lie in [-1, 1]. `layer` and `actor`
    take the place of the fixed layer and the trained network that `settings.actor` names. The
    readout of `memory` joins the observation, so `layer` must take that many more inputs. The
    output of `chaos`, times the attribute `exploration`, is added to the actions.
    """

    def __init__(
        self,
        settings: Td3Settings,
        seeds: Sequence[int],
        observation_size: int,
        action_size: int,
        *,
        layer: Layer | None = None,
        actor: Network | None = None,
        memory: Memory | None = None,
        chaos: SlowChaos | None = None,
    ) -> None:
        check_device(settings)
        self.settings, self.seeds = settings, list(seeds)
        self._observation_size, self._action_size = observation_size, action_size
        self.memory, self._chaos, self.exploration = memory, chaos, 0.0
        observation_size += memory.size if memory else 0
        self.layer = layer or standard_layer(settings, self.seeds, observation_size)
        inputs = self.layer.size + observation_size
        hidden = [] if settings.has_readout else [settings.actor_units]
        actor = actor or Perceptron(
            [inputs, *hidden, action_size],
            bias=bool(hidden),
            saturation_cost=settings.additions.saturation_cost,
        )
        seen = inputs if settings.critic_input == "reservoir" else observation_size
        self.replay = Replay(settings, len(self.seeds), inputs + 1, action_size)
        self.update = Update(settings, self.seeds, actor, self.replay, seen + 1)
        self._policy = self._policy_on(self.update.actor.weights, episodes=1)
        self._features = self._policy.features[:, 0]
        self._noise = Draws(self.seeds, Purpose.ACTION_NOISE, (action_size,), normal=True)

    @property
    def steps(self) -> int:
        return self.replay.added

    def start(self, observation: Floats) -> None:
        """Begins an episode for every agent, and learns nothing from the way there."""
        observation = self._checked(observation, "The observation", self._observation_size)
        self._forget(np.ones(len(self.seeds), bool))
        self.replay.episode_steps[:] = 0
        self._policy.see(observation[:, None])

    def act(self) -> Floats:
        action = self._policy.act()[:, 0]
        if self.settings.actor == "mlp-noise":
            action += self.settings.action_noise * self._noise.at(self.steps)
            action.clip(-1, 1, out=action)
        if self._chaos and self.exploration:
            action = np.minimum(np.maximum(action + self.exploration * self._chaos.output, -1), 1)
        return action

    def learn(
        self,
        action: Floats,
        reward: Floats,
        observation: Floats,
        terminated: Flags,
        truncated: Flags,
        final_observation: Floats,
    ) -> None:
        """Learns from the step in which `action` was carried out.

        Where an episode ended, `observation` is the first of the next. `final_observation` is read
        only where it was `truncated`: a time-out is not terminal, so its last state has a value.
        A wrong shape, or a number that is not finite, is refused before anything changes.
        """
        action = self._checked(action, "The action", self._action_size)
        reward = self._checked(reward, "The reward")
        observation = self._checked(observation, "The observation", self._observation_size)
        terminated, truncated = np.asarray(terminated, bool), np.asarray(truncated, bool)
        if not terminated.shape == truncated.shape == reward.shape:
            raise UserError(f"terminated and truncated must be flags of shape {reward.shape}.")
        if timed_out := np.count_nonzero(truncated):
            if np.shape(final_observation) == observation.shape:
                final_observation = np.where(truncated[:, None], final_observation, 0)
            final_observation = self._checked(
                final_observation, "The final observation", self._observation_size
            )

        actions, features, rewards, discounts, next_features = self.replay.pending
        actions[:], features[:], rewards[:, 0] = action, self._features, reward
        discounts[:, 0] = np.where(terminated, 0, self.settings.discount)
        if self._policy.recall:
            self._policy.recall.did(actions[:, None])
        final = self._policy.preview(final_observation[:, None]) if timed_out else None
        ended = terminated | truncated
        if any_ended := np.count_nonzero(ended):
            self._forget(ended)
        self._policy.see(observation[:, None])
        next_features[:] = self._features
        if final is not None:
            next_features[truncated] = final[truncated, 0]
        if self._chaos and self.exploration > MOST_EXPLORATION_IN_A_RETURN:
            self.replay.episode_steps[:] = 0
        self.replay.add()
        if any_ended:
            self.replay.episode_steps[ended] = 0
        if self._chaos and self.exploration:
            self._chaos.step()
        self.update()

    def policy(self, episodes: int = 1) -> Actors:
        """The actors as they are now, without noise. Using it does not disturb training."""
        return self._policy_on(self.update.actor.weights.clone(), episodes)

    def trained(self, agent: int = 0) -> TrainedActor:
        """A copy of one agent's actor that runs without torch."""
        matrices = [matrix[agent] for matrix in self._actor_matrices()]
        layer = of_one_agent(self.layer, agent)
        return TrainedActor(layer, matrices, self.settings.bypass_gain, self.memory)

    def readout(self) -> Floats:
        """W in a = tanh(W [x; u]), as (agents, actions, layer size + observation size)."""
        if not self.settings.has_readout:
            raise ValueError("an MLP has no linear readout")
        weights = self._actor_matrices()[0][..., :-1]
        weights[..., self.layer.size :] *= self.settings.bypass_gain
        return weights

    def state(self) -> dict[str, NDArray]:
        """All that training has changed, as plain arrays for `numpy.savez`."""
        counters = {"version": STATE_VERSION, "steps": self.steps, "tick": self._policy.tick}
        return {name: np.array(value) for name, value in counters.items()} | {
            name: tensor.numpy(force=True).copy()
            for name, tensor in self._tensors(len(self.replay)).items()
        }

    def restore(self, state: Mapping[str, NDArray]) -> None:
        """Carries on exactly from `state`, in a learner that was built as that one was."""
        if state.get("version") != STATE_VERSION:
            raise UserError("This is no TD3 state of a known version; update cbrl_ros.")
        steps = int(state["steps"])
        tensors = self._tensors(min(steps, self.settings.buffer_size))
        arrays = {name: state.get(name) for name in tensors}
        for name, array in arrays.items():
            if array is None or array.shape != tensors[name].shape:
                raise UserError(
                    f"The saved {name} do not fit this learner; use the seeds and settings "
                    "that they were saved with."
                )
        for name, array in arrays.items():
            tensors[name].copy_(torch.tensor(array))
        self.replay.added, self._policy.tick = steps, int(state["tick"])

    def _actor_matrices(self) -> list[Floats]:
        """Copies (agents, outputs, inputs and bias) of the actor's layers."""
        network = self.update.actor_network
        if not isinstance(network, Perceptron):
            raise ValueError("an actor of your own runs only in torch; use policy()")
        bias_column = [(0, 0), (0, 0), (0, 0 if network.bias else 1)]
        matrices = network.matrices(self.update.actor.weights)
        return [np.pad(matrix[:, 0].numpy(force=True), bias_column) for matrix in matrices]

    def _tensors(self, records: int) -> dict[str, Tensor]:
        arrays = {
            "features": self._features,
            "memory": self._policy.recall and self._policy.recall.state,
            "chaos": self._chaos and self._chaos.state,
            "episode_steps": self.replay.episode_steps if self.replay.return_steps > 1 else None,
        }
        return {
            **{name: torch.from_numpy(part) for name, part in arrays.items() if part is not None},
            "records": self.replay.records[:, :records],
            "targets": self.update.targets,
            **{f"actor_{name}": part for name, part in self.update.actor.tensors().items()},
            **{f"critic_{name}": part for name, part in self.update.critics.tensors().items()},
        }

    def _checked(self, values: Floats, what: str, *columns: int) -> Floats:
        shape = (len(self.seeds), *columns)
        is_plain = type(values) is np.ndarray and values.shape == shape and values.dtype.kind == "f"
        # One product is the quickest way to find a NaN, and this runs at every step.
        if is_plain and isfinite(np.vdot(values, values)):
            return values
        return checked_array(values, shape, what)

    def _forget(self, agents: Flags) -> None:
        if self._policy.recall:
            self._policy.recall.forget(agents)
        if self.settings.reset_reservoir:
            self._policy.forget(agents)

    def _policy_on(self, weights: Tensor, episodes: int) -> Actors:
        actor, gain = self.update.actor_network, self.settings.bypass_gain
        return Actors(
            self.layer, actor, weights, self._observation_size, episodes, gain, self.memory
        )
