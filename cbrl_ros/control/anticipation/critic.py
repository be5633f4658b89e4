"""The paper's critic: equations 2 to 4 and 9 to 11, with lengths and speeds scaled to the robot."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cbrl_ros.arrays import Flags, Floats
from cbrl_ros.control.anticipation.settings import AnticipationSettings
from cbrl_ros.learning.q_function import QFunction
from cbrl_ros.learning.readout import Lstd, Rls
from cbrl_ros.learning.reservoir import EchoStateNetwork, recurrent_weights

INPUT_SCALE = 0.5  # of ranges, actions and bias: a dozen full-sized inputs would saturate tanh
TRACE_DECAY = 0.8
RIDGE = 0.003
LARGEST_VALUE = 1e6  # a diverged critic stays at this, and never gives NaN


class CriticInput(NamedTuple):
    place: Floats  # (seeds, 2): x and y by odometry, in the longest start's distance from the wall
    nearness: Floats  # (seeds, sensors): 0 where nothing is seen, 1 at the rim
    action: Floats  # (seeds, 2): left and right wheel, as shares of the top speed


class Transition(NamedTuple):
    """The step that led to an input. Each field has the shape (seeds,)."""

    taken: Flags  # whether to learn from it
    reward: Floats
    discount: Floats  # 0 after a terminal step
    last: Flags  # it ends an episode


def draw_reservoir(
    settings: AnticipationSettings, seeds: Sequence[int], sensors: int
) -> EchoStateNetwork:
    """All weights are uniform in ±1, before scaling."""
    draws, neurons = [], settings.neurons
    for seed in seeds:
        random = np.random.default_rng([seed, 3])
        place, ranges, motor, bias = (
            random.uniform(-1, 1, (count, neurons)) for count in (2, sensors, 2, 1)
        )
        recurrent = recurrent_weights(
            random, neurons, settings.connectivity, settings.spectral_radius
        )
        sensory = np.vstack([place, INPUT_SCALE * ranges])
        draws.append([recurrent, sensory, INPUT_SCALE * motor, INPUT_SCALE * bias])
    return EchoStateNetwork(*(np.stack(weights) for weights in zip(*draws, strict=True)))


class PaperCritic:
    """RLS changes the readout in each step. LSTD does so after each episode, and then scales
    all that it has learned by `memory`.
    """

    def __init__(
        self, reservoir: EchoStateNetwork, settings: AnticipationSettings, memory: float
    ) -> None:
        count, size = len(reservoir.recurrent), settings.neurons + 1
        self._reservoir, self.count = reservoir, count
        self._rule = (
            Lstd(count, size, trace_decay=TRACE_DECAY, ridge=RIDGE)
            if settings.rule == "lstd"
            else Rls(count, size, forgetting=settings.forgetting, ridge=RIDGE)
        )
        self._memory = memory
        self._readout: Floats = np.zeros((count, size))
        self._features: Floats = np.zeros((count, 1, size))

    @np.errstate(all="ignore")
    def step(self, critic_input: CriticInput, transition: Transition) -> tuple[Floats, Floats]:
        """Learns, then gives Ĵ (seeds,) and ∂Ĵ/∂a (seeds, 2)."""
        reservoir = self._reservoir
        inputs = np.hstack([critic_input.place, critic_input.nearness])[:, None]
        drive = reservoir.drive(self._features[..., :-1], inputs)
        features = np.ones_like(self._features)
        features[..., :-1] = reservoir.respond(drive, critic_input.action[:, None])
        if transition.taken.any():
            self._learn(transition, features)
        self._features = features
        q_function = QFunction(drive[:, 0], reservoir.motor, self._readout)
        value, gradient = q_function.at(critic_input.action)
        return _bounded(value), _bounded(gradient)

    def _learn(self, transition: Transition, following: Floats) -> None:
        rule, due = self._rule, transition.taken & transition.last
        features = self._features * transition.taken[:, None, None]
        rule.add(features, transition.reward[:, None], transition.discount[:, None], following)
        if isinstance(rule, Rls):
            self._readout = rule.weights
        elif due.any():
            # The seeds' episodes end at different times, and no seed may feel another's.
            rule.solve()
            self._readout[due] = rule.weights[due]
            rule.moments[due] *= self._memory


def _bounded(values: Floats) -> Floats:
    return np.fmax(np.fmin(values, LARGEST_VALUE), -LARGEST_VALUE)
