import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cbrl_ros.robot.jumps import jumped, jumps_in
from cbrl_ros.sim.scoring import Trace, score_phase


@given(st.floats(0.01, 2), st.floats(0.01, 1), st.integers(0, 1000))
def test_driving_is_no_jump_even_with_stops_and_stamps_that_jitter(speed, period, seed):
    random = np.random.default_rng(seed)
    moves = np.outer(np.repeat([0, 1, 0, 1, 0], 20), [speed * period, 0])
    seconds = (period + random.uniform(-0.1, 0.1, len(moves))).clip(0)
    assert not jumps_in(moves, seconds).any()
    assert not jumped(moves, np.maximum(seconds, period), speed).any()


@given(st.sampled_from([0.02, 0.1, 0.2]), st.integers(1, 99), st.floats(0.2, 100))
def test_a_reset_counts_as_no_distance(period, step, size):
    pose = np.outer(np.arange(100), [0.2 * period, 0, 0])
    pose[step:, 1] -= size
    zeros = np.zeros(100)
    score = score_phase(Trace(pose, zeros > 0, zeros > 0, *[zeros] * 4), period, None)
    assert score["distance_m"] == pytest.approx(98 * 0.2 * period)
    assert score["net_speed_mps"] <= 0.2 + 1e-9


def test_a_heading_can_jump_but_passing_half_a_turn_is_no_jump():
    turns = np.array([[0, 0, 1.5], [0, 0, 0.1 - 2 * np.pi]])
    assert jumped(turns, 0.05, 0.22, wheel_separation=0.16).tolist() == [True, False]
