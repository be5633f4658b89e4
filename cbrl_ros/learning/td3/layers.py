"""The fixed layers that an actor reads beside the observation. They need no torch."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np
from scipy.sparse import block_diag, csr_array
from typing_extensions import Self

from cbrl_ros.arrays import Floats
from cbrl_ros.learning.reservoir import recurrent_weights
from cbrl_ros.learning.td3.draws import Draws, Purpose, generator
from cbrl_ros.learning.td3.settings import Td3Settings

SPARSE_UP_TO, DENSE_UP_TO = 0.1, 128  # share of the weights; units


class Layer(Protocol):
    size: int

    def step(self, state: Floats, observation: Floats, tick: int) -> Floats:
        """The next state, from float32 arrays (agents, episodes, size) and (agents, episodes, n).

        It must change nothing, and give the same for the same arguments. An episode starts from
        zeros. `tick` counts steps, for a layer that draws random numbers.
        """


LayerMaker = Callable[[Td3Settings, Sequence[int], int, Sequence[float]], Layer]


class Reservoir:
    """x ← tanh(x W + u V), for state x and observation u.

    `recurrent` W is (agents, size, size) and includes the factor g; `inputs` V is
    (agents, observation size, size). `sparse` is quicker where W is mostly zeros.
    """

    def __init__(self, recurrent: Floats, inputs: Floats, sparse: bool = False) -> None:
        self.recurrent = np.ascontiguousarray(recurrent, np.float32)
        self.inputs = np.ascontiguousarray(inputs, np.float32)
        self.size = self.recurrent.shape[-1]
        self._sparse = None
        if sparse:
            rows = block_diag([csr_array(w.T) for w in self.recurrent], format="csr")
            # With each agent's rows in order of length, the processor predicts where they end.
            order = np.lexsort((np.diff(rows.indptr), np.arange(rows.shape[0]) // self.size))
            self._sparse, self._places = rows[order], order.argsort().reshape(-1, 1, self.size)

    @classmethod
    def drawn(
        cls,
        settings: Td3Settings,
        seeds: Sequence[int],
        observation_size: int,
        g: Sequence[float] | None = None,
    ) -> Self:
        """Sparse uniform weights, scaled to each agent's spectral radius `g`.

        The last units, a `calm_share` of all, have no recurrent weights.
        """
        size = settings.actor_units
        chaotic = max(1, round(size * (1 - settings.additions.calm_share)))
        recurrent = np.zeros((len(seeds), size, size), np.float32)
        inputs = np.empty((len(seeds), observation_size, size), np.float32)
        for agent, seed in enumerate(seeds):
            source = generator(seed, Purpose.RESERVOIR)
            radius = settings.g if g is None else g[agent]
            recurrent[agent, :chaotic, :chaotic] = recurrent_weights(
                source, chaotic, settings.connection_probability, radius
            )
            inputs[agent] = settings.input_weight * source.uniform(-1, 1, inputs.shape[1:])
        sparse = settings.connection_probability <= SPARSE_UP_TO and size > DENSE_UP_TO
        return cls(recurrent, inputs, sparse)

    def step(self, state: Floats, observation: Floats, tick: int) -> Floats:
        drive = observation @ self.inputs
        if self._sparse is not None and state.shape[1] == 1:
            drive += (self._sparse @ state.ravel())[self._places]
        else:
            drive += state @ self.recurrent
        return np.tanh(drive, out=drive)


class RandomLayer:
    """Fresh numbers, uniform in [-1, 1], at every step."""

    def __init__(self, seeds: Sequence[int], size: int) -> None:
        self.size = size
        self.seeds = seeds
        self._draws: dict[int, Draws] = {}

    def step(self, state: Floats, observation: Floats, tick: int) -> Floats:
        episodes = state.shape[1]
        if episodes not in self._draws:
            self._draws[episodes] = Draws(self.seeds, Purpose.RANDOM_LAYER, state.shape[1:])
        return 2 * self._draws[episodes].at(tick) - 1


class NoLayer:
    size = 0

    def step(self, state: Floats, observation: Floats, tick: int) -> Floats:
        return state


def of_one_agent(layer: Layer, agent: int) -> Layer:
    """A layer of your own is given back whole, so it must hold one agent only."""
    if type(layer) is Reservoir:
        return Reservoir(layer.recurrent[[agent]], layer.inputs[[agent]])
    if type(layer) is RandomLayer:
        return RandomLayer([layer.seeds[agent]], layer.size)
    return layer


def standard_layer(
    settings: Td3Settings,
    seeds: Sequence[int],
    observation_size: int,
    g: Sequence[float] | None = None,
) -> Layer:
    """The layer of `settings.actor`. `g` gives each agent a spectral radius of its own."""
    if settings.actor == "reservoir":
        return Reservoir.drawn(settings, seeds, observation_size, g)
    return RandomLayer(seeds, settings.actor_units) if settings.has_readout else NoLayer()
