"""Acting: from observations, through the fixed layer and the actor, to actions."""

import numpy as np
import torch
from torch import Tensor

from cbrl_ros.arrays import Flags, Floats
from cbrl_ros.learning.td3.kernels import joined
from cbrl_ros.learning.td3.layers import Layer
from cbrl_ros.learning.td3.memory import Memory, Recall
from cbrl_ros.learning.td3.networks import Network


class Actors:
    """Runs several episodes of each agent side by side, and changes no weights.

    Arrays are (agents, episodes, ...). `features` holds what the actor reads: the layer's state,
    the observation, the readout of any memory, and a constant 1.
    """

    def __init__(
        self,
        layer: Layer,
        actor: Network,
        weights: Tensor,
        observation_size: int,
        episodes: int,
        bypass_gain: float,
        memory: Memory | None = None,
    ) -> None:
        self._layer, self._gain = layer, np.float32(bypass_gain)
        self.shape = (len(weights), episodes)
        self.recall = memory and Recall(memory, self.shape, observation_size)
        width = layer.size + observation_size + (memory.size if memory else 0) + 1
        self.features = np.ones((*self.shape, width), np.float32)
        self.state = self.features[..., : layer.size]
        self.state[:] = 0
        self.tick = 0
        self._bypass = self.features[..., layer.size : -1]
        self._on_host = torch.from_numpy(self.features).mT.unsqueeze(1)
        self._inputs = self._on_host.to(weights.device)
        bound = actor.bind(weights, self._inputs)
        self._forward, self._outputs = joined(bound.forward), bound.outputs[:, 0].mT
        self._outputs_on_host = self._outputs.cpu()
        self._actions = self._outputs_on_host.numpy()

    def forget(self, episodes: Flags) -> None:
        self.state[episodes] = 0

    def reset(self) -> None:
        """All episodes begin anew."""
        self.state[:] = 0
        if self.recall:
            self.recall.state[:] = 0

    def see(self, observation: Floats) -> None:
        observation = np.asarray(observation, np.float32)
        if self.recall:
            observation = self.recall.see(observation)
        self.state[:] = self._layer.step(self.state, observation, self.tick)
        np.multiply(observation, self._gain, out=self._bypass)
        self.tick += 1

    def preview(self, observation: Floats) -> Floats:
        """The features that `see` would give."""
        changed = [self.features, *([self.recall.state] if self.recall else [])]
        before = [array.copy() for array in changed]
        self.see(observation)
        after = self.features.copy()
        for array, values in zip(changed, before, strict=True):
            array[:] = values
        self.tick -= 1
        return after

    def act(self) -> Floats:
        if self._inputs is not self._on_host:
            self._inputs.copy_(self._on_host)
        self._forward()
        if self._outputs_on_host is not self._outputs:
            self._outputs_on_host.copy_(self._outputs)
        return self._actions.copy()

    def __call__(self, observation: Floats) -> Floats:
        self.see(observation)
        action = self.act()
        if self.recall:
            self.recall.did(action)
        return action
