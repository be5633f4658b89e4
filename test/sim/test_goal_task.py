import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cbrl_ros.sim.goal_task import TEST_STARTS, TRAINING_STARTS, GoalTask, move, observe


def step_from(position, action):
    task = GoalTask([0])
    task.position[:] = position
    return task, task.step(np.array([action], float))


def test_the_observation_is_equation_14():
    seen = observe(np.array([5.0, 18.0]), np.array([8.0, 14.0]))
    assert seen == pytest.approx([0.25, 0.75, 0.9, 0.1, 1 - 5 / (2 * 800**0.5)])


@given(st.lists(st.floats(0, 20), min_size=2, max_size=2), st.floats(-9, 9), st.floats(-9, 9))
def test_a_move_stays_in_the_field_and_within_one_unit(position, x, y):
    moved, _ = move(np.array(position), np.array([x, y]))
    assert ((moved >= 0) & (moved <= 20)).all()
    assert np.abs(moved - position).max() <= 1 + 1e-12


@pytest.mark.parametrize(
    ("position", "action", "reward", "terminated"),
    [
        ((10, 7.5), (0, 1), 1, True),
        ((10, 7), (0, 1), 0, False),
        ((0.5, 5), (-1, 1), -0.01, False),
        ((5, 19.5), (0, 1), -0.01, False),
    ],
)
def test_the_goal_pays_1_and_a_wall_costs_a_hundredth(position, action, reward, terminated):
    _, outcome = step_from(position, action)
    assert (outcome.reward[0], outcome.terminated[0]) == (reward, terminated)
    assert not outcome.truncated[0]


def test_an_episode_times_out_after_200_steps_and_starts_again():
    task, _ = step_from((6, 6), (0, 0))
    outcomes = [task.step(np.zeros((1, 2))) for _ in range(199)]
    assert [outcome.truncated[0] for outcome in outcomes] == [False] * 198 + [True]
    assert not outcomes[-1].terminated[0]
    assert outcomes[-1].final_observation[0, 0] == pytest.approx(0.3)
    assert np.array_equal(outcomes[-1].observation, task.observe())
    assert task.position.tolist() != [[6, 6]]


def test_training_starts_scatter_round_the_four_corners():
    offsets = GoalTask(range(800)).position[:, None] - TRAINING_STARTS
    corner = np.abs(offsets).sum(axis=2).argmin(axis=1)
    assert np.bincount(corner).min() > 160
    assert offsets[np.arange(800), corner].std() == pytest.approx(1, abs=0.07)


def test_there_are_eight_test_starts_and_their_shifted_twins():
    rim = {(2, 2), (2, 10), (2, 18), (10, 2), (10, 18), (18, 2), (18, 10), (18, 18)}
    assert set(map(tuple, TEST_STARTS[:8])) == rim
    assert TEST_STARTS[8:] - TEST_STARTS[:8] == pytest.approx(np.full((8, 2), 0.002))
