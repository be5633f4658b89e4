import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cbrl_ros.control.tuning import EsnTuning
from cbrl_ros.learning.exploration import Chaos, chaotic_step, draw_chaotic_network, explore
from cbrl_ros.learning.q_function import QFunction
from cbrl_ros.learning.reservoir import recurrent_weights

SEEDS = st.integers(0, 2**31 - 1)

CHAOS = Chaos(EsnTuning().chaos_gain, EsnTuning().chaos_leak)


@given(SEEDS, st.integers(2, 30), st.floats(0.05, 1.5))
def test_recurrent_weights_have_the_asked_spectral_radius(seed, neurons, radius):
    weights = recurrent_weights(np.random.default_rng(seed), neurons, 0.2, radius)
    assert np.abs(np.linalg.eigvals(weights)).max() == pytest.approx(radius, rel=1e-3)


@given(SEEDS)
def test_the_action_gradient_matches_finite_differences(seed):
    normal = np.random.default_rng(seed).standard_normal
    q_function, actions = (
        QFunction(normal((3, 20)), normal((3, 2, 20)), normal((3, 21))),
        normal((3, 2)),
    )
    _, gradient = q_function.at(actions)
    for axis, nudge in enumerate(1e-6 * np.eye(2)):
        rise = q_function.at(actions + nudge)[0] - q_function.at(actions - nudge)[0]
        assert gradient[:, axis] == pytest.approx(rise / 2e-6, abs=1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_the_exploring_network_magnifies_a_tiny_difference(seed):
    weights, state = draw_chaotic_network(seed, CHAOS)
    pair = np.stack([state, state + 1e-9])
    for _ in range(2000):
        pair = chaotic_step(weights, pair, CHAOS.leak)
    assert np.abs(pair[0] - pair[1]).max() > 0.1


@pytest.mark.parametrize("source", ["chaos", "white", "correlated"])
def test_every_source_of_exploration_has_the_same_size_and_no_lean(source):
    stream = explore(source, range(4), 2, CHAOS)
    offsets = np.array([next(stream) for _ in range(3000)])
    assert offsets.std(axis=0) == pytest.approx(1, abs=0.25)
    assert offsets.mean(axis=0) == pytest.approx(0, abs=0.3)
