"""One agent's trained actor, which needs only numpy."""

from collections.abc import Mapping, Sequence
from copy import copy

import numpy as np
from numpy.typing import ArrayLike, NDArray
from typing_extensions import Self

from cbrl_ros.arrays import Floats, checked_array, grouped, parts_of
from cbrl_ros.errors import UserError
from cbrl_ros.learning.td3.layers import Layer, NoLayer, RandomLayer, Reservoir
from cbrl_ros.learning.td3.memory import Memory, Recall

FORMAT_VERSION = 1


class TrainedActor:
    """Maps one observation to one action. Call `reset` at the start of an episode.

    `layer` holds one agent. Each of `matrices` is a tanh layer, with its biases in the last column.
    """

    def __init__(
        self,
        layer: Layer,
        matrices: Sequence[Floats],
        bypass_gain: float,
        memory: Memory | None = None,
    ) -> None:
        self._layer, self._matrices, self._gain = layer, list(matrices), np.float32(bypass_gain)
        self.memory = memory
        self.observation_size = matrices[0].shape[1] - layer.size - 1
        self.observation_size -= memory.size if memory else 0
        self.action_size = len(matrices[-1])
        self._tick = 0
        self.reset()

    def reset(self) -> None:
        self._state: Floats = np.zeros((1, 1, self._layer.size), np.float32)
        self._recall = self.memory and Recall(self.memory, (), self.observation_size)

    def __call__(self, observation: ArrayLike) -> Floats:
        seen = checked_array(observation, (self.observation_size,), "The observation")
        seen = seen.astype(np.float32)
        if self._recall:
            seen = self._recall.see(seen)
        self._state = self._layer.step(self._state, seen[None, None], self._tick)
        self._tick += 1
        values = np.concatenate([self._state[0, 0], self._gain * seen])
        for matrix in self._matrices:
            values = np.tanh(matrix[:, :-1] @ values + matrix[:, -1])
        if self._recall:
            self._recall.did(values)
        return values

    def arrays(self) -> dict[str, NDArray]:
        """Plain arrays for `numpy.savez`."""
        parts: dict[str, ArrayLike] = {"td3_version": FORMAT_VERSION, "bypass_gain": self._gain}
        parts |= {f"matrix_{depth}": matrix for depth, matrix in enumerate(self._matrices)}
        if type(self._layer) is Reservoir:
            parts |= {"recurrent": self._layer.recurrent, "inputs": self._layer.inputs}
        elif type(self._layer) is RandomLayer:
            parts["random_layer"] = [self._layer.seeds[0], self._layer.size]
        elif self._layer.size:
            raise ValueError("a layer of your own cannot be stored as arrays")
        parts |= grouped(memory=vars(self.memory) if self.memory else {})
        return {name: np.asarray(part) for name, part in parts.items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray]) -> Self:
        if arrays.get("td3_version") != FORMAT_VERSION:
            raise UserError("This is no TD3 policy of a known version; train it again.")
        layer: Layer = NoLayer()
        if "recurrent" in arrays:
            layer = Reservoir(arrays["recurrent"], arrays["inputs"])
        elif "random_layer" in arrays:
            seed, size = arrays["random_layer"].tolist()
            layer = RandomLayer([seed], size)
        depth = sum(name.startswith("matrix_") for name in arrays)
        matrices = [arrays[f"matrix_{index}"] for index in range(depth)]
        memory = parts_of(arrays, "memory")
        gain = float(arrays["bypass_gain"])
        return cls(layer, matrices, gain, Memory(**memory) if memory else None)


class ActorCopies:
    """One actor in several episodes side by side. Arrays are (1, episodes, ...)."""

    def __init__(self, actor: TrainedActor, episodes: int) -> None:
        self._copies, self.shape = [copy(actor) for _ in range(episodes)], (1, episodes)
        self.reset()

    def reset(self) -> None:
        for actor in self._copies:
            actor.reset()

    def __call__(self, observation: Floats) -> Floats:
        return np.array([[own(row) for own, row in zip(self._copies, observation[0], strict=True)]])
