import numpy as np
import pytest

from cbrl_ros.control.layouts import LAYOUTS
from cbrl_ros.control.topics import GOAL_ACTION, GOAL_STATE
from cbrl_ros.experiments.goal.exchange import Action, Field, State
from cbrl_ros.experiments.goal.runs import Sweep
from cbrl_ros.experiments.goal.settings import GoalSettings
from cbrl_ros.learning.td3.settings import Td3Settings

pytestmark = pytest.mark.td3
SWEEP = Sweep.of(GoalSettings(steps=260, change_at=100), Td3Settings(actor_units=16), [(3, 2.2)])


@pytest.fixture
def agent():
    from cbrl_ros.experiments.goal.agent import Responder

    return Responder(SWEEP)


def test_lost_repeated_late_and_broken_messages_change_nothing(agent):
    from cbrl_ros.experiments.goal.training import run_sweeps

    random, field, states, actions = np.random.default_rng(0), Field(SWEEP.task, 3), [], []

    def deliver(sent, topic):
        """Often an old message in place of the newest; now and then a spoilt one."""
        message = list(sent[-min(len(sent), random.geometric(0.5))])
        message = [message[:-1], [*message[:-1], np.nan], message][min(random.integers(10), 2)]
        return message if LAYOUTS[topic].fits(message, 0) else None

    while not agent.done:
        states.append(field.state.pack())
        if (data := deliver(states, GOAL_STATE)) and (action := agent.answer(State.unpack(data))):
            actions.append(action)
        if actions and (data := deliver(actions, GOAL_ACTION)) and field.awaits(data):
            field.step(Action(*data))

    assert len(states) > 2 * SWEEP.task.steps
    [[expected]] = run_sweeps([SWEEP], None, 1, None)
    np.testing.assert_equal(vars(agent.result()), vars(expected))


def test_nothing_is_learnt_across_a_gap_or_a_restart_of_the_simulator(agent):
    field, restarted = Field(SWEEP.task, 3), Field(SWEEP.task, 4)
    field.step(agent.answer(field.state))
    field.step(agent.answer(field.state))
    field.step(Action(field.state.run, 2, 1, 1))
    field.step(agent.answer(field.state))
    assert agent.learner.steps == 1

    for _ in range(4):
        restarted.step(Action(restarted.state.run, restarted.state.step, 1, 1))
    restarted.step(agent.answer(restarted.state))
    assert agent.answer(field.state) is None
    assert agent.learner.steps == 1
    agent.answer(restarted.state)
    assert agent.learner.steps == 2
