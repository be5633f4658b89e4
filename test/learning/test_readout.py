import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cbrl_ros.learning.readout import Lstd, Rls, discounted_returns

DISCOUNT = 0.9


def walk_the_chain(rule, steps, last_reward=-1.0):
    """Five states in a row, with a penalty on leaving the last, which ends the walk."""
    states = np.eye(5)[:, None, None]
    for step in range(steps):
        state = step % 5
        last = state == 4
        reward, discount = (
            np.full((1, 1), last_reward * last),
            np.full((1, 1), DISCOUNT * (not last)),
        )
        rule.add(states[state], reward, discount, states[(state + 1) % 5])


@pytest.mark.parametrize("trace_decay", [0.0, 0.5, 1.0])
def test_lstd_finds_the_true_values_of_a_chain(trace_decay):
    rule = Lstd(1, 5, trace_decay=trace_decay, ridge=1e-9)
    walk_the_chain(rule, 50)
    rule.solve()
    assert rule.weights[0] == pytest.approx(-(DISCOUNT ** np.arange(4, -1, -1)))


def test_rls_finds_the_true_values_of_a_chain():
    rule = Rls(1, 5, forgetting=0.95, ridge=0.01)
    walk_the_chain(rule, 1000)
    assert rule.weights[0] == pytest.approx(-(DISCOUNT ** np.arange(4, -1, -1)), abs=1e-6)


def test_lstd_drops_what_it_is_told_not_to_keep():
    rule = Lstd(1, 5, trace_decay=0.0, ridge=1e-9)
    walk_the_chain(rule, 50)
    rule.solve()
    walk_the_chain(rule, 50, last_reward=-3.0)
    rule.solve(keep=0.0)
    assert rule.weights[0, -1] == pytest.approx(-3.0)


@given(st.lists(st.floats(-5, 0), max_size=40), st.floats(0, 0.99))
def test_discounted_returns_are_the_plain_sums(rewards, discount):
    expected = [
        sum(r * discount**i for i, r in enumerate(rewards[k:])) for k in range(len(rewards))
    ]
    assert discounted_returns(np.array(rewards), discount) == pytest.approx(expected)
